import numpy as np

import workbench as wb


def logits(rng: np.random.Generator, rows: int, cols: int) -> np.ndarray:
    """Rows lie near 0, 900 and -990 in turn. In every fourth, one value towers."""
    x = rng.uniform(-2, 2, (rows, cols)) + np.resize([0, 900, -990], (rows, 1))
    x[range(3, rows, 4), rng.integers(0, cols, rows // 4)] += 95
    return x


def softmax(x: np.ndarray) -> np.ndarray:
    powers = np.exp(x - x.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


EXERCISE = wb.Exercise(
    "The fastest softmax",
    "Set each row of `y` to the softmax of that row of `x`, as fast as you can. Both are row-major, with `rows` rows "
    "of at most 8,192 floats. The values may be up to 1,000 above or below zero.\n\n"
    'You may `#include "common/block_reduce.cuh"`. When every thread of a block of whole warps calls '
    "`block_reduce(value, 0.0f, Add())`, each gets their sum. `block_reduce(value, -INFINITY, Larger())` gives their "
    "maximum.",
    hints=[
        "A thread for each row leaves most of the card idle, and coalesces nothing. Give each row a block.",
        "Work out the roof: each value must be loaded once and stored once. How often does yours load it?",
        "A row fits in a block's registers. An array stays in registers if every index into it is known once its "
        "loops are unrolled.",
    ],
    sizes={"rows": 4, "cols": 300},
    inputs={"x": wb.Operand(("rows", "cols"), fill=logits)},
    outputs={"y": ("rows", "cols")},
    reference=softmax,
    # Room for a serial sum and for the fast exponential. Powers too small for a float may be zero.
    tolerance=lambda expected: 3e-5 * expected + 1e-37,
    launch=lambda rows: wb.Launch(threads=rows, block=128),
    shapes=[
        {"rows": 1, "cols": 1},
        {"rows": range(131, 140), "cols": range(2, 32)},
        {"rows": range(4, 7), "cols": range(1505, 1536, 2)},
    ],
    speed_at={"rows": 512, "cols": 8192},
    ladder="softmax",
    rungs=["serial_scan", "shared_tree", "warp_shuffle", "in_registers"],
    budget=1e9,
)
