"""What training needs besides the layers and their products: losses, two small gradients, and the update."""

import math
from typing import Any

import numpy as np

from workbench.core.job import Array
from workbench.core.operation import Launch, Operand, Operation
from workbench.ops.accuracy import SMALLEST_NORMAL, UNIT_ROUNDOFF
from workbench.ops.catalogue.parts import BLOCK_SIZE, PACK_SIZE, by_work, ceil_div, lengths, matrices, rung

_MATRIX = "rows", "cols"


def _probabilities(rng: np.random.Generator, rows: int, cols: int) -> Array:
    weights = 0.5 + rng.random((rows, cols))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def _log_softmax(x: Array) -> Array:
    shifted = x - x.max(axis=1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True)))


def _cross_entropy(x: Array, target: Array, rows: int) -> tuple[Array, Array]:
    logs = _log_softmax(x)
    return -(target * logs).sum(axis=1), (target.sum(axis=1, keepdims=True) * np.exp(logs) - target) / rows


def _of_a_row(magnitude: Array, cols: int) -> Array:
    """The error of a value that comes from a row's sum, where its terms have this magnitude in all."""
    return np.asarray(UNIT_ROUNDOFF * (16 + 8 * math.sqrt(cols)) * magnitude + SMALLEST_NORMAL)


def _cross_entropy_tolerance(x: Array, target: Array, expected: Array, rows: int, cols: int) -> Array:
    logs, weight = _log_softmax(x.astype(np.float64)), np.abs(target).sum(axis=1)
    if expected.ndim == 1:
        return _of_a_row(weight - (np.abs(target) * logs).sum(axis=1), cols)
    # An exponential's error grows with its argument.
    return _of_a_row((weight[:, None] * np.exp(logs) * (1 - logs) + np.abs(target)) / rows, cols)


def _by_rows(name: str, flops_each: int, **description: Any) -> Operation:
    return Operation(
        name,
        sizes={"rows": 8, "cols": 1000},
        parameters={"block_size": BLOCK_SIZE},
        flops=lambda rows, cols: flops_each * rows * cols,
        variants=(
            rung(
                f"{name}/block_per_row",
                "A block per row.",
                lambda rows, block_size: Launch(grid=rows, block=block_size),
            ),
        ),
        presets=matrices((8, 1000, "for a laptop"), (8192, 1000, "a classifier")),
        **description,
    )


OPERATIONS = (
    _by_rows(
        "cross_entropy",
        10,
        formula="loss[row] = −Σ target log softmax x;  dx, of the mean loss",
        inputs={
            "x": Operand(_MATRIX, fill=lambda rng, shape: 100 + 4 * rng.random(shape, np.float32)),
            "target": Operand(_MATRIX, fill=_probabilities),
        },
        outputs={"loss": "rows", "dx": _MATRIX},
        reference=_cross_entropy,
        tolerance=_cross_entropy_tolerance,
    ),
    _by_rows(
        "squared_error",
        5,
        formula="loss[row] = mean (x − target)²;  dx, of the mean loss",
        inputs={"x": _MATRIX, "target": _MATRIX},
        outputs={"loss": "rows", "dx": _MATRIX},
        reference=lambda x, target: (((x - target) ** 2).mean(axis=1), 2 * (x - target) / x.size),
        tolerance=lambda expected, cols: _of_a_row(np.abs(expected), cols),
    ),
    _by_rows(
        "softmax_grad",
        4,
        formula="dx = y (dy − Σ dy y), along each row",
        inputs={"dy": _MATRIX, "y": Operand(_MATRIX, fill=_probabilities)},
        outputs={"dx": _MATRIX},
        reference=lambda dy, y: y * (dy - (dy * y).sum(axis=1, keepdims=True)),
        tolerance=lambda dy, y, cols: _of_a_row(
            np.abs(y) * (np.abs(dy) + np.abs(dy * y).sum(axis=1, keepdims=True)), cols
        ),
    ),
    Operation(
        "conv2d_bias_grad",
        formula="db = Σ dy, over the batch and the pixels",
        _library=lambda dy: dy.sum((0, 2)),
        sizes={"batch": 2, "filters": 16, "pixels": 225},
        parameters={"block_size": BLOCK_SIZE},
        inputs={"dy": ("batch", "filters", "pixels")},
        outputs={"db": "filters"},
        reference=lambda dy: dy.sum(axis=(0, 2)),
        terms=lambda batch, pixels: batch * pixels,
        flops=lambda batch, filters, pixels: batch * filters * pixels,
        variants=(
            rung(
                "conv2d_bias_grad/block_per_filter",
                "A block per filter.",
                lambda filters, block_size: Launch(grid=filters, block=block_size),
            ),
        ),
        presets={
            "2 × 16 × 15²: for a laptop": {"batch": 2, "filters": 16, "pixels": 225},
            "16 × 512 × 14²: for a GPU": {"batch": 16, "filters": 512, "pixels": 196},
        },
    ),
    Operation(
        "sgd",
        formula="w −= rate dw",
        _library=lambda w, dw, rate: w.add(dw, alpha=-rate),
        sizes={"n": 10_007},
        parameters={"block_size": BLOCK_SIZE, "pack_size": PACK_SIZE},
        inputs={"w": "n", "dw": "n", "rate": ()},
        outputs={"w": "n"},
        reference=lambda w, dw, rate: w - rate * dw,
        tolerance=lambda w, dw, rate: 4 * UNIT_ROUNDOFF * (np.abs(w) + np.abs(rate * dw)) + SMALLEST_NORMAL,
        flops=lambda n: 2 * n,
        variants=(
            rung("sgd/scalar", "One thread per weight.", lambda n, block_size: Launch(threads=n, block=block_size)),
            rung(
                "sgd/packed",
                "One thread per PACK_SIZE weights.",
                lambda n, block_size, pack_size: Launch(threads=ceil_div(n, pack_size), block=block_size),
            ),
        ),
        auto=by_work(lambda n: n, "scalar", "packed"),
        presets=lengths(24),
    ),
)
