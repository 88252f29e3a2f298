"""The values that users pass to `wb.launch`, as buffers and arguments."""

import ctypes
import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from workbench.core.job import Argument, Array, Buffer, Dim3, Pointer


@dataclass(frozen=True, eq=False)
class Unwritten:
    shape: tuple[int, ...]
    dtype: np.dtype[Any]


@dataclass(frozen=True, eq=False)
class View:
    array: Array | Unwritten
    offset: int


def empty(shape: int | Sequence[int], dtype: DTypeLike = "float32") -> Unwritten:
    """An output argument. It starts unwritten: every byte is 0xFF, which reads as NaN in a float."""
    sizes = whole_numbers("shape", shape)
    if any(size < 0 for size in sizes):
        raise ValueError(f"shape must not be negative: {shape!r}.")
    try:
        element = np.dtype(dtype)
    except TypeError:
        raise ValueError(f'dtype must be a NumPy type, such as "float32" or "int32", not {dtype!r}.') from None
    if element.hasobject or not element.itemsize:
        raise ValueError(f"A kernel cannot write elements of type {element}.")
    return Unwritten(sizes, element)


def view(array: Array | Unwritten, offset: int = 0) -> View:
    """A pointer `offset` elements into an array's buffer. A slice would be copied, and so be aligned again."""
    if not isinstance(array, np.ndarray | Unwritten):
        raise ValueError(f"view takes a NumPy array or wb.empty(...), not {type(array).__name__}.")
    (elements,), size = whole_numbers("offset", [offset]), math.prod(array.shape)
    if not 0 <= elements <= size:
        raise ValueError(f"offset must be from 0 to the array's {size:,} elements, not {elements:,}.")
    return View(array, elements)


def whole_numbers(what: str, sizes: Any) -> tuple[int, ...]:
    try:
        return tuple(map(operator.index, sizes if np.iterable(sizes) else [sizes]))
    except TypeError:
        rounding = ", and round up: (n + block - 1) // block" * (what == "grid")
        raise ValueError(f"{what} must be in whole numbers, not {sizes!r}. Divide with //{rounding}.") from None


def as_argument(name: str, value: Any, buffers: dict[int, Buffer]) -> Argument:
    """A user's value as an argument. `buffers` goes by identity, so that one passed twice is one buffer."""
    if isinstance(value, ctypes.Structure | ctypes.Union):
        return np.void(bytes(value))
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if value is None or isinstance(value, int | float | np.generic):
        return value
    array, offset = (value.array, value.offset) if isinstance(value, View) else (value, 0)
    if id(array) not in buffers:
        buffers[id(array)] = as_buffer(name, array)
    return Pointer(buffers[id(array)].name, offset * buffers[id(array)].dtype.itemsize)


def as_buffer(name: str, value: Any) -> Buffer:
    if isinstance(value, Unwritten):
        return Buffer(name, value.shape, value.dtype)
    untyped = isinstance(value, list | tuple | range | int | float | complex)
    try:
        array = np.array(value, order="C", ndmin=1)
    except ValueError:
        raise ValueError(f"{name} is a ragged list. Give every row the same length.") from None
    if array.dtype.hasobject or array.dtype.kind == "U" or not array.itemsize:
        raise ValueError(f"{name} holds no numbers that a kernel can take. Pass an array, wb.empty(...) or a number.")
    return replace(Buffer.holding(name, array.astype(array.dtype.newbyteorder("="), copy=False)), untyped=untyped)


def dim3(what: str, sizes: int | Sequence[int]) -> Dim3:
    numbers = whole_numbers(what, sizes)
    if not 1 <= len(numbers) <= 3 or min(numbers) < 0:
        raise ValueError(f"{what} must be one, two or three sizes, none negative, not {sizes!r}.")
    x, y, z, *_ = *numbers, 1, 1
    return x, y, z
