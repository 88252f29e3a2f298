"""What one thread did, as users hold it."""

import functools
from collections.abc import Sequence
from typing import Any, overload

import numpy as np

from workbench.core.c_types import CType
from workbench.core.card import WARP
from workbench.core.job import Array
from workbench.core.recording import Allocation, Bits, Declared, Record, Recording, owner_of

_MOST_LISTED = 40


class Step:
    """One line, and the thread's state after it ran."""

    def __init__(self, record: Record, memory: Sequence[Allocation], lane: int) -> None:
        self._record, self._memory, self._lane = record, memory, lane
        self.line, self.function, self.rounds = record.line, record.function, dict(record.rounds)
        self.header = record.header or None
        # Of two with one name, the inner comes later.
        self._by_name = {each.name: (each, bits) for each, bits in zip(record.declared, record.values, strict=True)}

    @functools.cached_property
    def variables(self) -> dict[str, Any]:
        found = ((name, self._value(*each, self._lane)) for name, each in self._by_name.items())
        return {name: value for name, value in found if value is not None}

    def lanes(self, name: str) -> list[Any]:
        """A variable in each lane of the thread's warp. None where it is not set, or is too large to have been kept."""
        if name not in self._by_name:
            raise ValueError(f"Line {self.line} has no variable {name!r}. It has {', '.join(self._by_name) or 'none'}.")
        return [self._value(*self._by_name[name], lane) for lane in range(WARP)]

    @property
    def shared(self) -> dict[str, Array]:
        """The block's shared variables, as they were at the last barrier. What nothing had written is masked."""
        own = [each for each in self._memory if each.space == "shared"]
        held = zip(own, self._record.shared[1], strict=True) if self._record.shared else ()
        return {each.name: _masked(each.type, raw) for each, raw in held}

    @property
    def accesses(self) -> list[str]:
        """What the line read and wrote in memory, in words."""
        said = []
        for verb, address, raw in self._record.touches:
            if owner := owner_of(address, self._memory):
                numbers = owner.type.numbers(raw).tolist() if len(raw) % owner.type.itemsize == 0 else [raw.hex()]
                relation = ", which held" if verb == "updates" else " ="
                said.append(
                    f"{verb} {owner.element(address)}{relation} {shown(numbers if numbers[1:] else numbers[0])}"
                )
        return said

    def _value(self, declared: Declared, bits: Bits | None, lane: int) -> Any:
        if bits is None or (bits.lanes == 1 and lane != self._lane) or not any((own := bits.of_lane(lane))[1]):
            return None
        return declared.type.value(*own, self._pointer)

    def _pointer(self, address: int) -> str:
        owner = owner_of(address, self._memory)
        return f"&{owner.element(address)}" if owner else hex(address) if address else "nullptr"

    def __repr__(self) -> str:
        return f"line {self.line}: " + ", ".join(f"{name} = {shown(value)}" for name, value in self.variables.items())


class Steps(Sequence[Step]):
    """A thread's steps. Of a long thread it holds some, from `start` on."""

    def __init__(self, recording: Recording, lane: int) -> None:
        self._recording, self._lane = recording, lane
        self.start, self.complete, self.notes = recording.first, recording.reaches_end, recording.notes

    def __len__(self) -> int:
        return len(self._recording.records)

    @overload
    def __getitem__(self, position: int) -> Step: ...
    @overload
    def __getitem__(self, position: slice) -> list[Step]: ...
    def __getitem__(self, position: int | slice) -> Step | list[Step]:
        if isinstance(position, slice):
            return [self[at] for at in range(len(self))[position]]
        return Step(self._recording.records[position], self._recording.memory, self._lane)

    def __repr__(self) -> str:
        """Each line with what it changed."""
        lines, before = [], dict[str, str]()
        for step in self[:_MOST_LISTED]:
            now = {name: shown(value) for name, value in step.variables.items()}
            changes = ", ".join(f"{name} = {value}" for name, value in now.items() if before.get(name) != value)
            text = self._recording.texts[step.header or ""].split("\n")[step.line - 1].strip()
            lines.append(f"{step.line:>3} │ {text[:60]:<60} {changes}".rstrip())
            before |= now
        lines += [f"… and {len(self) - _MOST_LISTED:,} more"] * (len(self) > _MOST_LISTED)
        return "\n".join([*lines, *self.notes])


def _masked(of: CType, raw: bytes) -> Array:
    marks = np.frombuffer(raw, np.uint8)[len(raw) // 2 :][: of.size : of.itemsize]
    return np.ma.masked_array(of.numbers(raw[: of.size]), marks != 0).reshape(of.shape)


def shown(value: Any, most: int = 16, digits: int = 7) -> str:
    """A variable's value as C would write it."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name}: {shown(each, most, digits)}" for name, each in value.items()) + "}"
    if isinstance(value, list):
        return (
            "[" + ", ".join([*(shown(each, most, digits) for each in value[:most]), *["…"] * (len(value) > most)]) + "]"
        )
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.{digits}g}" if isinstance(value, float) else "?" if value is None else str(value)
