"""Keeps a spare worker warm while the user is active, and frees the card when they are not."""

import contextlib
import functools
import threading
import time

from workbench.core.card import EMULATED, Card
from workbench.core.job import Device
from workbench.core.setup import Setup
from workbench.runner.channel import WorkerFailed
from workbench.runner.host import Host
from workbench.runner.worker import SECONDS_TO_PREPARE, Overdue, Worker
from workbench.system.driver import NO_DRIVER, has_driver, has_pycuda, wanted_driver
from workbench.system.progress import ProgressMonitor

DEVICES = ("auto", "gpu", "cpu")
_IDLE_SECONDS = 300.0
_RETRY_SECONDS = 60.0
_MOST_IDLE = 2


class Pool:
    def __init__(self, device: Device, idle_seconds: float = _IDLE_SECONDS) -> None:
        self._device, self._idle_seconds = device, idle_seconds
        self._idle: list[Worker] = []
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None

    def take(self, monitor: ProgressMonitor) -> Worker:
        worker = self._idle_one(monitor) or Worker(self._device)
        worker.card(monitor)
        # The spare starts only now, so that it does not slow the start of the worker that is needed.
        self.warm_up()
        return worker

    def _idle_one(self, monitor: ProgressMonitor) -> Worker | None:
        """Take an idle worker that answers. A killed one looks alive until it has left the card."""
        while True:
            with self._lock:
                if not self._idle:
                    return None
                worker = self._idle.pop()
            with contextlib.suppress(WorkerFailed):
                if worker.alive and worker.call(monitor, SECONDS_TO_PREPARE, Host.card):
                    return worker

    def warm_up(self) -> None:
        with self._lock:
            if not self._idle:
                self._idle.append(Worker(self._device))
            self._restart_timer()

    def give_back(self, worker: Worker) -> None:
        with self._lock:
            if worker.alive:
                self._idle.append(worker)
            while len(self._idle) > _MOST_IDLE:
                self._idle.pop(0).kill()
            self._restart_timer()

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().kill()

    def _restart_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = threading.Timer(self._idle_seconds, self.close)
        self._timer.daemon = True
        self._timer.start()


POOLS: dict[Device, Pool] = {"gpu": Pool("gpu"), "cpu": Pool("cpu")}


def find_gpu() -> Card | str:
    """The card, or why none can be used. A shared card may be full just now, so a failure is not final."""
    found, when = _probe()
    if isinstance(found, str) and time.monotonic() - when > _RETRY_SECONDS:
        _probe.cache_clear()
    return found if isinstance(found := _probe()[0], str) else found[0]


def gpu_setup() -> Setup | None:
    """How kernels reach the card, if one can be used."""
    return None if isinstance(found := _probe()[0], str) else found[1]


def card_of(device: Device) -> Card:
    return card if device == "gpu" and isinstance(card := find_gpu(), Card) else EMULATED


def missing_gpu() -> str | None:
    """The reason to give for refusing a job that asks for the GPU."""
    obstacle = find_gpu()
    advice = 'See `workbench doctor`, or pass device="cpu".'
    return f"No GPU can be used: {obstacle}. {advice}" if isinstance(obstacle, str) else None


@functools.cache
def _probe() -> tuple[tuple[Card, Setup] | str, float]:
    return _ask_a_worker(), time.monotonic()


def _ask_a_worker() -> tuple[Card, Setup] | str:
    """Find the card through a worker, since this process must never start CUDA."""
    try:
        if not (wanted_driver() or has_pycuda() or has_driver()):
            return NO_DRIVER
    except ValueError as error:
        return str(error)
    try:
        worker = POOLS["gpu"].take(ProgressMonitor())
        setup = worker.call(ProgressMonitor(), SECONDS_TO_PREPARE, Host.setup)
    except WorkerFailed as failure:
        return NO_DRIVER if failure.args == (NO_DRIVER,) else f"the driver could not start ({failure})"
    except Overdue:
        return "the driver did not answer"
    card = worker.card(ProgressMonitor())
    assert setup
    POOLS["gpu"].give_back(worker)
    return card, setup


def device() -> Device:
    """Where `device="auto"` runs."""
    return choose_device("auto")


def choose_device(wanted: str) -> Device:
    if wanted not in DEVICES:
        raise ValueError(f"device must be one of {', '.join(DEVICES)}, not {wanted!r}.")
    return "gpu" if wanted == "gpu" or (wanted == "auto" and isinstance(find_gpu(), Card)) else "cpu"
