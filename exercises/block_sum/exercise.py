import numpy as np

import workbench as wb

EXERCISE = wb.Exercise(
    "Sum within a block",
    "Write a kernel in which block `b` sets `sums[b]` to the sum of its segment of `x`: the 256 elements from "
    "`x[256 * b]`, or as many of them as lie below `n`. `sums` does not start as zeros. For full marks the "
    "threads must share the adding, with the busy ones side by side in as few warps as possible.\n\n"
    "It is launched with one block of 256 threads for each segment.",
    hints=[
        "Put one value for each thread in shared memory, with zero for a thread past `n`. Then add in pairs: 256 "
        "values become 128, then 64, and after eight steps one.",
        "Each step reads what the step before wrote, so each needs a `__syncthreads()` that all 256 threads reach.",
        "For `half` = 128, 64, …, 1, let each thread `t < half` add element `t + half` to element `t`. Thread 0 "
        "then stores element 0.",
    ],
    sizes={"n": 2048},
    derived={"blocks": lambda n: (n + 255) // 256},
    inputs={"x": "n"},
    outputs={"sums": "blocks"},
    reference=lambda x, n: np.add.reduceat(x, range(0, n, 256)),
    terms=lambda: 256,
    launch=lambda blocks: wb.Launch(grid=blocks, block=256),
    shapes=[{"n": 1}, {"n": range(33, 128, 2)}, {"n": 257}, {"n": range(641, 768, 2)}, {"n": range(66_001, 70_000, 2)}],
    limits={"shared_wavefronts": 800, "atomics": 128, "global_requests": 150, "longest_thread": 280},
)
