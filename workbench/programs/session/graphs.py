"""Graphs, made by capture. A graph's work is done in the order in which it was captured."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from workbench.backends.context import Error
from workbench.programs.session.calls import Failure
from workbench.programs.session.streams import Stream
from workbench.programs.sites import Site

if TYPE_CHECKING:
    from workbench.programs.session.session import Session

Node = tuple[Site, Callable[[Stream], None]]

_FIRST_HANDLE = 0x10000000


@dataclass(eq=False)
class Capture:
    streams: list[Stream] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)
    is_spoiled: bool = False

    def add(self, site: Site, perform: Callable[[Stream], None]) -> None:
        if self.is_spoiled:
            raise Failure(Error.StreamCaptureInvalidated)
        self.nodes.append((site, perform))

    def join(self, stream: Stream) -> None:
        stream.capture = self
        self.streams.append(stream)


class Graphs:
    def __init__(self, session: "Session") -> None:
        self._session, self._graphs, self._made = session, dict[int, list[Node]](), 0

    def begin_capture(self, handle: int) -> None:
        stream = self._session.streams.find(handle)
        if not stream.number:
            raise Failure(Error.StreamCaptureUnsupported, "The default stream cannot be captured. Create one for it.")
        if stream.capture:
            raise Failure(Error.IllegalState)
        Capture().join(stream)

    def end_capture(self, handle: int) -> int:
        if not (capture := self._session.streams.find(handle).capture):
            raise Failure(Error.IllegalState)
        while capture.streams:
            capture.streams.pop().capture = None
        if capture.is_spoiled:
            raise Failure(Error.StreamCaptureInvalidated)
        return self.create(capture.nodes)

    def is_capturing(self, handle: int) -> int:
        capture = self._session.streams.find(handle).capture
        return 1 + capture.is_spoiled if capture else 0

    def forbid_while_capturing(self, streams: Iterable[Stream]) -> None:
        for capture in filter(None, (each.capture for each in streams)):
            capture.is_spoiled = True
            said = f"{self._session.site.call} waits for a stream that is being captured, whose work has not begun."
            raise Failure(Error.StreamCaptureUnsupported, f"{said} Move it after cudaStreamEndCapture.")

    def create(self, nodes: Iterable[Node] = ()) -> int:
        self._made += 1
        self._graphs[handle := _FIRST_HANDLE + self._made] = list(nodes)
        return handle

    def count_nodes(self, handle: int) -> int:
        return len(self._find(handle))

    def instantiate(self, handle: int) -> int:
        return self.create(self._find(handle))

    def launch(self, handle: int, on: int) -> None:
        session, nodes = self._session, self._find(handle)

        def perform(stream: Stream) -> None:
            for site, node in nodes:
                session.site = site
                node(stream)

        session.streams.submit(on, perform)

    def destroy(self, handle: int) -> None:
        self._find(handle)
        del self._graphs[handle]

    def _find(self, handle: int) -> list[Node]:
        if handle not in self._graphs:
            raise Failure(Error.InvalidValue)
        return self._graphs[handle]
