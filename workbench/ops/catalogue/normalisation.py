"""Layernorm and RMSNorm along each row, which share their kernels."""

import math
from typing import Any

import numpy as np

from workbench.core.job import Array
from workbench.core.operation import Launch, Operand, Operation
from workbench.ops.accuracy import UNIT_ROUNDOFF, random_input
from workbench.ops.catalogue.parts import BLOCK_SIZE, ceil_div, matrices, rung
from workbench.ops.number_formats import FORMATS

_EPSILON = 1e-5
_MOST_IN_REGISTERS = 32 * 1024


def _activations(rng: np.random.Generator, rows: int, cols: int) -> Array:
    """Rows near 4, 0 and -4 in turn, so that an element missing from a mean shows."""
    return np.asarray(random_input(rng, (rows, cols)) + np.resize(np.array([4, 0, -4], np.float32), (rows, 1)))


def _spread(x: Array, epsilon: float = _EPSILON) -> Array:
    return np.asarray(np.sqrt(np.mean(np.square(x), axis=1, keepdims=True) + epsilon))


def _centred(x: Array) -> Array:
    return np.asarray(x - x.mean(axis=1, keepdims=True))


def _operation(name: str, is_centred: bool, **description: Any) -> Operation:
    bias, args = ({"bias": "cols"}, {}) if is_centred else ({}, {"bias": None})

    def tolerance(x: Array, weight: Array, expected: Array, cols: int) -> Array:
        x = x.astype(np.float64)
        centred = _centred(x) if is_centred else x
        # The variance's error scales each element. The mean's shifts it, and grows with the row's own size.
        sizes = (np.abs(centred) + is_centred * _spread(x, 0)) / _spread(centred) * np.abs(weight.astype(np.float64))
        roundings = 8 + 2 * math.sqrt(cols) + cols / 16  # a random walk, and a long serial sum also drifts
        return np.asarray(UNIT_ROUNDOFF * (roundings * sizes + 2 * np.abs(expected)))

    def in_registers(rows: int, cols: int) -> Launch:
        values = 8 if cols <= 2048 else 16 if cols <= 16 * 1024 else 32
        return Launch(kernel=f"normalise<{values}>", grid=rows, block=32 * ceil_div(cols, 32 * values), args=args)

    return Operation(
        name,
        _formats=FORMATS,
        sizes={"rows": 8, "cols": 768},
        parameters={"block_size": BLOCK_SIZE},
        inputs={"x": Operand(("rows", "cols"), fill=_activations), "weight": "cols", **bias},
        outputs={"y": ("rows", "cols")},
        defines={"CENTRED": int(is_centred)},
        tolerance=tolerance,
        flops=lambda rows, cols: (7 if is_centred else 4) * rows * cols,
        variants=(
            rung(
                "norm/thread_per_row",
                "A thread walks its row three times.",
                lambda rows, block_size: Launch(threads=rows, block=block_size, args=args),
            ),
            rung(
                "norm/block_per_row",
                "A block shares a row.",
                lambda rows, block_size: Launch(grid=rows, block=block_size, args=args),
            ),
            rung(
                "norm/in_registers",
                "The row stays in registers.",
                in_registers,
                refuse=lambda cols: (
                    f"needs rows of at most {_MOST_IN_REGISTERS:,}" if cols > _MOST_IN_REGISTERS else None
                ),
            ),
        ),
        presets=matrices(
            (8, 768, "for a laptop"),
            (16384, 768, "a small transformer"),
            (16384, 785, "ragged rows"),
            (4096, 8192, "a large transformer"),
        ),
        **description,
    )


OPERATIONS = (
    _operation(
        "layernorm",
        True,
        formula="y = (x − mean) / √(variance + 10⁻⁵) · weight + bias, along each row",
        reference=lambda x, weight, bias: _centred(x) / _spread(_centred(x)) * weight + bias,
        _library=lambda torch, x, weight, bias, cols: torch.nn.functional.layer_norm(x, (cols,), weight, bias),
    ),
    _operation(
        "rmsnorm",
        False,
        formula="y = x / √(mean of x² + 10⁻⁵) · weight, along each row",
        reference=lambda x, weight: x / _spread(x) * weight,
        _library=lambda torch, x, weight, cols: torch.nn.functional.rms_norm(x, (cols,), weight, _EPSILON),
    ),
)
