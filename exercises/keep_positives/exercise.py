import numpy as np

import workbench as wb


def mixed(rng: np.random.Generator, rows: int, cols: int) -> np.ndarray:
    """Of every four rows, the second keeps all its values and the fourth none. The others have zeros too."""
    x = rng.uniform(0.1, 2, (rows, cols)) * rng.choice([-1, 0, 1, 1], (rows, cols))
    x[1::4], x[3::4] = abs(x[1::4]) + 0.1, -abs(x[3::4])
    return x


def filtered(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = np.argsort(x <= 0, axis=1, kind="stable")
    return np.take_along_axis(np.maximum(x, 0), order, axis=1), (x > 0).sum(axis=1)


EXERCISE = wb.Exercise(
    "Filter each row",
    "Write a kernel that copies the values above zero in each row of `x` to the start of that row of `kept`, in "
    "their order, and sets `counts[row]` to how many there are. Both matrices are row-major with `cols` columns, at "
    "most 256. `kept` starts as zeros, and the rest of each row must stay so.\n\n"
    "It is launched with one block of 256 threads for each row.",
    hints=[
        "A value's place is the number of values kept before it. Give each thread a 1 if it keeps its value, and "
        "else a 0.",
        "Scan those in shared memory, as in `block_scan`. Threads beyond the row take part, with a 0.",
        "An inclusive total counts the value itself, so its place is one less. The last thread's total is the count.",
    ],
    sizes={"rows": 4, "cols": 256},
    inputs={"x": wb.Operand(("rows", "cols"), fill=mixed)},
    outputs={"kept": wb.Operand(("rows", "cols"), fill=lambda: 0), "counts": wb.Operand("rows", "int32")},
    reference=filtered,
    tolerance=0,
    launch=lambda rows: wb.Launch(grid=rows, block=256),
    shapes=[
        {"rows": 2, "cols": 1},
        {"rows": 4, "cols": range(3, 32)},
        {"rows": range(261, 270), "cols": range(129, 256, 2)},
    ],
    limits={"longest_thread": 300, "global_requests": 200},
)
