import numpy as np

import workbench as wb


def beside_centres(rng: np.random.Generator, n: int, count: int) -> np.ndarray:
    """The centres lie 1,000 apart, and the values visit each in turn, so that one left out is missed."""
    return 1000 * (np.arange(n) % count) + rng.uniform(-400, 400, n)


EXERCISE = wb.Exercise(
    "The nearest centre",
    "This kernel sets `distance[i]` to the distance from `x[i]` to the nearest of `count` centres, for every `i` "
    "below `n`. It is right, but every warp fetches every centre from global memory. Make each block fetch them "
    "once.\n\n"
    "`count` is at most 512, and all values are within a million of zero. The kernel is launched with 128 threads a "
    "block, and a thread for each element.",
    hints=[
        "Copy the centres into a `__shared__` array, wait at `__syncthreads()`, and then read them from there.",
        "There may be more centres than threads, so copy in a loop that steps by `blockDim.x`.",
        "A thread with no element still has centres to copy for the others. Let it leave only after the barrier.",
    ],
    sizes={"n": 512, "count": 200},
    inputs={
        "x": wb.Operand("n", fill=beside_centres),
        "centres": wb.Operand("count", fill=lambda rng, count: 1000 * rng.permutation(count) + rng.random(count)),
    },
    outputs={"distance": "n"},
    reference=lambda x, centres: abs(x[:, None] - centres).min(axis=1),
    launch=lambda n: wb.Launch(threads=n, block=128),
    shapes=[
        {"n": 1, "count": 1},
        {"n": range(3, 32), "count": range(33, 128)},
        {"n": range(513, 600, 2), "count": 512},
        {"n": range(33_001, 34_000, 2), "count": range(2, 8)},
    ],
    limits={"global_requests": 200, "excess_wavefronts": 32},
)
