"""Serves a compiled program's calls. runtime/client.cpp is the other end."""

import functools
import itertools
import json
import operator
import struct
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from workbench.backends.context import Error, Span
from workbench.core.finding import Finding, Rejected
from workbench.core.job import Array
from workbench.programs.crashes import Cause, report_bad_free, report_crash
from workbench.programs.lines import Lines
from workbench.programs.process import SECONDS_TO_SAY_WHERE, Process
from workbench.programs.session.calls import Failure
from workbench.programs.session.session import Session
from workbench.programs.sites import Site
from workbench.system.processes import wait_for_input
from workbench.system.progress import ProgressMonitor

_POLL_SECONDS = 0.05
_MOST_GUARDS = 64
_NOWHERE_TO_STORE = "cannot store its result. Give it the address of a variable, as in &pointer."
_OUTLIVE_FAULTS = ("device.", "error_", "last_error", "modules.register_symbol", "signal")


class Result(tuple[int, int]):
    """The address and the size of where one of a call's results goes."""


class Connection:
    """The program as a Client. It raises EOFError once the program has gone."""

    process: Process

    def __init__(self, monitor: ProgressMonitor, host_seconds: float) -> None:
        self._monitor, self._left, self.is_overdue = monitor, host_seconds, False

    def room(self, address: int, most: int, for_writing: bool) -> int:
        return self._ask("probe", address, most, for_writing)

    def read(self, span: Span) -> Array:
        self.send("read", *span)
        self._flush()
        raw = np.empty(span.width * span.height, np.uint8)
        if self.process.incoming.readinto(raw.data) < raw.size:
            raise EOFError
        return raw

    def write(self, span: Span, raw: Array) -> None:
        self.send("write", *span, payload=np.ascontiguousarray(raw).data)

    def digest(self, address: int, nbytes: int) -> int:
        return self._ask("digest", address, nbytes)

    def map(self, address: int, nbytes: int) -> bool:
        return bool(self._ask("map", address, nbytes))

    def unmap(self, address: int, nbytes: int) -> None:
        self.send("unmap", address, nbytes)

    def print(self, text: str) -> None:
        self.send("print", len(raw := text.encode(errors="replace")), payload=raw)

    def call_back(self, function: int, arguments: Sequence[int]) -> None:
        self.send("callback", function, *arguments)
        if self.receive() != 0:
            raise Rejected(
                Finding("crash", "A host function in a stream made a CUDA call, which it may not, or crashed.")
            )

    def send(self, verb: str, *numbers: int, payload: bytes | memoryview = b"") -> None:
        padded = (*map(int, numbers), 0, 0, 0)[:4]
        try:
            self.process.outgoing.write(f"{verb} {' '.join(map(str, padded))}\n".encode())
            self.process.outgoing.write(payload)
        except OSError as error:
            raise EOFError from error

    def receive(self) -> Any:
        """The program's next line. Host code that takes too long is asked where it is, and then given up."""
        self._flush()
        process, since = self.process, self.process.own_seconds()
        while not wait_for_input(process.incoming, _POLL_SECONDS):
            self._monitor.check()
            if process.exit_code is not None:
                raise EOFError
            if process.own_seconds() - since > self._left:
                if self.is_overdue:
                    raise EOFError
                self.is_overdue, self._left = True, self._left + SECONDS_TO_SAY_WHERE
                process.ask_where()
        self._monitor.check()
        try:
            return json.loads(process.incoming.readline(), object_hook=_decoded)
        except ValueError:
            raise EOFError from None

    def _ask(self, verb: str, *numbers: int) -> int:
        self.send(verb, *numbers)
        return int(self.receive())

    def _flush(self) -> None:
        try:
            self.process.outgoing.flush()
        except OSError as error:
            raise EOFError from error


