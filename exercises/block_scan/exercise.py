import numpy as np

import workbench as wb


def wide_integers(rng: np.random.Generator, n: int) -> np.ndarray:
    """None is zero. One in each segment is more than a float can hold exactly, and still no sum overflows."""
    x = rng.integers(1, 1 << 21, n)
    x[rng.integers(min(n, 256)) :: 256] |= (1 << 30) + 1
    return x * rng.choice([-1, 1], n)


EXERCISE = wb.Exercise(
    "Running totals within a block",
    "Write a kernel that takes the inclusive scan of each segment of 256 integers: `y[i]` is the sum of `x` from "
    "the start of `i`'s segment up to and including `x[i]`. So a segment that starts 3, 1, 4 gives 3, 4, 8. Each "
    "segment starts afresh, and the last may be shorter. No sum overflows.\n\n"
    "It is launched with one block of 256 threads for each segment.",
    hints=[
        "If every element adds the one 1 before it, each holds a sum of two. If each then adds the one 2 before "
        "it, each holds a sum of four. How many steps reach 256?",
        "Within a step, the element that you read is one that another thread overwrites. Keep the reads and the "
        "writes apart with barriers, or use two arrays in turn.",
        "Keep your total in a register. For `d` = 1, 2, …, 128: store it in shared element `t`, wait, add element "
        "`t - d` if `t >= d`, and wait again.",
    ],
    sizes={"n": 1024},
    inputs={"x": wb.Operand("n", "int32", fill=wide_integers)},
    outputs={"y": wb.Operand("n", "int32")},
    reference=lambda x, n: np.concatenate([x[first : first + 256].cumsum() for first in range(0, n, 256)]),
    launch=lambda n: wb.Launch(threads=n, block=256),
    shapes=[{"n": 1}, {"n": range(3, 32)}, {"n": 257}, {"n": range(641, 768, 2)}, {"n": range(66_001, 70_000, 2)}],
    limits={"shared_requests": 1800, "global_requests": 150, "warp_instructions": 14000},
)
