"""Tensor maps as arguments. Each device makes its own kind, once it knows where the array lies."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.core.job import Array
from workbench.core.tensor_map import SPANS, TensorMap
from workbench.ops.values import Members, Unwritten, whole_numbers

# The copy engine only moves bits, so any type of the right width serves.
_DATA_TYPES = {1: 0, 2: 1, 4: 2, 8: 4}


@dataclass(frozen=True)
class NamedMap:
    """A map of one of an operation's arrays, whose shape is known only once its sizes are."""

    name: str
    box: tuple[int, ...]
    swizzle: int


def tensor_map(array: Array | Unwritten | str, box: int | Sequence[int], swizzle: int = 0) -> Members | NamedMap:
    """A CUtensorMap of a whole array. `box` has NumPy's order of axes, and `swizzle` is in bytes."""
    if isinstance(array, str):
        return NamedMap(array, whole_numbers("box", box), swizzle)
    if not isinstance(array, np.ndarray | Unwritten):
        raise ValueError(
            f"tensor_map takes a NumPy array, wb.empty(...) or an array's name, not {type(array).__name__}."
        )
    return mapped(array, array.shape, array.dtype.itemsize, whole_numbers("box", box), swizzle)


def mapped(
    array: Any, shape: Sequence[int], element_bytes: int, box: Sequence[int], swizzle: int, pitch: int = 0
) -> Members:
    """The same, where `array` may be the name of an operation's, and rows may lie `pitch` elements apart."""
    if len(box) != len(shape):
        raise ValueError(f"box needs a size for each of the array's {len(shape)} axes, not {tuple(box)}.")
    if swizzle not in SPANS:
        raise ValueError(f"swizzle must be one of {SPANS} bytes, not {swizzle!r}.")
    if element_bytes not in _DATA_TYPES:
        raise ValueError(f"The copy engine moves elements of 1, 2, 4 or 8 bytes, not {element_bytes}.")
    sizes = tuple(reversed(shape))
    pitches = tuple(element_bytes * (pitch or sizes[0]) * math.prod(sizes[1:axis]) for axis in range(1, len(sizes)))
    tensor = TensorMap(
        0, _DATA_TYPES[element_bytes], SPANS.index(swizzle), sizes, pitches, tuple(reversed(box)), (1,) * len(box)
    )
    if problem := next(tensor.mistakes(), None) or next(tensor.misalignments(), None):
        raise ValueError(problem)
    if feature := tensor.beyond_the_emulator():
        raise ValueError(f"tensor_map makes no map with {feature}.")
    return Members((array,), is_table=False, tensor=tensor)
