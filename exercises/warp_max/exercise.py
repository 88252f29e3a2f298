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
    "A maximum by shuffles",
    "Write a kernel that sets `largest[row]` to the largest value in that row of `x`, which is row-major with "
    "`rows` rows and `cols` columns. The values may be any finite floats, and a row may be shorter or longer "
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
        {"rows": 34, "cols": range(17, 32)},
        {"rows": range(5, 8), "cols": 33},
        {"rows": range(33, 36), "cols": range(65, 96)},
        {"rows": range(1101, 1104), "cols": range(129, 160, 2)},
        {"rows": range(5, 8), "cols": range(33_001, 34_000, 2)},
    ],
    limits={"shared_requests": 0, "atomics": 0, "global_requests": 200, "global_sectors": 700},
)
