"""Streams. Work is done as soon as it is queued, which is one of the orders that a card may choose.

Vector clocks say which other orders it could have chosen, so a race between streams shows whichever way it fell, and so
does a result that the host reads before it has waited.
"""

import mmap
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from workbench.backends.context import Error, Footprint
from workbench.core.job import Array
from workbench.programs.session.calls import Failure
from workbench.programs.session.memory import Allocation, Kind
from workbench.programs.sites import Site
from workbench.system.limits import limits

if TYPE_CHECKING:
    from workbench.programs.session.graphs import Capture
    from workbench.programs.session.session import Session

Clock = dict[int, int]
"""For each stream by its number, how much of its work is known to have ended."""

_FIRST_HANDLE, _PER_THREAD, _NON_BLOCKING = 0x1000, 2, 1
_MOST_ACCESSES, _LEAST_HOST_US = 128, 2000
_VERBS = {"reads": "reads", "writes": "writes", "updates": "atomically updates"}


@dataclass(eq=False)
class Stream:
    number: int
    waits_for_default: bool = True
    clock: Clock = field(default_factory=dict)
    end_us: float = 0.0
    capture: "Capture | None" = None

    @property
    def name(self) -> str:
        return f"stream {self.number}" if self.number else "the default stream"


@dataclass(eq=False)
class _Access:
    stream: Stream
    tick: int
    footprint: Footprint
    site: Site


def merge(clock: Clock, other: Clock) -> None:
    for number, tick in other.items():
        clock[number] = max(clock.get(number, 0), tick)


