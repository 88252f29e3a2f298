import numpy as np

import workbench as wb

EXERCISE = wb.Exercise(
    "A stencil with a halo",
    "Write a kernel that sums a window of nine values: `y[i] = x[i - 4] + … + x[i + 4]`, for every `i` below `n`. "
    "Positions outside `x` count as zero. For full marks, fetch each value from global memory about once, not "
    "nine times.\n\n"
    "It is launched with 256 threads a block, and just enough blocks to give each element a thread.",
    hints=[
        "A block's 256 outputs need 264 inputs: its own, and a halo of four on each side. Copy them to shared "
        "memory first.",
        "Let `tile[at]` hold `x[first - 4 + at]`, where `first` is the block's first element, or zero if there is "
        "no such element. Eight threads must load a second value.",
        "After `__syncthreads()`, thread `t` sums `tile[t]` to `tile[t + 8]`. A thread past `n` still has zeros "
        "to put in the tile, so guard the final store and do not return early.",
    ],
    sizes={"n": 2048},
    inputs={"x": "n"},
    outputs={"y": "n"},
    reference=lambda x: np.convolve(x, np.ones(9))[4:-4],
    terms=lambda: 9,
    launch=lambda n: wb.Launch(threads=n, block=256),
    shapes=[
        {"n": range(1, 4)},
        {"n": range(33, 250)},
        {"n": range(257, 260)},
        {"n": range(765, 768)},
        {"n": range(66_001, 70_000, 2)},
    ],
    limits={"global_requests": 300, "global_sectors": 950, "warp_instructions": 12000},
    budget=3e8,
)
