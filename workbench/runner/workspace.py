"""One worker, and the arrays that outlive a job."""

import atexit
import contextlib
import shutil
import tempfile
import uuid
from pathlib import Path
from typing import Any, Self

import numpy as np

from workbench.model.finding import Finding, Rejected
from workbench.model.job import Array, Device
from workbench.runner.pool import POOLS
from workbench.runner.watch import Watch
from workbench.runner.worker import SECONDS_TO_PREPARE, Overdue, Worker, WorkerFailed


class Workspace:
    def __init__(self, device: Device, watch: Watch | None = None) -> None:
        self.device, self.watch = device, watch or Watch()
        self._worker: Worker | None = None
        self._folder: tempfile.TemporaryDirectory[str] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._worker:
            if self.device == "gpu" and self._worker.alive:
                with contextlib.suppress(WorkerFailed, Overdue):
                    self._worker.call("release", Watch())
            POOLS[self.device].give_back(self._worker)
        if self._folder:
            self._folder.cleanup()
            # Windows cannot delete a file while it is mapped, so what is left goes at exit.
            if Path(self._folder.name).exists():
                atexit.register(shutil.rmtree, self._folder.name, ignore_errors=True)

    def keep(self, array: Array) -> Array:
        """The array as a file that every job can name. It goes to the card once, and again only if the worker dies."""
        self._folder = self._folder or tempfile.TemporaryDirectory(prefix="workbench-", ignore_cleanup_errors=True)
        path = Path(self._folder.name) / f"{uuid.uuid4().hex}.npy"
        np.save(path, array)
        kept: Array = np.load(path, mmap_mode="r")
        return kept

    def call(self, method: str, patience: float, **arguments: Any) -> Any:
        """Raises Rejected where the worker is lost; the next call gets a new one."""
        try:
            if self._worker is None or not self._worker.alive:
                self._worker = POOLS[self.device].take(self.watch)
            return self._worker.call(method, self.watch, patience, **arguments)
        except WorkerFailed as failure:
            raise Rejected(
                Finding("crash", f"The {self.device.upper()} worker was lost. {failure}", _lost=True)
            ) from None
        except Overdue as overdue:
            if overdue.during.executing:
                message = (
                    f"The kernel was stopped after {patience:g} s. Check that its loops can end; "
                    "if they can, pass a larger timeout=."
                )
            else:
                message = f"{overdue.during.stage} took more than {SECONDS_TO_PREPARE:g} s and was stopped."
            raise Rejected(Finding("timeout", message, _lost=not overdue.during.executing)) from None

    def replace_worker(self) -> None:
        if self._worker:
            self._worker.kill()
