"""The values that users pass to `wb.launch`, as buffers and arguments."""

import ctypes
import math
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from workbench.core.job import Argument, Array, Buffer, Dim3, Pointer, Record
from workbench.core.tensor_map import TensorMap


@dataclass(frozen=True, eq=False)
class Unwritten:
    shape: tuple[int, ...]
    dtype: np.dtype[Any]


@dataclass(frozen=True, eq=False)
class View:
    array: Array | Unwritten
    offset: int


@dataclass(frozen=True, eq=False)
class Members:
    """Values that are laid out one after another, as C does it."""

    values: tuple[Any, ...]
    is_table: bool
    tensor: TensorMap | None = None
    """Where the one value is an array, and the kernel gets this map of it."""


def pointers(arrays: Sequence[Any]) -> Members:
    """A table on the device with a pointer to each array, for a parameter such as `float**`."""
    if not np.iterable(arrays) or not all(map(_is_pointed_at, values := tuple(arrays))):
        raise ValueError("pointers takes a list of NumPy arrays, wb.empty(...), wb.view(...) or None.")
    return Members(values, is_table=True)


def struct(*members: Any) -> Members:
    """A struct that is passed by value, from its members in order. An array becomes a pointer to its copy."""
    for number, each in enumerate(members, start=1):
        if isinstance(each, Members) and each.tensor:
            raise ValueError(f"Member {number} is a tensor map, which must be an argument by itself.")
        if not (_is_pointed_at(each) or isinstance(each, np.generic | Members)):
            raise ValueError(
                f"Member {number} is a {type(each).__name__}. Give a number its C type, as in np.int32(3)."
            )
    return Members(members, is_table=False)


def _is_pointed_at(value: Any) -> bool:
    return (
        value is None
        or isinstance(value, np.ndarray | Unwritten | View)
        or (isinstance(value, Members) and value.is_table)
    )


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
    if isinstance(value, Members) and value.tensor:
        return map_record(value.tensor, as_argument(name, value.values[0], buffers))
    if isinstance(value, Members):
        record, _ = _laid_out(name, value, buffers)
        if not value.is_table:
            return record
        table = Buffer.holding(name, np.frombuffer(record.raw, np.uint64))
        return Pointer(buffers.setdefault(id(value), replace(table, pointers=record.pointers)).name)
    if isinstance(value, ctypes.Structure | ctypes.Union):
        return np.void(bytes(value))
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if value is None or isinstance(value, int | float | np.generic):
        return value
    array, offset = (value.array, value.offset) if isinstance(value, View) else (value, 0)
    if id(array) not in buffers:
        buffers[id(array)] = as_buffer(name, array, may_share=True)
    return Pointer(buffers[id(array)].name, offset * buffers[id(array)].dtype.itemsize)


def map_record(tensor: TensorMap, array: Argument) -> Record:
    assert isinstance(array, Pointer)
    return Record(tensor.for_the_emulator(), ((0, array),), tensor)


def _laid_out(name: str, members: Members, buffers: dict[int, Buffer]) -> tuple[Record, int]:
    """The members' bytes and pointers, and the alignment of the whole."""
    raw, links, widest = b"", list[tuple[int, Pointer]](), 1
    for number, each in enumerate(members.values):
        if isinstance(each, Members) and not each.is_table:
            part, alignment = _laid_out(f"{name}[{number}]", each, buffers)
        elif isinstance(value := as_argument(f"{name}[{number}]", each, buffers), np.generic):
            part, alignment = Record(value.tobytes(), ()), value.dtype.alignment
        else:
            part, alignment = Record(bytes(8), ((0, value),) if isinstance(value, Pointer) else ()), 8
        raw += bytes(-len(raw) % alignment)
        links += [(len(raw) + offset, pointer) for offset, pointer in part.pointers]
        raw, widest = raw + part.raw, max(widest, alignment)
    return Record(raw + bytes(-len(raw) % widest), tuple(links)), widest


def members_before(value: Any) -> Any:
    """For a table or a struct, a list of copies of its members, with None for each output."""
    if isinstance(value, Members):
        return members_before(value.values[0]) if value.tensor else list(map(members_before, value.values))
    whole = value.array if isinstance(value, View) else value
    return None if whole is None or isinstance(whole, Unwritten) else whole.copy()


def members_after(value: Any, buffers: dict[int, Buffer], after: Mapping[str, Array]) -> Any:
    """For a table or a struct, a list with what each of its arrays holds after a launch."""
    if isinstance(value, Members):
        found = [members_after(each, buffers, after) for each in value.values]
        return found[0] if value.tensor else found
    buffer = buffers.get(id(value.array if isinstance(value, View) else value))
    return after[buffer.name] if buffer else None


def as_buffer(name: str, value: Any, may_share: bool = False) -> Buffer:
    if isinstance(value, Unwritten):
        return Buffer(name, value.shape, value.dtype)
    untyped = isinstance(value, list | tuple | range | int | float | complex)
    try:
        array = np.array(value, order="C", ndmin=1, copy=None if may_share else True)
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
