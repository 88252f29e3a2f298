"""The session that serves this process's PyCUDA calls."""

import contextlib
import ctypes
import threading
import time
import zlib
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar, cast

import numpy as np

from workbench.backends.context import Error, Span
from workbench.core.finding import Finding, Rejected
from workbench.core.job import Array
from workbench.programs.pycuda import errors
from workbench.programs.pycuda.places import site_of, text_at
from workbench.programs.report import ProgramRun, placed
from workbench.programs.session.session import Session, Settings
from workbench.programs.sites import Site
from workbench.runner.workspace import Workspace

T = TypeVar("T")


class OwnMemory:
    """This process as a Client. Its arrays are known by NumPy, so nothing needs probing or mapping."""

    def __init__(self) -> None:
        self.lent: Sequence[Array] = ()
        """The arrays of the call in progress."""

    def room(self, address: int, most: int, for_writing: bool) -> int:
        left = (each.ctypes.data + each.nbytes - address for each in self.lent if each.ctypes.data <= address)
        return min(most, max([0, *left]))

    def read(self, span: Span) -> Array:
        return self._rows(span).flatten()

    def write(self, span: Span, raw: Array) -> None:
        self._rows(span)[:] = raw.reshape(span.height, span.width)

    def digest(self, address: int, nbytes: int) -> int:
        return zlib.crc32(self._rows(Span(address, nbytes)).data)

    def map(self, address: int, nbytes: int) -> bool:
        return False

    def unmap(self, address: int, nbytes: int) -> None:
        raise NotImplementedError

    def print(self, text: str) -> None:
        print(text, end="", flush=True)

    def call_back(self, function: int, arguments: Sequence[int]) -> None:
        raise NotImplementedError

    @staticmethod
    def _rows(span: Span) -> Array:
        return span.rows_of(np.ctypeslib.as_array((ctypes.c_uint8 * span.extent).from_address(span.address)))


class Server:
    def __init__(
        self, workspace: Workspace, settings: Settings, on_call: Callable[[Site | None], None] | None = None
    ) -> None:
        """`on_call` is told when a call begins and ends. Without it there is no report, so an exception explains."""
        self._memory, self._on_call, self._lock = OwnMemory(), on_call, threading.RLock()
        self.session = Session(workspace, self._memory, settings)
        self.sources = Counter[str]()
        """How often each has been compiled."""
        self.garbage = deque[Callable[[], None]]()
        """The frees that finalizers want. They may run in the middle of a call, so the next call makes them."""
        self._returned = time.perf_counter()

    def call(self, name: str, routine: str, action: Callable[[Session], T], lent: Sequence[Array] = ()) -> T:
        """Make one of PyCUDA's calls. `routine` is the driver's, which its exception would name."""
        session = self.session
        with self._calling(site := site_of(name), lent):
            try:
                while self.garbage and not session.fault:
                    session.serve(site, self.garbage.popleft())
                error, result = session.serve(site, lambda: action(session))
            except Rejected as rejection:
                raise self._rejected(routine, rejection.findings) from None
            except KeyboardInterrupt:
                session.fault = Error.LaunchFailure
                session.notes["The context was lost to the interrupt."] = None
                raise
            if error:
                raise self.explained(errors.raised_for(routine, error))
            return cast(T, result)

    def mistake(self, message: str, exception: Exception) -> Exception:
        """The exception that PyCUDA raises for a wrong argument, with our sentence on it."""
        self.session.report("argument", message, site_of(""))
        return self.explained(exception)

    def explained(self, exception: Exception) -> Exception:
        for each in self.session.findings if self._on_call is None else ():
            exception.add_note(placed(each))
        return exception

    def take_report(self) -> ProgramRun:
        """What has happened since the last report."""
        with self._lock:
            session = self.session
            findings, launches, notes = session.take_findings(), session.launching.take_launches(), list(session.notes)
            session.notes = {}
        lines = {(each.file, each.line): text_at(each.file, each.line) for each in findings}
        return ProgramRun(session.workspace.device, "", "", 0, findings, launches, notes, lines)

    def close(self) -> None:
        self.session.close()
        self.session.workspace.__exit__()

    @contextlib.contextmanager
    def _calling(self, site: Site, lent: Sequence[Array]) -> Iterator[None]:
        tell = self._on_call or (lambda site: None)
        with self._lock:
            tell(site)
            self._memory.lent = lent
            self.session.streams.pass_host_time(1e6 * (time.perf_counter() - self._returned))
            try:
                yield
            finally:
                self._memory.lent, self._returned = (), time.perf_counter()
                tell(None)

    def _rejected(self, routine: str, findings: Sequence[Finding]) -> Exception:
        session = self.session
        for each in findings:
            session.add(each if each.line else replace(each, file=session.site.file, line=session.site.line))
        if findings and findings[0].kind == "compile":
            return errors.CompileError("nvcc compilation of kernel.cu failed", "\n".join(map(placed, findings)))
        session.fault = session.fault or Error.LaunchFailure
        return self.explained(errors.raised_for(routine, session.fault))


_current: list[Server] = []


def current() -> Server:
    return _current[0]


def serve_with(server: Server) -> None:
    """Make this the current one, and close the one before."""
    while _current:
        _current.pop().close()
    _current.append(server)


def call(name: str, routine: str, action: Callable[[Session], T], lent: Sequence[Array] = ()) -> T:
    return current().call(name, routine, action, lent)


class Resource:
    """Something on the device, which dies with its context."""

    def __init__(self) -> None:
        self._owner = current()

    def _check_owner(self) -> None:
        if self._owner is not current():
            raise errors.LogicError(f"This {type(self).__name__} belongs to an earlier context. Make it again.")
