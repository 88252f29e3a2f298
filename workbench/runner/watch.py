"""How a caller follows and stops work in progress."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from workbench.model.outcome import Progress


class Stopped(Exception):
    """The caller asked for the work to stop."""


@dataclass(frozen=True)
class Watch:
    report: Callable[[Progress], None] = lambda progress: None
    stop: threading.Event = field(default_factory=threading.Event)

    def check(self) -> None:
        if self.stop.is_set():
            raise Stopped

    def announce(self, stage: str) -> None:
        self.check()
        self.report(Progress(stage))
