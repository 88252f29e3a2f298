"""Floating-point arithmetic on half, bfloat16, float and double.

Approximate instructions are computed exactly and rounded, which is within their documented error.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from workbench.backends.emulator.execution.decoding import Decoding, Step, decodes
from workbench.backends.emulator.ptx import rounding
from workbench.backends.emulator.ptx.rounding import FORMATS, MODES, Format
from workbench.backends.emulator.ptx.syntax import Unsupported, type_bytes
from workbench.backends.emulator.ptx.values import UNSIGNED, bits_name
from workbench.core.job import Array

FLOAT = r"\.b?f\d+(x2)?$"
Function = Callable[..., Array]


def _extreme(choose: Function, combine_zeros: Function) -> Function:
    """A minimum or maximum that ignores a NaN, and orders -0 before +0."""

    def function(a: Array, b: Array) -> Array:
        bits = UNSIGNED[a.itemsize]
        return np.where(a == b, combine_zeros(a.view(bits), b.view(bits)).view(a.dtype), choose(a, b))

    return function


@dataclass(frozen=True)
class _Operation:
    operands: int
    nearest: Function
    """Rounds to nearest in the operands' own type, float or double."""
    exact: Callable[..., Fraction] | None = None
    terms: Callable[..., tuple[Array, Array]] | None = None
    """For a sum: its two terms, each exact as a double where the operands are narrower."""


_OPERATIONS = {
    "add": _Operation(2, np.add, operator.add, lambda a, b: (a, b)),
    "sub": _Operation(2, np.subtract, operator.sub, lambda a, b: (a, -b)),
    "mul": _Operation(2, np.multiply, operator.mul),
    "fma": _Operation(3, rounding.fma_double, lambda a, b, c: a * b + c, lambda a, b, c: (a * b, c)),
    "div": _Operation(2, np.divide, operator.truediv),
    "rcp": _Operation(1, np.reciprocal, lambda a: 1 / a),
    "sqrt": _Operation(1, np.sqrt, rounding.square_root),
    "min": _Operation(2, _extreme(np.fmin, np.bitwise_or)),
    "max": _Operation(2, _extreme(np.fmax, np.bitwise_and)),
    "abs": _Operation(1, np.abs),
    "neg": _Operation(1, np.negative),
    "rsqrt": _Operation(1, lambda a: 1 / np.sqrt(a)),
    "ex2": _Operation(1, np.exp2),
    "lg2": _Operation(1, np.log2),
    "sin": _Operation(1, np.sin),
    "cos": _Operation(1, np.cos),
    "tanh": _Operation(1, np.tanh),
}
_OPERATIONS["mad"] = _OPERATIONS["fma"]


def saturated(value: Array) -> Array:
    return np.where(value > 0, np.minimum(value, 1), 0)


def on_each_half(function: Function) -> Function:
    """Applies a function of 16-bit values to both halves of 32-bit words."""

    def paired(*words: Array) -> Array:
        low = function(*(word.astype(np.uint16) for word in words))
        high = function(*((word >> 16).astype(np.uint16) for word in words))
        return np.asarray(high.astype(np.uint32) << 16 | low)

    return paired


def format_of(type_name: str) -> Format:
    if (name := type_name.removesuffix("x2")) not in FORMATS:
        raise Unsupported
    return FORMATS[name]


@decodes(*_OPERATIONS, when=FLOAT)
def arithmetic(op: Decoding) -> Step:
    operation, type_name = _OPERATIONS[op.name], op.type()
    mode = op.option(*MODES, "full") or "rn"
    mode = "rn" if mode == "full" else mode
    types = [type_name] * operation.operands
    if op.name not in ("min", "max", "abs", "neg"):
        op.flops = (2 if operation.operands == 3 else 1) * (2 if type_name.endswith("x2") else 1)
    if type_name == "f64":
        op.ignore("approx|ftz")
        return op.compute(_on_doubles(operation, mode), types)
    if type_name == "f32" and mode == "rn" and not op.modifiers:
        return op.compute(rounding.fma_float if operation.operands == 3 else operation.nearest, types)
    function = _through_doubles(op, operation, format_of(type_name), mode)
    return op.compute(on_each_half(function) if type_name.endswith("x2") else function, types)


def _on_doubles(operation: _Operation, mode: str) -> Function:
    exact = operation.exact
    if mode == "rn" or exact is None:
        return operation.nearest

    def function(*operands: Array) -> Array:
        special = operation.nearest(*operands)
        if operation.terms and mode == "rm":
            special = np.where(special == 0, rounding.sum_to_odd(*operation.terms(*operands), mode), special)
        return rounding.exactly(exact, mode, special, *operands)

    return function


def _through_doubles(op: Decoding, operation: _Operation, form: Format, mode: str) -> Function:
    flushes, saturates, rectifies, keeps_nan = (op.flag(name) for name in ("ftz", "sat", "relu", "NaN"))
    by_reciprocal = op.flag("approx") and op.name == "div"

    def function(*operands: Array) -> Array:
        values = [form.widen(operand) for operand in operands]
        if flushes:
            values = [form.flushed(value) for value in values]
        if by_reciprocal:
            values[1] = np.where(np.abs(values[1]) > 2.0**126, values[1] * np.inf, values[1])
        exact = rounding.sum_to_odd(*operation.terms(*values), mode) if operation.terms else operation.nearest(*values)
        if keeps_nan:
            exact = np.where(np.isnan(values[0]) | np.isnan(values[1]), np.nan, exact)
        result = form.round(exact, mode)
        result = form.flushed(result) if flushes else result
        result = saturated(result) if saturates else result
        return form.encode(np.where(result <= 0, 0, result) if rectifies else result)

    return function


@decodes("copysign")
def copy_sign(op: Decoding) -> Step:
    type_name = op.type()
    sign = UNSIGNED[type_bytes(type_name)].type(1 << 8 * type_bytes(type_name) - 1)
    return op.compute(lambda a, b: a & sign | b & ~sign, [bits_name(type_name)] * 2)
