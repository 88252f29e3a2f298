"""Softmax along each row."""

import math

import numpy as np

from workbench.core.job import Array
from workbench.core.operation import Launch, Operand, Operation
from workbench.ops.accuracy import SMALLEST_NORMAL, UNIT_ROUNDOFF
from workbench.ops.catalogue.parts import BLOCK_SIZE, FULL_CARD_THREADS, ceil_div, matrices, rung
from workbench.ops.number_formats import FORMATS
from workbench.ops.values import empty

_MOST_IN_REGISTERS = 50 * 1024


def _logits(rng: np.random.Generator, rows: int, cols: int) -> Array:
    """Rows near 100, 0 and -100 in turn, so that a kernel which does not subtract the maximum fails."""
    offsets = np.resize(np.array([100, 0, -100], np.float32), (rows, 1))
    return np.asarray(4 * rng.random((rows, cols), np.float32) - 2 + offsets)


def _reference(x: Array) -> Array:
    powers = np.exp(x - x.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))


def _tolerance(expected: Array, cols: int) -> Array:
    # An exponential's error grows with its argument. A sum's is a random walk, and a long serial one also drifts.
    roundings = 16 + 8 * math.sqrt(cols) + cols / 16 - 4 * np.log(np.maximum(expected, SMALLEST_NORMAL))
    return np.asarray(UNIT_ROUNDOFF * roundings * expected + SMALLEST_NORMAL)


def _block_per_row(rows: int, block_size: int) -> Launch:
    return Launch(grid=rows, block=block_size)


def _split(rows: int, cols: int, block_size: int) -> list[Launch]:
    count = min(ceil_div(cols, 4 * block_size), ceil_div(FULL_CARD_THREADS, rows * block_size))
    args = {"pieces": empty((rows, 2 * count))}
    return [Launch(kernel=each, grid=(rows, count), block=block_size, args=args) for each in ("summarise", "softmax")]


def _in_registers(rows: int, cols: int) -> Launch:
    values = 16 if cols <= 16 * 1024 else 32 if cols <= 32 * 1024 else _MOST_IN_REGISTERS // 1024
    return Launch(kernel=f"softmax<{values}>", grid=rows, block=32 * ceil_div(cols, 32 * values))


def _auto(rows: int, cols: int) -> tuple[str, str]:
    if rows <= 64 and cols >= 16384:
        return "split", "there are too few rows to fill the card"
    if cols > _MOST_IN_REGISTERS:
        return "online" if rows > 256 else "split", "a row is too long for a block's registers"
    return "in_registers", "a row fits in a block's registers"


OPERATIONS = (
    Operation(
        "softmax",
        formula="y = eˣ / Σ eˣ, along each row",
        _library=lambda x: x.softmax(1),
        _formats=FORMATS,
        sizes={"rows": 8, "cols": 1000},
        parameters={"block_size": BLOCK_SIZE},
        inputs={"x": Operand(("rows", "cols"), fill=_logits)},
        outputs={"y": ("rows", "cols")},
        reference=_reference,
        tolerance=_tolerance,
        flops=lambda rows, cols: 5 * rows * cols,
        variants=(
            rung("softmax/serial_scan", "Every thread scans its whole row.", _block_per_row),
            rung("softmax/shared_tree", "A tree in shared memory.", _block_per_row),
            rung("softmax/warp_shuffle", "A tree in registers.", _block_per_row),
            rung("softmax/online", "The maximum and the sum in one pass.", _block_per_row),
            rung("softmax/split", "Several blocks to a row.", _split),
            rung(
                "softmax/in_registers",
                "The row stays in registers.",
                _in_registers,
                refuse=lambda cols: (
                    f"needs rows of at most {_MOST_IN_REGISTERS:,}" if cols > _MOST_IN_REGISTERS else None
                ),
            ),
        ),
        auto=_auto,
        presets=matrices(
            (8, 1000, "for a laptop"),
            (4, 257, "one past a block"),
            (8192, 1000, "a classifier"),
            (4096, 4096, "attention"),
            (1024, 50257, "a vocabulary"),
            (1, 1 << 20, "one long row"),
        ),
    ),
)
