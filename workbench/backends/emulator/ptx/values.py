"""Register values.

A value is a NumPy array with an element per active lane, or with one element where all lanes agree.
It is never changed in place, so values may be shared, and what is derived from one may be kept.
"""

import functools
from typing import Any

import numpy as np

from workbench.backends.emulator.ptx.syntax import Immediate, Unsupported, type_bytes
from workbench.core.job import Array

DType = np.dtype[Any]

BOOL = np.dtype(bool)
F32, F64 = np.dtype(np.float32), np.dtype(np.float64)
UNSIGNED: dict[int, DType] = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}
SIGNED: dict[int, DType] = {size: np.dtype(f"i{size}") for size in (1, 2, 4, 8)}

_CANONICAL_NAN = np.uint32(0x7FFFFFFF)


@functools.cache
def dtype_of(type_name: str) -> DType:
    """The NumPy type of a PTX type. Those that NumPy does not compute in, such as half, are bits."""
    if type_name == "pred":
        return BOOL
    size = type_bytes(type_name)
    if size not in UNSIGNED:
        raise Unsupported(f"the type .{type_name}")
    if type_name in ("f32", "f64"):
        return F32 if size == 4 else F64
    return SIGNED[size] if type_name[0] == "s" else UNSIGNED[size]


def bits_name(type_name: str) -> str:
    return type_name if type_name == "pred" else f"b{8 * type_bytes(type_name)}"


def reinterpret(value: Array, dtype: DType) -> Array:
    """The same bits as another type, cut or zero-extended where the sizes differ."""
    if value.dtype is dtype:
        return value
    if value.dtype is F32:
        # Loads and moves keep bits as integers, so this came from arithmetic, whose only NaN is this one.
        nans = value != value
        value = value.view(np.uint32)
        if np.count_nonzero(nans):
            value = np.where(nans, _CANONICAL_NAN, value)
    if dtype is BOOL:
        return value.astype(bool)
    if value.itemsize != dtype.itemsize:
        value = value.view(UNSIGNED[value.itemsize]).astype(UNSIGNED[dtype.itemsize])
    return value.view(dtype)


def as_bits(value: Array) -> Array:
    return value if value.dtype is BOOL else reinterpret(value, UNSIGNED[value.itemsize])


def constant(immediate: Immediate, type_name: str) -> Array:
    """The bits that an immediate operand stands for."""
    if type_name == "pred":
        return np.array([bool(immediate.value)])
    dtype = dtype_of(type_name)
    value, size = immediate.value, dtype.itemsize
    if dtype.kind == "f" and immediate.float_bytes != size:
        if immediate.float_bytes:
            value = np.array(value, UNSIGNED[immediate.float_bytes]).view(f"f{immediate.float_bytes}").item()
        return np.array([value], dtype).view(UNSIGNED[size])
    if isinstance(value, float):
        return np.array([value], f"f{size}").view(UNSIGNED[size])
    return np.array([value % (1 << 8 * size)], UNSIGNED[size])


def spread(value: Array, lanes: int) -> Array:
    """A value with an element for every lane."""
    return value if len(value) == lanes else value.repeat(lanes)


def joined_words(low: Array, high: Array, lanes: int) -> list[int]:
    """Each lane's 64-bit argument of a call."""
    values: list[int] = spread(high.astype(np.uint64) << 32 | low, lanes).tolist()
    return values