class Server:
    def __init__(self, connection: Connection, session: Session, sites: Sequence[Site], lines: Lines) -> None:
        self._connection, self._session, self._sites, self._lines = connection, session, sites, lines
        self._own: dict[str, Callable[..., int | None]] = {
            "signal": self._signal,
            "unsupported": self._unsupported,
            "launch_twin": self._launch,
            "call_twin": self._call,
            "call_device_only": self._call_device_only,
        }
        self.stopped_at: Site | None = None
        """Where host code was when its time ran out."""

    def serve(self) -> None:
        """Until the program ends. Raises EOFError then, or Rejected where it cannot go on."""
        connection, session = self._connection, self._session
        while True:
            method, number, host_ns, session.array_sizes, given = connection.receive()
            session.streams.pass_host_time(host_ns / 1000)
            places, arguments = ([each for each in given if isinstance(each, Result) == kind] for kind in (True, False))
            action = functools.partial(self._own.get(method) or operator.attrgetter(method)(session), *arguments)
            if ".allocate" in method and not all(connection.room(at, size, True) == size for at, size in places):
                action = functools.partial(self._refuse_result)
            site = self._sites[number] if 0 <= number < len(self._sites) else Site()
            error, result = session.serve(site, action, method.startswith(_OUTLIVE_FAULTS))
            if places and not error:
                for (address, size), value in zip(
                    places, result if isinstance(result, tuple) else [result], strict=True
                ):
                    self._deliver(address, size, value)
            for start, length in itertools.islice(dict.fromkeys(session.streams.guarded_pages()), _MOST_GUARDS):
                connection.send("protect", start, length)
            connection.send("return", error or (0 if places else result or 0))

    def _deliver(self, address: int, size: int, value: Any) -> None:
        if isinstance(value, str):
            raw = value.encode()[: size - 1] + b"\0"
        else:
            raw = (
                struct.pack("f", value)
                if isinstance(value, float)
                else (value % (1 << 8 * size)).to_bytes(size, "little")
            )
        if address and self._connection.room(address, len(raw), True) == len(raw):
            self._connection.write(Span(address, len(raw)), np.frombuffer(raw, np.uint8))
        elif address:
            self._session.report("argument", f"{self._session.site.call} {_NOWHERE_TO_STORE}")

    def _launch(self, twin: Sequence[Any], grid: list[int], block: list[int], *rest: Any) -> None:
        (x, y, z), (u, v, w) = grid, block
        self._session.launching.launch(self._session.modules.of_twin(twin), (x, y, z), (u, v, w), *rest)

    def _call(self, twin: Sequence[Any]) -> None:
        name = self._session.modules.of_twin(twin).name
        said = f"{name} is a kernel, and is called as a plain function. Launch it as {name}<<<grid, block>>>(…)."
        raise Rejected(Finding("compile", said))

    def _call_device_only(self, name: str, caller: int) -> None:
        site = self._lines.site_of([caller]) or Site()
        said = (
            f"Host code calls {name}, which only the device can run. To share a function, mark it __host__ __device__"
        )
        raise Rejected(
            Finding("compile", f"{said} and keep threadIdx and the like out.", line=site.line, file=site.file)
        )

    def _refuse_result(self) -> int | None:
        raise Failure(Error.InvalidValue, f"{self._session.site.call} {_NOWHERE_TO_STORE}")

    def _unsupported(self) -> None:
        self._session.refuse(self._session.site.call)

    def _signal(self, number: int, address: int, freed: int, frames: Sequence[int]) -> int:
        """Say whether the program is to die of it."""
        session = self._session
        cause, site = Cause(number), self._lines.site_of(frames) or Site()
        if cause is Cause.OVERDUE:
            self.stopped_at = site
        elif cause in (Cause.MEMORY, Cause.STACK) and session.streams.touched(address, site):
            return 0
        elif freed:
            report_bad_free(session, freed, site)
        else:
            report_crash(session, cause, address, site)
        return 1


def _decoded(value: dict[str, Any]) -> object:
    if "result" in value:
        return Result(value["result"])
    return bytes.fromhex(value["bytes"]) if "bytes" in value else float.fromhex(value["real"])
