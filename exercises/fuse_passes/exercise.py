import numpy as np

import workbench as wb

EXERCISE = wb.Exercise(
    "Fuse three passes",
    "This kernel computes `y[i] = max(scale * x[i] + shift, 0) + skip[i]` for every `i` below `n`. It is right, "
    "and every access is coalesced. But with so little arithmetic its time is set by the bytes that it moves, and "
    "it moves more than twice what it must. Cut the traffic to the least possible.\n\n"
    "It is launched with 256 threads a block, and one block for every 1,024 elements or part of that.",
    hints=[
        "Count the loads and stores for one element. Which of them does the formula itself need?",
        "Two of the values stored in `y` are there only to be loaded again, by the same thread.",
        "Use one loop. Keep the value in a local variable through all three steps, and store it once.",
    ],
    sizes={"n": 4096},
    # Inputs this wide fall on both sides of the maximum, whatever the scale and the shift.
    inputs={"x": wb.Operand("n", fill=lambda rng, n: rng.uniform(-4, 4, n)), "skip": "n", "scale": (), "shift": ()},
    outputs={"y": "n"},
    reference=lambda x, skip, scale, shift: np.maximum(scale * x + shift, 0) + skip,
    tolerance=lambda: 2e-6,
    launch=lambda n: wb.Launch(grid=(n + 1023) // 1024, block=256),
    shapes=[{"n": 1}, {"n": range(33, 256)}, {"n": 1025}, {"n": range(2051, 3000, 4)}, {"n": range(66_001, 70_000, 2)}],
    limits={"global_sectors": 1800, "global_requests": 450},
    speed_at={"n": 1 << 24},
)
