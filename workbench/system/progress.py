"""How a caller follows work in progress, and stops it."""

import threading
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from enum import Enum


class Phase(Enum):
    """Which time limit applies: the worker's, the compiler's or the kernel's."""

    PREPARING, COMPILING, EXECUTING = range(3)


@dataclass(frozen=True)
class Progress:
    stage: str
    fraction: float | None = None
    phase: Phase = Phase.PREPARING


Report = Callable[[Progress], None]


class Stopped(Exception):
    """The caller asked for the work to stop."""


@dataclass(frozen=True)
class ProgressMonitor:
    report: Report = lambda progress: None
    stop: threading.Event = field(default_factory=threading.Event)

    def check(self) -> None:
        if self.stop.is_set():
            raise Stopped

    def announce(self, stage: str) -> None:
        self.check()
        self.report(Progress(stage))


thread_stop: ContextVar[threading.Event] = ContextVar("thread_stop")
"""What stops this thread's work. It reaches the workers of code that takes no monitor, such as a plot's."""
