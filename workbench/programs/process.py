"""A program's process: its output as it comes, its limits, and its end, with every process that it started."""

import codecs
import contextlib
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self

from workbench.core.finding import Finding, has_error
from workbench.programs.sites import Site
from workbench.system.limits import how_to_raise, limits
from workbench.system.processes import Family
from workbench.system.progress import ProgressMonitor

Show = Callable[[str], None]

SECONDS_TO_SAY_WHERE = 2.0


@dataclass(frozen=True)
class Terminal:
    """Where a program's output goes, besides into its report, and where its input comes from."""

    on_stdout: Show = lambda text: None
    on_stderr: Show = lambda text: None
    stdin: bytes | None = b""
    """None for this process's own."""


class Process:
    def __init__(self, command: Sequence[str | Path], terminal: Terminal, environment: Mapping[str, str] = {}) -> None:
        """It inherits three pipes: to us, from us, and a lifeline, which closes if we die."""
        (ours_in, its_out), (its_in, ours_out), (lifeline, self._lifeline) = os.pipe(), os.pipe(), os.pipe()
        self.incoming, self.outgoing = os.fdopen(ours_in, "rb"), os.fdopen(ours_out, "wb")
        self._popen = Family(
            command,
            {**os.environ, **environment},
            (its_out, its_in, lifeline),
            stdin=None if terminal.stdin is None else subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        self._is_interactive = terminal.stdin is None and sys.stdin is not None and sys.stdin.isatty()
        self.stdout: list[str] = []
        self.stderr: list[str] = []
        self._printed, self.was_cut_off = 0, False
        self._fate: str | None = None
        self._threads = [
            threading.Thread(target=self._relay, args=each, daemon=True)
            for each in (
                (self._popen.stdout, self.stdout, terminal.on_stdout),
                (self._popen.stderr, self.stderr, terminal.on_stderr),
            )
        ]
        self._threads.append(threading.Thread(target=self._feed, args=(terminal.stdin,), daemon=True))
        for thread in self._threads:
            thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._fate = self._popen.fate
        self.kill()
        self._popen.wait()
        for thread in self._threads:
            thread.join(1)
        os.close(self._lifeline)
        for file in (self.incoming, self.outgoing):
            with contextlib.suppress(OSError):
                file.close()

    @property
    def exit_code(self) -> int | None:
        """As a shell gives it. None while the program runs."""
        return self._popen.status

    def ending(self, known: Sequence[Finding]) -> list[Finding]:
        """Why it ended, where that was not its own choice and is not known already."""
        if self.was_cut_off:
            said = f"The program was stopped for printing more than {limits.output_bytes:,} bytes."
            return [Finding("timeout", f"{said} Check that its loops can end. {how_to_raise('output_bytes')}")]
        return [Finding("crash", f"The program {self._fate}.")] * bool(self._fate and not has_error(known))

    def wait(self, monitor: ProgressMonitor) -> int | None:
        while self.exit_code is None:
            monitor.check()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._popen.wait(0.05)
        return self.exit_code

    def own_seconds(self) -> float:
        """A clock for host code. It stands still while a program waits for what someone types."""
        return self._popen.processor_seconds() if self._is_interactive else time.monotonic()

    def ask_where(self) -> None:
        """A byte on the lifeline has the program say which line it is on."""
        with contextlib.suppress(OSError):
            os.write(self._lifeline, b"?")

    def kill(self) -> None:
        self._popen.kill_all()

    def _feed(self, given: bytes | None) -> None:
        if self._popen.stdin:
            with contextlib.suppress(OSError), self._popen.stdin as stdin:
                stdin.write(given or b"")

    def _relay(self, pipe: IO[bytes], kept: list[str], show: Show) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        with pipe:
            while raw := os.read(pipe.fileno(), 1 << 16):
                room, self._printed = limits.output_bytes - self._printed, self._printed + len(raw)
                kept.append(text := decoder.decode(raw[: max(0, room)]))
                try:
                    show(text)
                except OSError:  # its reader has gone, as under `| head`
                    return
                if len(raw) > room:
                    self.was_cut_off = True
                    self.kill()
                    return


def overdue(seconds: float, site: Site) -> Finding:
    said = f"The host code ran for {seconds:g} s with no CUDA call, and was stopped."
    advice = "Check that its loops can end; if they can, give a larger timeout."
    return Finding("timeout", f"{said} {advice}", line=site.line, file=site.file)