class Streams:
    def __init__(self, session: "Session") -> None:
        self._session, self.default = session, Stream(0)
        self._all, self._handles = [self.default], {0: self.default, 1: self.default}
        self._known: Clock = {}
        """What the host has waited for."""
        self.host_us = 0.0
        self._bus_free_us = {True: 0.0, False: 0.0}
        """When the last copy to the host ends, and the last from it. Copies in one direction take turns."""
        self._accesses = defaultdict[str, list[_Access]](list)
        self._results: list[tuple[Allocation, _Access]] = []
        self._spared_pages: set[int] = set()
        self._printed, self._printed_by = "", Site()

    @property
    def are_several(self) -> bool:
        return len(self._all) > 1

    def pass_host_time(self, us: float) -> None:
        """Host code ran between two calls. A short gap is mostly our own doing, and would only blur events' times."""
        self.host_us += us * (us > _LEAST_HOST_US)

    def create(self, flags: int) -> int:
        self._all.append(stream := Stream(len(self._all), not flags & _NON_BLOCKING))
        self._handles[handle := _FIRST_HANDLE + stream.number] = stream
        return handle

    def destroy(self, handle: int) -> None:
        if self.find(handle) is self.default:
            raise Failure(Error.InvalidResourceHandle)
        del self._handles[handle]

    def find(self, handle: int | None) -> Stream:
        if handle == _PER_THREAD and handle not in self._handles:
            self._handles[handle] = self._handles[self.create(0)]
        if (stream := self._handles.get(handle or 0)) is None:
            said = f"{self._session.site.call} is given a stream that was never created, or has been destroyed."
            raise Failure(Error.InvalidResourceHandle, said)
        return stream

    def submit(self, handle: int | None, perform: Callable[[Stream], None]) -> None:
        """Do some work now, or keep it for the graph that the stream is capturing. With no stream the host waits."""
        stream = self.find(handle)
        if stream.capture:
            stream.capture.add(self._session.site, perform)
            return
        if handle is None:
            self._session.graphs.forbid_while_capturing(self._all)
        perform(stream)
        if handle is None:
            self.wait_for(stream)

    def enqueue(
        self,
        stream: Stream,
        us: float,
        footprints: Sequence[Footprint] = (),
        is_awaited: bool = False,
        to_host: bool | None = None,
    ) -> None:
        """Put a piece of work at a stream's end, and check what it touches against all that may run beside it.

        `to_host` is the direction of a copy that crosses the bus.
        """
        merge(stream.clock, self._known)
        for other in self._ordered_with(stream):
            merge(stream.clock, other.clock)
            stream.end_us = max(stream.end_us, other.end_us)
        stream.end_us = max(stream.end_us, self.host_us) + us
        if to_host is not None:
            stream.end_us = self._bus_free_us[to_host] = max(stream.end_us, self._bus_free_us[to_host] + us)
        stream.clock[stream.number] = tick = stream.clock.get(stream.number, 0) + 1
        for footprint in footprints:
            access, allocation = (
                _Access(stream, tick, footprint, self._session.site),
                self._session.memory.by_key.get(footprint.buffer),
            )
            if allocation and footprint.is_exact and self.are_several:
                self._check_race(allocation, access)
            if allocation and footprint.verb != "reads" and not is_awaited and self._can_be_guarded(allocation):
                self._results = [*self._results[-_MOST_ACCESSES:], (allocation, access)]

    def synchronize(self, handle: int) -> None:
        stream = self.find(handle)
        self._session.graphs.forbid_while_capturing([stream])
        self.enqueue(stream, 0)
        self.wait_for(stream)

    def synchronize_device(self) -> None:
        self._session.graphs.forbid_while_capturing(self._all)
        for each in self._all:
            merge(self._known, each.clock)
        self.wait_until({}, max(each.end_us for each in self._all))

    def wait_for(self, stream: Stream) -> None:
        self.wait_until(stream.clock, stream.end_us)

    def wait_until(self, clock: Clock, us: float) -> None:
        """The host waits. Only now does it see what kernels printed, and whether one faulted."""
        merge(self._known, clock)
        self.host_us = max(self.host_us, us)
        self._results = [each for each in self._results if not self._has_ended(each[1], self._known)]
        self._spared_pages.clear()
        if self._printed:
            self._session.client.print(self._printed)
            self._printed = ""
        self._session.raise_fault()

    def is_known(self, clock: Clock) -> bool:
        """Whether the host has waited for all of this work."""
        return all(self._known.get(number, 0) >= tick for number, tick in clock.items())

    def call_back(self, handle: int, function: int, arguments: Sequence[int]) -> None:
        def perform(stream: Stream) -> None:
            self.enqueue(stream, 0)
            self._session.client.call_back(function, arguments)
            # What it tells the host, in ways that we cannot see, may be all that the host waits for.
            self._results = [each for each in self._results if not self._has_ended(each[1], stream.clock)]

        self.submit(handle, perform)

    def buffer_output(self, text: str) -> None:
        if text:
            self._printed, self._printed_by = (self._printed + text)[: limits.printf_bytes], self._session.site

    def report_lost_output(self) -> None:
        if self._printed:
            said = "What this launch prints is lost, because the program ends without waiting for it."
            self._session.report("race", f"{said} Call cudaDeviceSynchronize().", self._printed_by, "warning")

    def forget(self, key: str) -> None:
        self._accesses.pop(key, None)
        self._results = [each for each in self._results if each[0].key != key]

    def guarded_pages(self) -> Iterator[tuple[int, int]]:
        """The starts and lengths of the pages that hold results for which the host has not waited."""
        for allocation, access in self._results:
            intervals, page = allocation.address + access.footprint.intervals, mmap.PAGESIZE
            start, end = int(intervals[0, 0]) // page * page, -(-int(intervals[-1, 1]) // page) * page
            for spared in [*sorted(each for each in self._spared_pages if start <= each < end), end]:
                yield from [(start, spared - start)] * (spared > start)
                start = spared + page

    def touched(self, address: int, site: Site) -> bool:
        """The host touched an address and faulted. Say whether that was one of the guarded pages, now unguarded."""
        if not any(0 <= address - start < length for start, length in self.guarded_pages()):
            return False
        for allocation, access in self._results:
            if _first_shared(access.footprint.intervals, np.array([[0, 1]]) + address - allocation.address) is not None:
                call = "cudaStreamSynchronize" if access.stream.number else "cudaDeviceSynchronize"
                said = (
                    f"The host touches {allocation.name} while {access.site.call}, "
                    f"from {access.site.seen_from(site.file)}, may still be writing it."
                )
                self._session.report("race", f"{said} Wait first, with {call}.", site)
                self._results = [each for each in self._results if each[0] is not allocation]
                return True
        self._spared_pages.add(address // mmap.PAGESIZE * mmap.PAGESIZE)
        return True

    def _can_be_guarded(self, allocation: Allocation) -> bool:
        return allocation.kind in (Kind.MANAGED, Kind.PINNED) and not self._session.memory.is_all_managed

    def _ordered_with(self, stream: Stream) -> list[Stream]:
        if stream is self.default:
            return [each for each in self._all if each.waits_for_default]
        return [self.default] * stream.waits_for_default

    @staticmethod
    def _has_ended(access: _Access, clock: Clock) -> bool:
        return clock.get(access.stream.number, 0) >= access.tick

    def _check_race(self, allocation: Allocation, access: _Access) -> None:
        earlier = [each for each in self._accesses[allocation.key] if not self._has_ended(each, self._known)]
        self._accesses[allocation.key] = [*earlier[-_MOST_ACCESSES:], access]
        for other in earlier:
            verbs = access.footprint.verb, other.footprint.verb
            if self._has_ended(other, access.stream.clock) or (verbs[0] == verbs[1] != "writes"):
                continue
            if (byte := _first_shared(other.footprint.intervals, access.footprint.intervals)) is not None:
                place = (
                    f"{allocation.name}[{byte // allocation.itemsize}]"
                    if allocation.itemsize
                    else f"byte {byte:,} of {allocation.name}"
                )
                self._session.report(
                    "race",
                    f"{access.site.call} {_VERBS[verbs[0]]} {place} on {access.stream.name}, "
                    f"and {other.site.call}, from "
                    f"{other.site.seen_from(access.site.file)}, {_VERBS[verbs[1]]} it on {other.stream.name}, "
                    "in either order. "
                    "Use one stream, or an event and cudaStreamWaitEvent (in PyCUDA, wait_for_event).",
                )
                return


def _first_shared(first: Array, second: Array) -> int | None:
    """The first byte that lies in both of two sorted lists of intervals."""
    following = np.searchsorted(first[:, 1], second[:, 0], side="right").clip(max=len(first) - 1)
    starts = np.maximum(first[following, 0], second[:, 0])
    shared = starts[starts < np.minimum(first[following, 1], second[:, 1])]
    return int(shared[0]) if len(shared) else None
