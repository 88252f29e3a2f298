"""One worker, and the arrays that outlive a job."""

import contextlib
import functools
import threading
import uuid
from collections.abc import Callable
from typing import Concatenate, ParamSpec, Self, TypeVar

import numpy as np

from workbench.core.finding import Breakdown, Finding, Rejected
from workbench.core.job import Array, Device
from workbench.runner.channel import WorkerFailed
from workbench.runner.host import Host
from workbench.runner.pool import POOLS
from workbench.runner.worker import SECONDS_TO_PREPARE, Overdue, Worker
from workbench.system.progress import Phase, ProgressMonitor, thread_stop
from workbench.system.scratch import ScratchFolder, remove_abandoned

P = ParamSpec("P")
T = TypeVar("T")


class Workspace:
    def __init__(self, device: Device, monitor: ProgressMonitor | None = None) -> None:
        self.device, self.monitor = device, monitor or ProgressMonitor(stop=thread_stop.get(threading.Event()))
        self._worker: Worker | None = None
        self._folder: ScratchFolder | None = None
        self.holds_a_context = False
        remove_abandoned()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._worker:
            if (self.device == "gpu" or self.holds_a_context) and self._worker.alive:
                with contextlib.suppress(WorkerFailed, Overdue):
                    self._worker.call(ProgressMonitor(), SECONDS_TO_PREPARE, Host.release)
            POOLS[self.device].give_back(self._worker)
        if self._folder:
            self._folder.remove()

    def keep(self, array: Array) -> Array:
        """The array as a file that every job can name. It goes to the card once, and again only if the worker dies."""
        self._folder = self._folder or ScratchFolder()
        path = self._folder.path / f"{uuid.uuid4().hex}.npy"
        np.save(path, array)
        kept: Array = np.load(path, mmap_mode="r").view(array.dtype)
        return kept

    def call(self, patience: float, function: Callable[Concatenate[Host, P], T], *args: P.args, **named: P.kwargs) -> T:
        """Run a function of the Host in the worker. Raises Rejected, also where the worker is lost and replaced."""
        lost = Breakdown.WORKER_LOST
        try:
            if self._worker is None or not self._worker.alive:
                self._worker = POOLS[self.device].take(self.monitor)
            return self._worker.call(self.monitor, patience, functools.partial(function, **named), *args)
        except WorkerFailed as failure:
            message = f"The {self.device.upper()} worker was lost. {failure}"
            raise Rejected(Finding("crash", message, _cause=lost)) from None
        except Overdue as overdue:
            if overdue.during.phase is not Phase.EXECUTING:
                message = f"{overdue.during.stage} took more than {SECONDS_TO_PREPARE:g} s and was stopped."
                raise Rejected(Finding("timeout", message, _cause=lost)) from None
            advice = "Check that its loops can end; if they can, pass a larger timeout=."
            raise Rejected(Finding("timeout", f"The kernel was stopped after {patience:g} s. {advice}")) from None

    def replace_worker(self) -> None:
        if self._worker:
            self._worker.kill()
