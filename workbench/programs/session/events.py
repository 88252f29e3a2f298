"""Events: points in a stream that others can wait for, and that have a time."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from workbench.backends.context import Error
from workbench.core.time_model import card_name
from workbench.programs.session.calls import Failure
from workbench.programs.session.streams import Clock, merge
from workbench.system.cards import find_profile

if TYPE_CHECKING:
    from workbench.programs.session.graphs import Capture
    from workbench.programs.session.session import Session

_FIRST_HANDLE, _DISABLE_TIMING = 0x100000, 2
_TIMES = {
    "cpu": "Event times are estimates for {}, not measurements. A host's clock times the emulator.",
    "gpu": "Event times add up kernels that were measured one at a time, and copies that are estimated.",
}


@dataclass
class _Event:
    is_timed: bool
    clock: Clock | None = None
    us: float = 0.0
    capture: "Capture | None" = None


class Events:
    def __init__(self, session: "Session") -> None:
        self._session, self._events, self._made = session, dict[int, _Event](), 0

    @property
    def are_used(self) -> bool:
        return bool(self._made)

    def create(self, flags: int) -> int:
        self._made += 1
        self._events[handle := _FIRST_HANDLE + self._made] = _Event(not flags & _DISABLE_TIMING)
        return handle

    def destroy(self, handle: int) -> None:
        self._find(handle)
        del self._events[handle]

    def record(self, handle: int, on: int) -> None:
        event, stream = self._find(handle), self._session.streams.find(on)
        event.capture = stream.capture
        if not stream.capture:
            self._session.streams.enqueue(stream, 1.0)
            event.clock, event.us = dict(stream.clock), stream.end_us

    def make_wait(self, on: int, handle: int) -> None:
        event, stream = self._find(handle), self._session.streams.find(on)
        if event.capture and event.capture.streams:
            event.capture.join(stream)
        elif event.clock:
            merge(stream.clock, event.clock)
            stream.end_us = max(stream.end_us, event.us)

    def synchronize(self, handle: int) -> None:
        event = self._find(handle)
        self._session.streams.wait_until(event.clock or {}, event.us)

    def elapsed_ms(self, first: int, second: int) -> float:
        session, start, end = self._session, self._find(first), self._find(second)
        if not (start.is_timed and end.is_timed):
            raise Failure(Error.InvalidResourceHandle)
        if start.clock is None or end.clock is None:
            raise Failure(
                Error.InvalidResourceHandle, f"{session.site.call} is given an event that was never recorded."
            )
        if not session.streams.is_known(end.clock):
            said = "The host has not waited for the second event, so a card may answer that it is not ready."
            session.report("race", f"{said} Call cudaEventSynchronize first.", severity="warning")
        session.notes[_TIMES[session.workspace.device].format(card_name(find_profile()))] = None
        return (end.us - start.us) / 1000

    def _find(self, handle: int) -> _Event:
        if handle not in self._events:
            said = f"{self._session.site.call} is given an event that was never created, or has been destroyed."
            raise Failure(Error.InvalidResourceHandle, said)
        return self._events[handle]
