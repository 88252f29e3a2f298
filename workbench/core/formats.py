"""Floating-point formats, with bfloat16 among them although NumPy takes it for raw bytes."""

from collections.abc import Callable
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import DTypeLike

from workbench.core.job import Array

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
_limits_of: Callable[[DTypeLike], Any] = ml_dtypes.finfo


def kind_of(dtype: np.dtype[Any]) -> str:
    """NumPy's letter for a type's kind, but f for bfloat16 too."""
    return "f" if dtype == BFLOAT16 else dtype.kind


def roundoff_of(dtype: DTypeLike) -> float:
    """The most that one rounding changes a number by, as a share of it."""
    return float(_limits_of(dtype).eps) / 2


def with_one_rounding(tolerance: Array, values: Array, dtype: DTypeLike) -> Array:
    """The tolerance of values once they are stored in a narrower format."""
    rounding = roundoff_of(dtype) * (np.abs(values) + tolerance) + float(_limits_of(dtype).smallest_subnormal)
    return np.asarray(tolerance + rounding)


def from_bits(form: str, array: Array) -> Array:
    """The bits of "half" or "bfloat16" numbers as float32. An element that was never written stays so."""
    bits = array.view(np.uint16)
    wide = bits.astype(np.uint32) << 16 if form == "bfloat16" else bits.view("f2").astype("f4").view(np.uint32)
    return np.where(bits == 0xFFFF, np.uint32(0xFFFFFFFF), wide).view(np.float32)


def as_native(array: Array) -> Array:
    """The same numbers in a type that all of NumPy and Matplotlib can work on."""
    return from_bits("bfloat16", array) if array.dtype == BFLOAT16 else array
