import numpy as np

import workbench as wb


def readings(rng: np.random.Generator, n: int) -> np.ndarray:
    """Of every magnitude, and some exactly zero. The ends are positive, so a count that misses either is wrong."""
    x = rng.uniform(-0.5, 1, n) * 10 ** rng.uniform(-30, 30, n)
    x[3::14], x[10::14], x[0], x[-1] = 0, -0.0, 1e-45, 0.5
    return x


EXERCISE = wb.Exercise(
    "Count the positive values",
    "This kernel should leave in `*count` how many of the `n` values of `x` are greater than zero. On a GPU its "
    "answer is far too small, and changes from run to run. Fix it.\n\n"
    "It is launched with 256 threads a block, and just enough blocks to give each element a thread. `*count` is "
    "zero when the kernel starts.",
    hints=[
        "`*count += 1` is three steps: a load, an add and a store. What if two threads both load before either stores?",
        "A barrier cannot cure this: it does not make threads take turns, and it does not reach other blocks.",
        "`atomicAdd(pointer, value)` does the three steps as one.",
    ],
    sizes={"n": 2000},
    inputs={"x": wb.Operand("n", fill=readings)},
    outputs={"count": wb.Operand(1, "int32", fill=lambda: 0)},
    reference=lambda x: (x > 0).sum(),
    launch=lambda n: wb.Launch(threads=n, block=256),
    shapes=[{"n": 1}, {"n": range(33, 256)}, {"n": 257}, {"n": range(513, 1500, 2)}, {"n": range(66_001, 70_000, 2)}],
    limits={"global_requests": 150},
)
