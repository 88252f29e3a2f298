import numpy as np

import workbench as wb


def filtered(x: np.ndarray, filter: np.ndarray) -> np.ndarray:
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(x, 1), (3, 3))
    return (windows * filter).sum(axis=(2, 3))


EXERCISE = wb.Exercise(
    "In bounds, and wrong",
    "This kernel should slide a 3 × 3 filter over an image, centred on each pixel, with zeros beyond the edges: "
    "`y[row][col] = Σ filter[i][j] * x[row + i - 1][col + j - 1]`. Both images are row-major, `height` × `width`. It "
    "never reads outside `x`, and most of its pixels are right. Find which are not, and mend it.\n\n"
    "A block is 32 threads along x by 8 along y, and there is a thread for each pixel.",
    hints=[
        "Check it as it is, and look at where the wrong pixels lie. Click one to see which inputs it used.",
        "In memory, what comes just before the first pixel of a row?",
        "One test of the flat index cannot see a side of the image. Test the row and the column, each against both "
        "of its edges.",
    ],
    sizes={"height": 16, "width": 64},
    inputs={"x": ("height", "width"), "filter": (3, 3)},
    outputs={"y": ("height", "width")},
    reference=filtered,
    terms=lambda: 9,
    launch=lambda height, width: wb.Launch(threads=(width, height), block=(32, 8)),
    shapes=[
        {"height": range(5, 8), "width": range(9, 16)},
        {"height": range(17, 24), "width": range(33, 64)},
        {"height": range(261, 300, 2), "width": 1},
        {"height": 1, "width": range(4201, 4300, 2)},
    ],
    limits={"global_requests": 800, "excess_store_sectors": 0.5},
)
