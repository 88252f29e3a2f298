import numpy as np

import workbench as wb


def with_peaks(rng: np.random.Generator, rows: int, cols: int) -> np.ndarray:
    """Every other row is below zero. The maximum moves back a column a row, so it visits every lane."""
    x, row = rng.uniform(-2, -1, (rows, cols)), np.arange(rows)
    x[row, (-1 - row) % cols] += 1
    x[1::2] += 1.5
    x[2::4] *= 1e30
    return x


EXERCISE = wb.Exercise(
    "A maximum by shuffles",
    "Write a kernel that sets `largest[row]` to the largest value in that row of `x`, which is row-major with "
    "`rows` rows and `cols` columns. The values are finite and of either sign, and a row may be shorter or longer "
    "than a warp. For full marks, use no shared memory and no atomics.\n\n"
    "It is launched with 128 threads a block, and just enough blocks to give each row a warp: warp `w` of block "
    "`b` has row `4 * b + w`.",
    hints=[
        "First let each lane find the largest of columns `lane`, `lane + 32`, and so on. A lane with no column "
        "needs a value that never wins, such as `-INFINITY`.",
        "`__shfl_down_sync(0xffffffff, value, d)` gives you the `value` of the lane `d` above yours. All 32 lanes "
        "must call it, even those with no column.",
        "For `d` = 16, 8, 4, 2, 1, keep the larger of your value and the shuffled one. Lane 0 ends with the row's "
        "maximum.",
    ],
    sizes={"rows": 16, "cols": 256},
    inputs={"x": wb.Operand(("rows", "cols"), fill=with_peaks)},
    outputs={"largest": "rows"},
    reference=lambda x: x.max(axis=1),
    tolerance=0,
    launch=lambda rows: wb.Launch(threads=32 * rows, block=128),
    shapes=[
        {"rows": 1, "cols": 1},
        {"rows": range(2, 4), "cols": range(3, 32)},
        {"rows": range(5, 8), "cols": 33},
        {"rows": range(33, 36), "cols": range(65, 96)},
    ],
    limits={"shared_requests": 0, "atomics": 0, "global_requests": 200, "global_sectors": 700},
)
