"""Which bits of a value are undefined, and what an instruction or a store makes of them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from workbench.backends.emulator.execution.decoding import Decoding, Step
from workbench.backends.emulator.execution.group import Group
from workbench.backends.emulator.memory.access import Access
from workbench.backends.emulator.memory.regions import Region
from workbench.backends.emulator.ptx.syntax import Name
from workbench.backends.emulator.ptx.values import BOOL, UNSIGNED, as_bits, spread
from workbench.core.job import Array

ALL_BITS, _NO_BITS = ~np.uint64(0), np.uint64(0)
_COPIES = {"mov", "cvt", "cvta", "selp", "and", "or", "shl", "shr", "shf", "prmt", "bfi", "bfe", "__mark"}
_CARRYING = {"add", "sub", "mul", "mad"}


@dataclass(frozen=True)
class Shadow:
    """For each lane, a value's undefined bits, and a number that says where they came from."""

    bits: Array
    origins: Array


def merged(shadows: Iterable[Shadow]) -> Shadow:
    """Each lane keeps the highest of its origins, so that their order makes no difference."""
    total, *others = shadows
    for each in others:
        origins = np.maximum(total.origins * (total.bits > 0), each.origins * (each.bits > 0))
        total = Shadow(total.bits | each.bits, origins)
    return total


def is_copy(op: Decoding) -> bool:
    """Whether it may be the compiler's way to move a value, or to pack it with others."""
    return op.name in _COPIES and (op.name != "cvt" or not _is_float(op) or _is_pair(op))


def _is_float(op: Decoding) -> bool:
    return bool(re.search(r"\.[bt]?f\d", op.instruction.spelling))


def _is_pair(op: Decoding) -> bool:
    return "16x2" in op.instruction.spelling


def results_of(
    op: Decoding, step: Step, group: Group, shadows: dict[str, Shadow], is_struct: Array
) -> dict[str, Shadow]:
    """The shadows of what a step is about to write.

    The step is tried with the undefined bits clear, and with them set. That is exact for a selection, a mask or a
    shift, and it shows when a product is with zero. Other arithmetic spoils its whole result.
    """
    given = merged(shadows.values())
    if op.name in ("mma", "wmma"):
        # Lanes share their rows, so that only a whole fragment with no value is sure to matter.
        is_unset = any(each.bits.all() for each in shadows.values())
        return dict.fromkeys(op.writes if is_unset else (), Shadow(np.full(len(given.bits), ALL_BITS), given.origins))
    spoiled = np.where(given.bits > 0, ALL_BITS, _NO_BITS)
    if _is_pair(op) and op.name != "cvt":
        halves = (np.where(given.bits & half, half, _NO_BITS) for half in np.array([0xFFFF, 0xFFFF0000], np.uint64))
        return dict.fromkeys(op.writes, Shadow(next(halves) | next(halves), given.origins))
    is_exact = is_copy(op) or op.name in ("xor", "not", "lop3")
    if not (is_exact or (not _is_float(op) and (op.name in _CARRYING or op.name == "setp"))):
        return dict.fromkeys(op.writes, Shadow(spoiled, given.origins))
    clear, full = (_tried(op, step, group, shadows, is_set) for is_set in (False, True))
    results = {}
    for name in op.writes:
        bits = spread((as_bits(clear[name]) ^ as_bits(full[name])).astype(np.uint64), len(group.lanes))
        if op.name == "setp":
            bits = np.where(is_struct, bits, spoiled)  # one member may be compared within its neighbours' word
        elif op.name == "selp" and isinstance(choice := op.operands[3], Name) and choice.text in shadows:
            bits = np.where(shadows[choice.text].bits > 0, ALL_BITS, bits)
        elif not is_exact:
            bits = bits | -bits
        results[name] = Shadow(bits, given.origins)
    return results


def _tried(op: Decoding, step: Step, group: Group, shadows: dict[str, Shadow], is_set: bool) -> Group:
    trial = Group(group.batch, group.frame, group.lanes)
    trial.update({name: group[name] for name in op.reads})
    for name, shadow in shadows.items():
        value = as_bits(group[name])
        bits = shadow.bits > 0 if value.dtype is BOOL else shadow.bits.astype(value.dtype)
        trial[name] = value | bits if is_set else value & ~bits
    step(trial)
    return trial


class ShadowBytes:
    """The undefined bits of a region of shared or local memory. An origin is kept for each word."""

    def __init__(self, region: Region) -> None:
        self._bits = np.zeros(len(region.data), np.uint8)
        self._origins = np.zeros(len(region.data) // 4, np.int64)

    def clear(self, access: Access) -> None:
        for bits, cells, _ in self._elements(access, max(1, access.site.width // 8)):
            bits[cells] = 0

    def store(self, access: Access, shadows: Sequence[Shadow | None]) -> None:
        for (bits, cells, words), shadow in zip(self._elements(access, len(shadows)), shadows, strict=True):
            bits[cells] = shadow.bits.astype(bits.dtype) if shadow else 0
            for word in range(-(-bits.itemsize // 4) if shadow else 0):
                assert shadow
                self._origins[words[shadow.bits > 0] + word] = shadow.origins[shadow.bits > 0]

    def load(self, access: Access, count: int) -> list[Shadow]:
        elements = self._elements(access, count)
        return [Shadow(bits[cells].astype(np.uint64), self._origins[words]) for bits, cells, words in elements]

    def _elements(self, access: Access, count: int) -> Iterator[tuple[Array, Array, Array]]:
        """For each element of the access: the bits as such elements, the lanes' places there, and their words."""
        size = access.site.width // count
        cells = spread(access.indices(size), len(access.pointers.lanes)) + access.start // size
        for position in range(count):
            yield self._bits.view(UNSIGNED[size]), cells + position, (cells + position) * size // 4
