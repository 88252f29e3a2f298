"""The owner's end of one worker process."""

import contextlib
import os
import queue
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

from workbench.model.card import Card
from workbench.model.folders import IN_CHECKOUT, KERNELS, cache_folder
from workbench.model.job import Device
from workbench.model.outcome import Progress
from workbench.runner.channel import Channel
from workbench.runner.watch import Watch

SECONDS_TO_PREPARE = 120.0
_POLL_SECONDS = 0.02


class WorkerFailed(Exception):
    """The worker died, or failed in a way that no kernel should cause."""


class Overdue(Exception):
    def __init__(self, during: Progress) -> None:
        self.during = during


class Worker:
    def __init__(self, device: Device) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="workbench-"))
        self._card: Card | None = None
        self._killed = False
        self._messages: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        with (self._folder / "log").open("wb") as log:
            # -P keeps a student's random.py off the path; a session of its own keeps Ctrl+C away.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "workbench.runner.serve", device, self._folder],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=self._folder,
                env=_environment(self._folder),
                start_new_session=True,
            )
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        self._channel = Channel(self._process.stdout, self._process.stdin, self._folder)
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def alive(self) -> bool:
        return not self._killed and self._process.poll() is None

    def card(self, watch: Watch) -> Card:
        """Waits for the worker to be ready."""
        if self._card is None:
            self._card = self._result(watch, SECONDS_TO_PREPARE)
        return self._card

    def call(self, method: str, watch: Watch, patience: float = SECONDS_TO_PREPARE, **arguments: Any) -> Any:
        """`patience` is how long a kernel may run in silence. Any exception costs the worker."""
        self.card(watch)
        try:
            with contextlib.suppress(BrokenPipeError):
                self._channel.send((method, arguments))
        except BaseException:
            self.kill()
            raise
        return self._result(watch, patience)

    def kill(self) -> None:
        if self.alive:
            with contextlib.suppress(ProcessLookupError):
                if sys.platform == "win32":
                    self._process.kill()
                else:
                    os.killpg(self._process.pid, signal.SIGKILL)  # nvcc too
        self._killed = True

    def _result(self, watch: Watch, patience: float) -> Any:
        progress, since = Progress("Starting"), time.monotonic()
        try:
            while True:
                watch.check()
                try:
                    kind, content = self._messages.get(timeout=_POLL_SECONDS)
                except queue.Empty:
                    if time.monotonic() - since > (patience if progress.executing else SECONDS_TO_PREPARE):
                        raise Overdue(progress) from None
                    continue
                if kind == "result":
                    return content
                if kind == "error":
                    raise WorkerFailed(content)
                progress, since = content, time.monotonic()
                watch.report(progress)
        except BaseException:
            self.kill()
            raise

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
            log = (self._folder / "log").read_text(errors="replace")[-1000:]
        cause = f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with contextlib.suppress(OSError):
                pipe.close()
        shutil.rmtree(self._folder, ignore_errors=True)
        self._messages.put(("error", f"The process {cause}. {log}".strip()))


def _environment(folder: Path) -> dict[str, str]:
    paths = [str(Path(path).resolve()) for path in os.environ.get("PYTHONPATH", "").split(os.pathsep) if path]
    if IN_CHECKOUT:
        paths.append(str(KERNELS.parent))
    return os.environ | {
        "PYTHONPATH": os.pathsep.join(paths),
        "PYTHONUTF8": "1",
        "WORKBENCH_CACHE": str(cache_folder().resolve()),
        "TMPDIR": str(folder),
        "OPENBLAS_NUM_THREADS": "1",
        # The emulator makes and drops an array per instruction. Without these, each is a page fault.
        "MALLOC_MMAP_THRESHOLD_": str(16 << 20),
        "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
    }
