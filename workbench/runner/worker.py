"""The owner's end of one worker process."""

import contextlib
import os
import queue
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar, cast

from workbench.core.card import Card
from workbench.core.finding import Breakdown, Finding, Rejected
from workbench.core.job import Device
from workbench.runner.channel import Channel, RemoteCall, Returned, WorkerFailed
from workbench.system.folders import IN_CHECKOUT, KERNELS, cache_folder
from workbench.system.limits import how_to_raise, limits
from workbench.system.locks import locks_folder, seat
from workbench.system.processes import Family
from workbench.system.progress import Phase, Progress, ProgressMonitor
from workbench.system.scratch import ScratchFolder

T = TypeVar("T")
SECONDS_TO_PREPARE = 120.0
_POLL_SECONDS = 0.02
_SECONDS_OF_A_USUAL_COMPILE = 0.5


class Overdue(Exception):
    def __init__(self, during: Progress) -> None:
        self.during = during


class Worker:
    def __init__(self, device: Device) -> None:
        scratch = ScratchFolder(os.environ.get("WORKBENCH_SCRATCH"))
        self._folder = scratch.path
        self._card: Card | None = None
        self._killed, self._bytes_before = False, 0
        self._messages = queue.SimpleQueue[Progress | Returned | Rejected | WorkerFailed]()
        with (self._folder / "log").open("wb") as log:
            # -P keeps a student's random.py off the path.
            self._process = Family(
                [sys.executable, "-P", "-m", "workbench.runner.serve", device, self._folder],
                _environment(self._folder) | ({"WORKBENCH_SEAT": str(seat())} if device == "gpu" else {}),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=self._folder,
            )
        # Also at exit, when the listening thread may not get that far.
        self._clear_up = weakref.finalize(self, _clear_up, self._process, scratch)
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        self._channel = Channel(self._process.stdout, self._process.stdin, self._folder)
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def alive(self) -> bool:
        return not self._killed and self._process.poll() is None

    def card(self, monitor: ProgressMonitor) -> Card:
        """Waits for the worker to be ready."""
        if self._card is None:
            self._card = self._result(monitor, SECONDS_TO_PREPARE)
        return self._card

    def call(self, monitor: ProgressMonitor, patience: float, function: Callable[..., T], *arguments: object) -> T:
        """Run `function(host, *arguments)` there. A kernel may run for `patience` seconds in silence.

        Any exception costs the worker, except a Rejected of the function's own.
        """
        self.card(monitor)
        try:
            self._channel.send(RemoteCall(function, arguments, asdict(limits)))
        except EOFError:
            pass  # the listener will say how it ended
        except BaseException:
            self.kill()
            raise
        return cast(T, self._result(monitor, patience))

    def kill(self) -> None:
        if self.alive:
            self._process.kill_all()  # nvcc too
        self._killed = True

    def _result(self, monitor: ProgressMonitor, patience: float) -> Any:
        progress, since = Progress("Starting"), time.monotonic()
        try:
            while True:
                monitor.check()
                try:
                    message = self._messages.get(timeout=_POLL_SECONDS)
                except queue.Empty:
                    if progress.phase is Phase.COMPILING:
                        self._police_compiler(time.monotonic() - since)
                    elif time.monotonic() - since > (
                        patience if progress.phase is Phase.EXECUTING else SECONDS_TO_PREPARE
                    ):
                        raise Overdue(progress) from None
                    continue
                if isinstance(message, WorkerFailed):
                    raise message
                if not isinstance(message, Progress):
                    break
                progress, since, self._bytes_before = message, time.monotonic(), 0
                monitor.report(progress)
        except BaseException:
            self.kill()
            raise
        if isinstance(message, Rejected):
            raise message
        return message.value

    def _police_compiler(self, seconds: float) -> None:
        if seconds > limits.compile_seconds:
            name, what = "compile_seconds", f"{limits.compile_seconds:,} s"
        elif seconds > _SECONDS_OF_A_USUAL_COMPILE and self._growth() > limits.compile_bytes:
            name, what = "compile_bytes", f"{limits.compile_bytes / 1e9:g} GB of memory"
        else:
            return
        advice = f"Look for a template, macro or unrolled loop that grows without end. {how_to_raise(name)}"
        message = f"Compiling took more than {what}, and was stopped. {advice}"
        raise Rejected(Finding("compile", message, _cause=Breakdown.COMPILE_LIMIT))

    def _growth(self) -> int:
        """The bytes that the family has grown by, since this was first asked during the stage."""
        total = self._process.resident_bytes()
        self._bytes_before = self._bytes_before or total
        return total - self._bytes_before

    def _listen(self) -> None:
        """Passes messages on, and clears up after the process however it ends."""
        with contextlib.suppress(EOFError, OSError):
            while True:
                self._messages.put(self._channel.receive())
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(timeout=1)
        self.kill()
        status, log = self._process.wait(), ""
        with contextlib.suppress(OSError):
            log = (self._folder / "log").read_text("utf-8", errors="replace")[-1000:]
        cause = self._process.fate or f"exited with status {status}"
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with contextlib.suppress(OSError):
                pipe.close()
        self._clear_up()
        self._messages.put(WorkerFailed(f"The process {cause}. {log}".strip()))


def _clear_up(process: Family, scratch: ScratchFolder) -> None:
    """The process goes first, since Windows removes no folder that is in use."""
    if process.poll() is None:
        process.kill_all()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(timeout=1)
    scratch.remove()


def _environment(folder: Path) -> dict[str, str]:
    paths = [str(Path(path).resolve()) for path in os.environ.get("PYTHONPATH", "").split(os.pathsep) if path]
    if IN_CHECKOUT:
        paths.append(str(KERNELS.parent))
    return os.environ | {
        "PYTHONPATH": os.pathsep.join(paths),
        "PYTHONUTF8": "1",
        "WORKBENCH_CACHE": str(cache_folder().resolve()),
        "WORKBENCH_LOCKS": str(locks_folder()),
        **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(folder)),
        "OPENBLAS_NUM_THREADS": "1",
        # The emulator makes and drops an array per instruction. Without these, each is a page fault.
        "MALLOC_MMAP_THRESHOLD_": str(16 << 20),
        "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
    }
