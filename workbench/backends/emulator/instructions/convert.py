"""Conversions between integer and floating-point types."""

from collections.abc import Callable

import numpy as np

from workbench.backends.emulator.execution.decoding import Decoding, Step, decodes
from workbench.backends.emulator.instructions.floating import format_of, saturated
from workbench.backends.emulator.ptx.rounding import FORMATS, MODES, TO_INTEGER, to_odd, two_sum
from workbench.backends.emulator.ptx.syntax import Name
from workbench.backends.emulator.ptx.values import DType, dtype_of
from workbench.core.job import Array

_Conversion = Callable[[Array], Array]


@decodes("cvt")
def convert(op: Decoding) -> Step:
    result_type, source_type = op.type(), op.type()
    if result_type.endswith("x2"):
        narrow = _to_float(op, result_type.removesuffix("x2"), source_type)
        return op.compute(lambda high, low: narrow(high).astype(np.uint32) << 16 | narrow(low), [source_type] * 2)
    if "f" in result_type:
        return op.compute(_to_float(op, result_type, source_type), [source_type])
    dtype = dtype_of(result_type)
    function = _float_to_integer(op, dtype, source_type) if "f" in source_type else _resize(op, dtype)
    target = op.operands[0]
    wide = op.register_dtype(target.text, dtype) if isinstance(target, Name) else dtype
    return op.compute(function if wide is dtype else lambda a: function(a).astype(wide), [source_type])


def _resize(op: Decoding, dtype: DType) -> _Conversion:
    if not op.flag("sat"):
        return lambda a: a.astype(dtype)

    def clamp(a: Array) -> Array:
        source, result = np.iinfo(a.dtype), np.iinfo(dtype)
        return np.asarray(np.clip(a, max(source.min, result.min), min(source.max, result.max))).astype(dtype)

    return clamp


def _widener(source_type: str, flushes: bool) -> _Conversion:
    if source_type == "f64":
        return lambda a: a
    form = format_of(source_type)
    return (lambda a: form.flushed(form.widen(a))) if flushes and source_type == "f32" else form.widen


def _float_to_integer(op: Decoding, dtype: DType, source_type: str) -> _Conversion:
    op.flag("sat")  # it always saturates
    widen, whole = (_widener(source_type, op.flag("ftz")), TO_INTEGER[op.required("rni", "rzi", "rmi", "rpi")[:2]])
    limits = np.iinfo(dtype)
    top_bit = np.array(1 << limits.bits - 1, f"u{dtype.itemsize}").view(dtype)
    from_nan = top_bit if source_type == "f64" or limits.bits == 64 else dtype.type(0)

    def function(a: Array) -> Array:
        value = whole(widen(a))
        result = np.where(
            value >= float(limits.max), dtype.type(limits.max), np.maximum(value, limits.min).astype(dtype)
        )
        return np.where(np.isnan(value), from_nan, result)

    return function


def _integer_as_double(a: Array) -> tuple[Array, Array]:
    """The nearest double and what it misses by."""
    if a.itemsize < 8:
        return a.astype(np.float64), np.zeros(1)
    return two_sum((a >> 32).astype(np.float64) * 2.0**32, (a & 0xFFFFFFFF).astype(np.float64))


def _to_float(op: Decoding, result_type: str, source_type: str) -> _Conversion:
    mode = op.option(*MODES, "rna") or "rn"
    if not op.modifiers and mode == "rn" and result_type in ("f32", "f64") and source_type not in ("f16", "bf16"):
        dtype = dtype_of(result_type)
        return lambda a: a.astype(dtype)
    whole = op.option("rni", "rzi", "rmi", "rpi")
    flushes, saturates, rectifies, stays_finite = (op.flag(name) for name in ("ftz", "sat", "relu", "satfinite"))
    widen = _widener(source_type, flushes) if "f" in source_type else None
    form = None if result_type == "f64" else format_of(result_type)

    def function(a: Array) -> Array:
        if widen:
            value = TO_INTEGER[whole[:2]](widen(a)) if whole else widen(a)
        else:
            value, error = _integer_as_double(a)
            value = to_odd(value, error) if form else _directed(value, error, mode)
        if form:
            value = form.round(value, mode)
            value = form.flushed(value) if flushes and form is FORMATS["f32"] else value
            value = np.clip(value, -form.largest, form.largest) if stays_finite else value
        value = saturated(value) if saturates else value
        value = np.where(value <= 0, 0, value) if rectifies else value
        return form.encode(value) if form else value

    return function


def _directed(nearest: Array, error: Array, mode: str) -> Array:
    missed = {"rn": np.zeros(1, bool), "rz": error * nearest < 0, "rm": error < 0, "rp": error > 0}[mode]
    return np.where(missed, np.nextafter(nearest, np.copysign(np.inf, error)), nearest)
