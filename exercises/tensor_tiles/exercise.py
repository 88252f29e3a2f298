import numpy as np

import workbench as wb


def small_numbers(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Their products add up exactly in a float, and not in a float16."""
    return rng.integers(-60, 61, shape)


EXERCISE = wb.Exercise(
    "A matrix product on the tensor cores",
    "Write a kernel that sets `c = a b` with `mma_sync`. `a` is `m` × `k` and `b` is `k` × `n`, both float16. `c` is "
    "`m` × `n` floats. All three are row-major, and all three sizes are multiples of 16.\n\n"
    "It is launched with one warp for each 16 × 16 tile of `c`. `blockIdx.y` counts tiles down, and "
    "`blockIdx.x` across.",
    hints=[
        "Start from the lesson's `by_tiles`. Only the pointers and the strides change.",
        "A tile's pointer is to its top left element. Its stride is the length of a row of the whole matrix.",
        "With `row` and `col` as the tile's corner in `c`, the tiles are at `a + row * k + first` and "
        "`b + first * n + col`.",
    ],
    sizes={"m": 32, "n": 48, "k": 64},
    inputs={
        "a": wb.Operand(("m", "k"), "float16", fill=small_numbers),
        "b": wb.Operand(("k", "n"), "float16", fill=small_numbers),
    },
    outputs={"c": ("m", "n")},
    reference=lambda a, b: a @ b,
    tolerance=0,
    launch=lambda m, n: wb.Launch(grid=(n // 16, m // 16), block=32),
    shapes=[{"m": 16, "n": 16, "k": 16}, {"m": [80, 96], "n": [32, 48], "k": [112, 144]}],
    limits={"warp_instructions": 4000},
    budget=2e7,
)
