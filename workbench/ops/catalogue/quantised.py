"""A matrix of 4-bit weights times a vector, as in a language model's decoding."""

from typing import Any

import numpy as np

from workbench.core.job import Array
from workbench.core.operation import Operand, Operation
from workbench.ops.accuracy import tolerance_of_sum
from workbench.ops.catalogue.parts import (
    BLOCK_SIZE,
    FULL_CARD_THREADS,
    by_work,
    ceil_div,
    matrices,
    rung,
    thread_per_row,
    warp_per_row,
)

_GROUP = 128


def _weights(w: Array, scales: Array, cols: int) -> Array:
    octets = w.astype("<u4").view(np.uint8)
    nibbles = np.stack([octets & 15, octets >> 4], axis=2).reshape(len(w), -1)[:, :cols]
    return np.asarray((nibbles.astype(np.int8) - 8) * np.repeat(scales, _GROUP, axis=1)[:, :cols])


def _tolerance(w: Array, scales: Array, x: Array, expected: Array, cols: int, are_random: bool) -> Array:
    squares = np.square(_weights(w, scales, cols), dtype=np.float64) @ np.square(x, dtype=np.float64)
    return tolerance_of_sum(expected, squares, cols, x.dtype, are_random)


def _unpacked_by_the_library(torch: Any, w: Any, scales: Any, x: Any, rows: int, cols: int) -> Any:
    octets = w.view(torch.uint8)
    nibbles = torch.stack([octets & 15, octets >> 4], 2).view(rows, -1)[:, :cols]
    return ((nibbles.float() - 8) * scales.repeat_interleave(_GROUP, 1)[:, :cols]) @ x


OPERATIONS = (
    Operation(
        "matvec_int4",
        formula="y = (4-bit weights − 8) · scales · x",
        # The second is let off the unpacking: it is what the same matrix costs as floats.
        _library={
            "plain": _unpacked_by_the_library,
            "not quantised": lambda x, rows, cols: x.new_empty((rows, cols)) @ x,
        },
        sizes={"rows": 64, "cols": 785},
        derived={"words": lambda cols: ceil_div(cols, 8), "groups": lambda cols: ceil_div(cols, _GROUP)},
        parameters={"block_size": BLOCK_SIZE},
        inputs={
            "w": Operand(("rows", "words"), "uint32", fill=lambda rng, shape: rng.integers(0, 1 << 32, shape)),
            "scales": ("rows", "groups"),
            "x": "cols",
        },
        outputs={"y": "rows"},
        reference=lambda w, scales, x, cols: _weights(w, scales, cols) @ x,
        tolerance=_tolerance,
        flops=lambda rows, cols: 2 * rows * cols,
        variants=(
            rung("matvec_int4/thread_per_row", "A thread unpacks a whole row.", thread_per_row),
            rung("matvec_int4/warp_per_row", "A word of weights to a lane.", warp_per_row),
            rung(
                "matvec_int4/several_rows",
                "Each x that is loaded serves four rows.",
                lambda rows, block_size: warp_per_row(ceil_div(rows, 4), block_size),
            ),
        ),
        auto=by_work(lambda rows: 32 * rows, "warp_per_row", "several_rows", FULL_CARD_THREADS // 4),
        presets=matrices((64, 785, "for a laptop"), (14336, 4096, "a language model's layer")),
    ),
)
