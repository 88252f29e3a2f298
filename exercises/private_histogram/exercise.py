import numpy as np

import workbench as wb

EXERCISE = wb.Exercise(
    "A histogram with private bins",
    "This kernel sets `counts[bin]` to how many of the `n` values of `x` equal `bin`. It is right, but every "
    "value costs an atomic on global memory, where the whole grid queues for a few cells. Make it need far fewer.\n\n"
    "Every value is from 0 to `bins - 1`, and `bins` is at most 256. `counts` starts as zeros. The kernel is "
    "launched with 128 threads a block, and one block for every 2,048 values or part of that.",
    hints=[
        "Give each block a histogram of its own in shared memory, and merge it into `counts` at the end.",
        "There are three phases: clear, count and merge. Shared memory does not start as zeros, and each phase "
        "must end before the next begins.",
        "There may be more bins than threads, so clear and merge in loops that step by `blockDim.x`. Both "
        "counting and merging still need `atomicAdd`.",
    ],
    sizes={"n": 4096, "bins": 200},
    inputs={"x": wb.Operand("n", "int32", fill=lambda rng, n, bins: rng.integers(0, bins, n))},
    outputs={"counts": wb.Operand("bins", "int32", fill=lambda: 0)},
    reference=lambda x, bins: np.bincount(x, minlength=bins),
    launch=lambda n: wb.Launch(grid=(n + 2047) // 2048, block=128),
    shapes=[
        {"n": 1, "bins": 1},
        {"n": range(33, 100), "bins": range(2, 8)},
        {"n": range(5, 20), "bins": range(150, 256)},
        {"n": range(3073, 4000, 2), "bins": 256},
        {"n": range(66_001, 70_000, 2), "bins": range(129, 256)},
        {"n": range(66_001, 70_000, 2), "bins": 1},
    ],
    limits={"global_atomics": 2000, "global_sectors": 800, "warp_instructions": 10000},
    speed_at={"n": 1 << 24, "bins": 256},
)
