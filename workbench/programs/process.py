"""A program's process: its output as it comes, its limits, and its end, with every process that it started."""

import codecs
import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self

import psutil

from workbench.core.finding import Finding, has_error
from workbench.programs.sites import Site
from workbench.system.limits import how_to_raise, limits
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
        """It finds its ends of three pipes in WORKBENCH_PIPES: to us, from us, and one that closes if we die."""
        (ours_in, its_out), (its_in, ours_out), (lifeline, self._lifeline) = os.pipe(), os.pipe(), os.pipe()
        its, pipe = (its_out, its_in, lifeline), subprocess.PIPE
        self.incoming, self.outgoing = os.fdopen(ours_in, "rb"), os.fdopen(ours_out, "wb")
        self._popen = subprocess.Popen(
            command,
            stdin=None if terminal.stdin is None else pipe,
            stdout=pipe,
            stderr=pipe,
            pass_fds=its,
            env={**os.environ, **environment, "WORKBENCH_PIPES": " ".join(map(str, its))},
            start_new_session=True,
        )
        for each in its:
            os.close(each)
        self._is_interactive = terminal.stdin is None and sys.stdin is not None and sys.stdin.isatty()
        self.stdout: list[str] = []
        self.stderr: list[str] = []
        self._printed, self._signal, self.was_cut_off = 0, 0, False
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
        self._signal = max(0, -(self._popen.poll() or 0))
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
        code = self._popen.poll()
        return code if code is None or code >= 0 else 128 - code

    def ending(self, known: Sequence[Finding]) -> list[Finding]:
        """Why it ended, where that was not its own choice and is not known already."""
        if self.was_cut_off:
            said = f"The program was stopped for printing more than {limits.output_bytes:,} bytes."
            return [Finding("timeout", f"{said} Check that its loops can end. {how_to_raise('output_bytes')}")]
        guess = ", as when memory runs out" * (self._signal == signal.SIGKILL)
        said = f"The program was ended by signal {self._signal}{guess}."
        return [Finding("crash", said)] * bool(self._signal and not has_error(known))

    def wait(self, monitor: ProgressMonitor) -> int | None:
        while self.exit_code is None:
            monitor.check()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._popen.wait(0.05)
        return self.exit_code

    def own_seconds(self) -> float:
        """A clock for host code. It stands still while a program waits for what someone types."""
        with contextlib.suppress(psutil.Error):
            return (
                float(sum(psutil.Process(self._popen.pid).cpu_times()[:2]))
                if self._is_interactive
                else time.monotonic()
            )
        return 0.0

    def send_signal(self, number: int) -> None:
        self._popen.send_signal(number)

    def kill(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._popen.pid, signal.SIGKILL)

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
