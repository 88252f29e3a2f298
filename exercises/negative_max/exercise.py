import numpy as np

import workbench as wb


def with_peaks(rng: np.random.Generator, rows: int, cols: int) -> np.ndarray:
    """The largest lies in the last column, the first, and then each of them. Rows take turns at five ranges."""
    x, limit = rng.uniform(0, 0.5, (rows, cols)), float(np.finfo("float32").max)
    x[range(rows), np.resize([cols - 1, 0, *rng.permutation(cols)], rows)] = rng.uniform(0.6, 1, rows)
    ranges = np.resize([(-3, -2), (-0.5, 0.5), (-limit, -0.9999 * limit), (-limit, limit), (-2e-30, -1e-30)], (rows, 2))
    x = ranges[:, :1] + x * np.diff(ranges)
    x[7::20] = -limit
    x[10::20] -= x[10::20].max(axis=1, keepdims=True)  # so that the largest is exactly zero
    return x


EXERCISE = wb.Exercise(
    "The maximum that is not there",
    "This kernel should set `largest[row]` to the largest value in that row of `x`, which is row-major with "
    "`cols` columns. The values may be any finite floats. It passed its tests on random numbers from −1 to 1. In "
    "use, on log-probabilities, it reports a value that is nowhere in the row. Fix it.\n\n"
    "It is launched with one block of 128 threads for each row. A row may be shorter or longer than the block.",
    hints=[
        "Work through the row −3, −1, −2 by hand.",
        "A reduction fills its gaps with a value that cannot change the result. For a sum that is 0. What is it "
        "for a maximum? Not `FLT_MIN`, which is a tiny positive number.",
        "Use `-INFINITY`, in both of the places where a value stands in for nothing.",
    ],
    sizes={"rows": 6, "cols": 512},
    inputs={"x": wb.Operand(("rows", "cols"), fill=with_peaks)},
    outputs={"largest": "rows"},
    reference=lambda x: x.max(axis=1),
    tolerance=0,
    launch=lambda rows: wb.Launch(grid=rows, block=128),
    shapes=[
        {"rows": 1, "cols": range(2, 8)},
        {"rows": 3, "cols": 1},
        {"rows": 130, "cols": range(33, 128)},
        {"rows": range(4, 7), "cols": range(257, 384, 2)},
        {"rows": 300, "cols": range(259, 298, 2)},
        {"rows": range(5, 8), "cols": range(33_001, 34_000, 2)},
    ],
    limits={"global_requests": 200},
)
