import numpy as np

import workbench as wb


def with_zeros(rng: np.random.Generator, n: int) -> np.ndarray:
    """Of every magnitude, and some exactly zero."""
    x = rng.uniform(-1, 1, n) * 10 ** rng.uniform(-30, 30, n)
    x[2::10], x[7::10], x[3::50] = 0, -0.0, 1e-45
    return x


EXERCISE = wb.Exercise(
    "The gradient through a ReLU",
    "A ReLU layer computed `y[i] = max(x[i], 0)` for `n` elements. You are given its input `x`, and `dy`, the "
    "gradient of the loss with respect to `y`. Write a kernel that sets `dx` to the gradient with respect to `x`. "
    "Take ReLU's slope at exactly zero to be 0. `dx` does not start as zeros.\n\n"
    "It is launched with 256 threads a block, and just enough blocks to give each element a thread.",
    hints=[
        "By the chain rule, `dx[i]` is `dy[i]` times the slope of ReLU at `x[i]`.",
        "The slope is 1 where the layer let its input through, and 0 elsewhere. The sign of `dy` plays no part.",
        "Store `dy[i]` where `x[i] > 0`, and store zero everywhere else.",
    ],
    sizes={"n": 2000},
    inputs={"x": wb.Operand("n", fill=with_zeros), "dy": "n"},
    outputs={"dx": "n"},
    reference=lambda x, dy: np.where(x > 0, dy, 0),
    tolerance=0,
    launch=lambda n: wb.Launch(threads=n, block=256),
    shapes=[{"n": 1}, {"n": range(33, 256)}, {"n": 257}, {"n": range(513, 1500, 2)}, {"n": range(66_001, 70_000, 2)}],
    # A store in each arm of a branch is two requests, and is allowed for.
    limits={"global_sectors": 1200, "global_requests": 320},
)
