import numpy as np

import workbench as wb


def mostly_negative(rng: np.random.Generator, rows: int, cols: int) -> np.ndarray:
    """Rows in turn: below zero, of both signs, and below any number that merely looks low enough."""
    x = rng.uniform(-3, -2, (rows, cols))
    x[1::3] += 2.5
    x[2::3] *= 1e38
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
    inputs={"x": wb.Operand(("rows", "cols"), fill=mostly_negative)},
    outputs={"largest": "rows"},
    reference=lambda x: x.max(axis=1),
    tolerance=0,
    launch=lambda rows: wb.Launch(grid=rows, block=128),
    shapes=[
        {"rows": 1, "cols": range(2, 8)},
        {"rows": 3, "cols": 1},
        {"rows": range(3, 7), "cols": range(33, 128)},
        {"rows": range(4, 7), "cols": range(257, 384, 2)},
    ],
    limits={"global_requests": 200},
)
