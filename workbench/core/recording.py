"""What the emulator recorded of one thread, line by line."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from workbench.core.c_types import CType
from workbench.core.finding import Finding


class Bits(NamedTuple):
    """A variable in each lane of the warp, or where it is large, in the recorded thread alone."""

    raw: bytes
    known: bytes
    """A mark for each byte, or for each lane."""
    lanes: int = 32

    def of_lane(self, lane: int) -> tuple[bytes, bytes]:
        size, marks, lane = len(self.raw) // self.lanes, len(self.known) // self.lanes, lane % self.lanes
        return self.raw[lane * size : (lane + 1) * size], self.known[lane * marks : (lane + 1) * marks] * (
            size // marks
        )


class Declared(NamedTuple):
    name: str
    type: CType


class Touch(NamedTuple):
    """An access of the thread's to global, shared or constant memory."""

    verb: str
    address: int
    raw: bytes
    """What it read or wrote. For an atomic, what was there before."""


class Record(NamedTuple):
    line: int
    header: str
    """Empty in the source itself."""
    function: str
    declared: tuple[Declared, ...]
    values: tuple[Bits | None, ...]
    active: int
    """A bit for each lane that ran the line together with the thread."""
    rounds: tuple[tuple[int, int], ...]
    """The line and the round of each loop that it is in, the outermost first."""
    touches: tuple[Touch, ...]
    barriers: int
    """How many the thread has passed."""
    shared: tuple[int, tuple[bytes, ...]] | None
    """The line of the last of those, and each shared variable then: its bytes, followed by marks on the unwritten."""


@dataclass(frozen=True)
class Allocation:
    name: str
    space: str
    base: int
    type: CType
    """An array of the numbers that it holds."""
    element_bytes: int
    shape: tuple[int, ...]
    buffer: str = ""
    """What the job calls it."""

    def distance(self, address: int) -> int:
        """How many bytes outside it an address lies."""
        return max(0, self.base - address, address - self.base - self.type.size + 1)

    def element(self, address: int) -> str:
        index, rest = divmod(address - self.base, self.element_bytes)
        parts = np.unravel_index(index, self.shape) if 0 <= index < math.prod(self.shape) and self.shape else [index]
        subscripts = "][" if self.space == "shared" else ", "
        name = f"{self.name}[{subscripts.join(map(str, parts))}]" if self.shape or index else self.name
        return f"{name} + {rest} bytes" if rest else name


def owner_of(address: int, memory: Sequence[Allocation]) -> Allocation | None:
    """The nearest allocation. A pointer may well be a little outside its own, and some lie side by side."""
    near = (each for each in memory if each.distance(address) < 1 << 20)
    return min(near, key=lambda each: each.distance(address), default=None)


@dataclass(frozen=True)
class Goal:
    """A step to look for: the first, from `start` on, of which all that is given holds."""

    start: int = 0
    line: int | None = None
    header: str = ""
    rounds: tuple[tuple[int, int], ...] = ()
    nan_in: str | None = None
    """A variable's name, or empty for any, and for what the line reads and writes."""
    touching: tuple[str, int] | None = None
    """A buffer, and an element's flat index."""
    barriers: int = 0
    """The fewest that the thread has passed."""
    is_end: bool = False

    def is_met(self, number: int, record: Record, lane: int, memory: Sequence[Allocation]) -> bool:
        if self.is_end or number < self.start or (self.line and (self.line, self.header) != record[:2]):
            return False
        if record.rounds[: len(self.rounds)] != self.rounds or record.barriers < self.barriers:
            return False
        if self.touching:
            name, index = self.touching
            starts = [each.base + index * each.element_bytes for each in memory if each.buffer == name]
            return any(0 <= start - each.address < len(each.raw) for each in record.touches for start in starts)
        if self.nan_in == "":
            moved = ((e.type, raw) for _, address, raw in record.touches if (e := owner_of(address, memory)))
            if any(len(raw) % own.itemsize == 0 and np.isnan(own.numbers(raw)).any() for own, raw in moved):
                return True
        pairs = zip(record.declared, record.values, strict=True)
        return self.nan_in is None or any(
            bits and self.nan_in in ("", each.name) and _holds_nan(each.type, bits, lane) for each, bits in pairs
        )


@functools.lru_cache(256)
def _holds_nan(of: CType, bits: Bits, lane: int) -> bool:
    return _is_nan(of.value(*bits.of_lane(lane), int))


def _is_nan(value: Any) -> bool:
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else None
    return bool(value != value) if parts is None else any(map(_is_nan, parts))


@dataclass(frozen=True)
class ThreadToRecord:
    launch: int
    block: int
    thread: int
    goal: Goal
    before: int
    most: int
    """How many steps to keep before the goal's, and in all."""
    seconds: float
    enters_headers: bool


@dataclass(frozen=True)
class Recording:
    records: list[Record]
    first: int
    """The number of the first record among all the thread's steps."""
    reaches_end: bool
    is_full: bool
    """It stops short of the end for want of room, not of time."""
    found: int | None
    """The number of the step that met the goal."""
    memory: list[Allocation]
    fault: Finding | None
    """That ended the thread's block."""
    notes: list[str]
    texts: dict[str, str]
    """Of the files that were stepped through, by `Record.header`."""
