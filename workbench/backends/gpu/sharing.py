"""Which of a machine's cards a worker uses, and how its users take turns at it."""

import contextlib
import os
from collections.abc import Callable, Iterator

from workbench.backends.gpu.drivers.base import Driver
from workbench.system.locks import locks_folder, turn_at
from workbench.system.progress import Progress

_WORTH_MENTIONING_SECONDS = 0.1


class SharedCard:
    def __init__(self, driver: Driver) -> None:
        """Pick a card by this process's seat. Only those like the first count, so that times compare."""
        devices = driver.devices()
        alike = [ordinal for ordinal, each in enumerate(devices) if each.name == devices[0].name]
        self.ordinal = alike[int(os.environ.get("WORKBENCH_SEAT", 0)) % len(alike)]
        self.device = devices[self.ordinal]
        self._waited: float | None = 0.0

    @contextlib.contextmanager
    def turn(self, report: Callable[[Progress], None]) -> Iterator[None]:
        def still_waiting(seconds: float) -> None:
            report(Progress(f"Waiting for another user's turn at the card ({seconds:.0f} s)"))

        with turn_at(f"card-{self.device.bus_id}", still_waiting) as waited:
            self._waited = None if waited is None else (self._waited or 0) + waited
            yield

    def take_notes(self) -> list[str]:
        waited, self._waited = self._waited, 0.0
        if waited is None:
            return [f"{locks_folder()} cannot be used, so other users of the card may disturb this time."]
        return [f"It waited {waited:.1f} s for the card. That is no part of its time."] * (
            waited > _WORTH_MENTIONING_SECONDS
        )
