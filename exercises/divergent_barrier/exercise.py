import numpy as np

import workbench as wb


def smoothed(x: np.ndarray, n: int) -> np.ndarray:
    i = np.arange(n)
    is_end = (i % 128 == 0) | (i % 128 == 127) | (i == n - 1)
    return np.where(is_end, x, (np.roll(x, 1) + np.roll(x, -1)) / 2)


EXERCISE = wb.Exercise(
    "Smooth each segment",
    "This kernel should smooth each segment of 128 elements: `y[i] = (x[i - 1] + x[i + 1]) / 2`, except that a "
    "segment's first and last elements are copied unchanged. The last segment may be shorter. The kernel often "
    "gives the right numbers, yet CUDA does not define what it does: another card or compiler may hang, or give "
    "rubbish. Fix it.\n\n"
    "It is launched with one block of 128 threads for each segment.",
    hints=[
        "Follow thread 0 and thread 1 through the kernel, line by line. Where does each wait?",
        "Every thread of a block must reach the same `__syncthreads()`. A second one in the other branch is a "
        "different barrier.",
        "Move the barrier out of the branch, to just after the tile is filled.",
    ],
    sizes={"n": 1000},
    inputs={"x": "n"},
    outputs={"y": "n"},
    reference=smoothed,
    launch=lambda n: wb.Launch(threads=n, block=128),
    shapes=[
        {"n": range(1, 3)},
        {"n": range(35, 128)},
        {"n": 129},
        {"n": range(259, 384)},
        {"n": range(66_001, 70_000, 2)},
    ],
    limits={"global_requests": 200, "partial_barriers": 0},
)
