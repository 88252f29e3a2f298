"""A launch with copies of the memory that it can reach, as a Job: to replay it on the emulator, or to edit it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from workbench.backends.context import Span
from workbench.compiler.arguments import element_dtype
from workbench.core.job import Argument, Array, Buffer, Job, Launch, Links, Pointer, Record
from workbench.programs.session.memory import Allocation, Kind
from workbench.programs.session.modules import Function

if TYPE_CHECKING:
    from workbench.programs.session.session import Session

_BYTES = np.dtype(np.uint8)


class Snapshot:
    def __init__(self, session: "Session", function: Function, launch: Launch, most_bytes: int) -> None:
        """Past `most_bytes` the buffers hold zeros, and it is no longer whole."""
        self._session, self._room, self.is_whole = session, most_bytes, True
        self._buffers: dict[str, Buffer] = {}
        self._pending: list[tuple[Allocation, np.dtype[Any], bool]] = []
        arguments = [self._argument(*pair) for pair in zip(function.kernel.parameters, launch.args, strict=True)]
        symbols = [
            self._buffer(each, element_dtype(pointer := function.kernel.symbols[name].pointer), pointer.kind in "PV")
            for name, each in function.loaded.symbols.items()
        ]
        while self._pending:
            allocation, dtype, may_point = self._pending.pop(0)
            if allocation.key not in self._buffers:
                self._buffers[allocation.key] = self._buffer(allocation, dtype, may_point)
        named = (replace(each, name=name) for each, name in zip(symbols, function.loaded.symbols, strict=True))
        # A buffer comes after those that it points at.
        self.job = Job(tuple(reversed(self._buffers.values())), (replace(launch, args=tuple(arguments)),), tuple(named))

    def _argument(self, parameter: Any, value: Argument) -> Argument:
        if isinstance(value, Pointer):
            self._pending.append(
                (self._session.memory.by_key[value.buffer], element_dtype(parameter), parameter.kind in "PV")
            )
        elif isinstance(value, np.void) and (links := self._links(np.frombuffer(value.tobytes(), np.uint8))):
            return Record(value.tobytes(), links)
        elif parameter.is_pointer and not value:
            return None
        return value

    def _buffer(self, allocation: Allocation, dtype: np.dtype[Any], may_point: bool) -> Buffer:
        count = 0 if allocation.freed_at else allocation.nbytes // dtype.itemsize
        self._room -= count * dtype.itemsize
        if self._room < 0 or self._session.fault or not count:
            self.is_whole &= not count
            return Buffer(allocation.key, (0,), dtype, np.zeros(0, dtype), spare_elements=count)
        span, context = Span(allocation.address, count * dtype.itemsize), self._session.context
        raw = context.read(span)
        links = self._links(raw) if may_point else ()
        return Buffer(
            allocation.key, (count,), dtype, raw.view(dtype), pointers=links, unwritten=context.unwritten(span)
        )

    def _links(self, raw: Array) -> Links:
        return tuple(self._pointers_in(raw[: len(raw) // 8 * 8].view(np.uint64)))

    def _pointers_in(self, words: Array) -> Iterator[tuple[int, Pointer]]:
        """The words that hold an address within an allocation."""
        memory = self._session.memory
        live = memory.live()
        low, high = (
            min((each.address for each in live), default=0),
            max((each.address + each.nbytes for each in live), default=0),
        )
        for at in np.flatnonzero((words >= low) & (words < high)).tolist():
            if (found := memory.locate(int(words[at]))) and found.kind is not Kind.SYMBOL:
                self._pending.append((found, _BYTES, True))
                yield 8 * at, Pointer(found.key, found.offset_of(int(words[at])))
