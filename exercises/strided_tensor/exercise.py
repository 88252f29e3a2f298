import numpy as np

import workbench as wb


def view(x: np.ndarray, rows: int, cols: int, row_stride: int, col_stride: int) -> np.ndarray:
    return x[np.add.outer(row_stride * np.arange(rows), col_stride * np.arange(cols))]


EXERCISE = wb.Exercise(
    "Any view of a tensor",
    "Write the kernel behind `.contiguous()`. `x` is the pointer of a tensor of `rows` × `cols` floats, whose strides "
    "are `row_stride` and `col_stride` elements. It may be a transpose, a slice with a step, or one row or column "
    "that a stride of 0 repeats. Copy it to `y`, which is row-major with no gaps.\n\n"
    "It is launched with 256 threads a block in a grid of one dimension, and just enough blocks to give each element "
    "of `y` a thread.",
    hints=[
        "Let thread `i` write `y[i]`, so that the stores are coalesced whatever the strides are.",
        "Its row is `i / cols`, and its column is the remainder. Each is multiplied by its own stride.",
    ],
    sizes={"rows": 24, "cols": 64, "row_stride": 1, "col_stride": 24},
    may_be_zero=["row_stride", "col_stride"],
    derived={"span": lambda rows, cols, row_stride, col_stride: (rows - 1) * row_stride + (cols - 1) * col_stride + 1},
    inputs={"x": "span"},
    outputs={"y": ("rows", "cols")},
    reference=view,
    tolerance=0,
    launch=lambda rows, cols: wb.Launch(threads=rows * cols, block=256),
    shapes=[
        {"rows": 1, "cols": 1, "row_stride": 1, "col_stride": 1},
        {"rows": range(3, 6), "cols": range(7, 12), "row_stride": 0, "col_stride": 1},
        {"rows": range(7, 12), "cols": range(3, 6), "row_stride": 1, "col_stride": 0},
        {"rows": range(33, 40, 2), "cols": range(301, 320, 2), "row_stride": range(1000, 1100), "col_stride": [2, 3]},
    ],
    limits={"global_requests": 150, "excess_store_sectors": 0.5},
)
