"""Arithmetic, bias addition and activations: each output depends on one element."""

from collections.abc import Callable
from typing import Any

import numpy as np

from workbench.core.job import Array
from workbench.core.operation import Launch, Operand, Operation, Variant
from workbench.ops.accuracy import SMALLEST_NORMAL, UNIT_ROUNDOFF
from workbench.ops.catalogue.parts import BLOCK_SIZE, PACK_SIZE, by_work, ceil_div, lengths, rung, striding

_PARAMETERS = {"block_size": BLOCK_SIZE, "pack_size": PACK_SIZE}
_AUTO = by_work(lambda n: n, "scalar", "packed")
_LEAK = 0.01


def _one_each(n: int, block_size: int) -> Launch:
    return Launch(threads=n, block=block_size)


def _ladder(folder: str) -> tuple[Variant, ...]:
    return (
        rung(f"{folder}/scalar", "One thread per element.", _one_each),
        rung(
            f"{folder}/grid_stride",
            "Each thread strides over the array.",
            lambda n, block_size: striding(n, block_size),
        ),
        rung(
            f"{folder}/packed",
            "PACK_SIZE floats at a time, and a tail.",
            lambda n, block_size, pack_size: striding(n // pack_size, block_size),
        ),
    )


def _few_roundings(expected: Array) -> Array:
    """A tolerance that admits a fast division, or a multiplication by the reciprocal."""
    return np.asarray(4 * UNIT_ROUNDOFF * np.abs(expected) + SMALLEST_NORMAL)


def _arithmetic(name: str, symbol: str, function: np.ufunc, by_scalar: bool) -> Operation:
    return Operation(
        f"{name}_scalar" if by_scalar else name,
        formula=f"c[i] = a[i] {symbol} {'b' if by_scalar else 'b[i]'}",
        sizes={"n": 10_007},
        parameters=_PARAMETERS,
        defines={"OP": symbol},
        inputs={"a": "n", "b": () if by_scalar else "n"},
        outputs={"c": "n"},
        reference=function,
        _library=lambda torch, a, b: getattr(torch, name)(a, b),
        tolerance=_few_roundings,
        flops=lambda n: n,
        variants=_ladder("elementwise_scalar" if by_scalar else "elementwise"),
        auto=_AUTO,
        presets=lengths(26),
    )


def _bias_add(name: str, **description: Any) -> Operation:
    return Operation(
        name,
        parameters=_PARAMETERS,
        tolerance=_few_roundings,
        flops=lambda n: n,
        variants=_ladder("bias_add"),
        auto=_AUTO,
        **description,
    )


def _sigmoid(x: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-x)))


def _activation(
    name: str, formula: str, function: Callable[[Array], Any], flops: int = 1, peer: Callable[..., Any] | None = None
) -> Operation:
    return Operation(
        name,
        formula=f"y = {formula}",
        sizes={"n": 10_007},
        parameters=_PARAMETERS,
        defines={"ACTIVATION": "tanhf" if name == "tanh" else name},
        # Wide enough to reach the flat ends of a sigmoid.
        inputs={"x": Operand("n", fill=lambda rng, n: 12 * rng.random(n, np.float32) - 6)},
        outputs={"y": "n"},
        reference=function,
        _library=peer or {},
        tolerance=lambda expected: 16 * UNIT_ROUNDOFF * (1 + np.abs(expected)),
        flops=lambda n: flops * n,
        variants=(
            rung("activation/scalar", "One thread per element.", _one_each),
            rung(
                "activation/packed",
                "One thread per PACK_SIZE elements.",
                lambda n, block_size, pack_size: _one_each(ceil_div(n, pack_size), block_size),
            ),
        ),
        presets=lengths(26),
    )


_ARITHMETIC = (
    ("add", "+", np.add),
    ("subtract", "-", np.subtract),
    ("multiply", "*", np.multiply),
    ("divide", "/", np.divide),
)

OPERATIONS = (
    *(
        _arithmetic(name, symbol, function, by_scalar)
        for by_scalar in (False, True)
        for name, symbol, function in _ARITHMETIC
    ),
    _bias_add(
        "bias_add_tiled",
        formula="y[row, channel] = x[row, channel] + b[channel]",
        sizes={"rows": 16, "channels": 785},
        derived={"n": lambda rows, channels: rows * channels, "repeats": lambda: 1},
        inputs={"x": ("rows", "channels"), "b": "channels"},
        outputs={"y": ("rows", "channels")},
        reference=lambda x, b: x + b,
        _library=lambda x, b: x + b,
        presets={
            "16 × 785: for a laptop": {"rows": 16, "channels": 785},
            "8,192 × 6,000: for a GPU": {"rows": 8192, "channels": 6000},
        },
    ),
    _bias_add(
        "bias_add_repeated",
        formula="y[image, channel, i] = x[image, channel, i] + b[channel]",
        sizes={"batch": 2, "channels": 16, "repeats": 225},
        derived={"n": lambda batch, channels, repeats: batch * channels * repeats},
        inputs={"x": ("batch", "channels", "repeats"), "b": "channels"},
        outputs={"y": ("batch", "channels", "repeats")},
        reference=lambda x, b: x + b[:, None],
        _library=lambda x, b: x + b[:, None],
        presets={
            "2 × 16 × 15²: for a laptop": {"batch": 2, "channels": 16, "repeats": 225},
            "16 × 64 × 224²: for a GPU": {"batch": 16, "channels": 64, "repeats": 224 * 224},
        },
    ),
    _activation("relu", "max(x, 0)", lambda x: np.maximum(x, 0), peer=lambda x: x.relu()),
    _activation(
        "leaky_relu",
        f"x if x > 0, else {_LEAK} x",
        lambda x: np.maximum(x, _LEAK * x),
        peer=lambda torch, x: torch.nn.functional.leaky_relu(x),
    ),
    _activation("sigmoid", "1 / (1 + e⁻ˣ)", _sigmoid, flops=3, peer=lambda x: x.sigmoid()),
    _activation("tanh", "tanh x", np.tanh, peer=lambda x: x.tanh()),
    _activation("relu_derivative", "1 if x > 0, else 0", lambda x: (x > 0).astype(x.dtype)),
    _activation("leaky_relu_derivative", f"1 if x > 0, else {_LEAK}", lambda x: np.where(x > 0, 1, _LEAK)),
    _activation(
        "sigmoid_derivative", "s (1 − s), where s = sigmoid x", lambda x: (s := _sigmoid(x)) * (1 - s), flops=5
    ),
    _activation("tanh_derivative", "1 − tanh² x", lambda x: 1 - np.tanh(x) ** 2, flops=3),
)
