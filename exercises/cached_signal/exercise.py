import numpy as np

import workbench as wb

EXERCISE = wb.Exercise(
    "Filter a signal from shared memory",
    "This kernel filters a signal: `y[i] = w[0] * x[i] + … + w[taps - 1] * x[i + taps - 1]`, for every `i` below "
    "`n`. `x` holds `n + taps - 1` samples, so there is no padding, and `taps` is from 1 to 64. The kernel is "
    "right, but makes two loads from global memory for every product. Make each block fetch the samples and the "
    "weights that it needs just once.\n\n"
    "It is launched with 256 threads a block, and just enough blocks to give each output a thread.",
    hints=[
        "Which samples do a block's 256 outputs need in all? How large must a shared array be for the longest filter?",
        "A full block needs `256 + taps - 1` samples, which is more than it has threads, so load them in a loop. "
        "The last block must stop at the end of `x`.",
        "Copy `w` to shared memory too. Threads with no output may still have something to load, so let them "
        "leave only after the barrier.",
    ],
    sizes={"n": 1024, "taps": 33},
    derived={"samples": lambda n, taps: n + taps - 1},
    inputs={"x": "samples", "w": "taps"},
    outputs={"y": "n"},
    reference=lambda x, w: np.correlate(x, w),
    terms=lambda taps: taps,
    launch=lambda n: wb.Launch(threads=n, block=256),
    shapes=[
        {"n": 1, "taps": 1},
        {"n": range(2, 8), "taps": range(9, 20)},
        {"n": 257, "taps": range(2, 9)},
        {"n": range(480, 512), "taps": 64},
        {"n": range(33_001, 34_000, 2), "taps": range(3, 9)},
    ],
    limits={"global_requests": 250, "global_sectors": 600, "shared_wavefronts": 3500},
    speed_at={"n": 1 << 23, "taps": 64},
    budget=3e8,
)
