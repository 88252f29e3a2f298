import numpy as np

import workbench as wb


def logits(rng: np.random.Generator, rows: int, cols: int) -> np.ndarray:
    """Rows lie near 0, 900 and -990. From the fourth on, one value towers: the last, the first, then each."""
    x = rng.uniform(-2, 2, (rows, cols)) + np.resize([0, 900, -990], (rows, 1))
    towers = np.resize([cols - 1, 0, *rng.permutation(cols)], max(0, rows - 3))
    x[range(3, rows), towers] += np.where(x[3:, 0] > 0, 95, 300)
    return x


def softmax(x: np.ndarray) -> np.ndarray:
    powers = np.exp(x - x.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


EXERCISE = wb.Exercise(
    "Softmax along each row",
    "Write a kernel that sets `y[row][col] = exp(x[row][col]) / s`, where `s` is the sum of `exp` over that row "
    "of `x`. Both matrices are row-major with `cols` columns. The values are finite, and may be up to 1,000 above or "
    "below zero.\n\n"
    "It is launched with one block of 128 threads for each row. A row may be shorter or longer than the block.\n\n"
    "You may use the included header. When every thread calls `block_reduce(value, 0.0f, Add())`, each gets the "
    "sum of the block's values. `block_reduce(value, -INFINITY, Larger())` gives their maximum.",
    hints=[
        "`expf(100.0f)` overflows, and `expf(-200.0f)` is zero. Subtracting one number from a whole row leaves "
        "its softmax unchanged. Which number is always safe?",
        "Make three passes over the row: for its maximum, for the sum of `expf(value - maximum)`, and to write "
        "the quotients.",
        "In each pass thread `t` takes columns `t`, `t + 128`, and so on. After each of the first two, call "
        "`block_reduce` outside the loop, so that threads with no column call it too.",
    ],
    sizes={"rows": 4, "cols": 512},
    inputs={"x": wb.Operand(("rows", "cols"), fill=logits)},
    outputs={"y": ("rows", "cols")},
    reference=softmax,
    # Room for a serial sum and for the fast exponential. Powers too small for a float may be zero.
    tolerance=lambda expected: 3e-5 * expected + 1e-37,
    launch=lambda rows: wb.Launch(grid=rows, block=128),
    shapes=[
        {"rows": 1, "cols": 1},
        {"rows": 4, "cols": range(2, 32)},
        {"rows": 4, "cols": 129},
        {"rows": range(5, 8), "cols": range(289, 384, 2)},
        {"rows": 300, "cols": range(259, 288, 2)},
        {"rows": range(6, 9), "cols": range(33_001, 34_000, 2)},
    ],
    limits={"global_requests": 450, "global_sectors": 1800, "warp_instructions": 12000},
    budget=3e8,
)
