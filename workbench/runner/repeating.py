"""A worker's side of a job that is run again and again on buffers that stay on the device."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from workbench.model.finding import Finding, Rejected
from workbench.model.job import Array, Job
from workbench.model.outcome import Progress

Report = Callable[[Progress], None]


class Loaded(Protocol):
    def write(self, name: str, array: Array) -> None: ...

    def read(self, name: str) -> Array: ...

    def launch(self, position: int, seconds: float, pulse: Callable[[], None]) -> None:
        """Waits for it. Raises Rejected."""

    def stray_writes(self) -> list[Finding]: ...


class Repeater:
    """Each method returns the findings that stopped it, if any did."""

    def __init__(self, device: Any) -> None:
        self._device, self._loaded = device, list[Loaded]()

    def hold(self, job: Job, report: Report) -> list[Finding]:
        try:
            self._loaded = [self._device.load(job, report)]
        except Rejected as rejection:
            return list(rejection.findings)
        return []

    def repeat(
        self,
        feeds: Sequence[Mapping[str, Array]],
        launches: int,
        watched: Sequence[str],
        seconds: float,
        marker: Path,
        report: Report,
    ) -> tuple[list[dict[str, Array]], list[Finding]]:
        """For each feed: writes it, runs the first `launches`, and reads the `watched` buffers.

        The file `marker` always holds the feed and the launch in progress, for an owner who has to kill this process.
        """
        (loaded,), results, where = self._loaded, [], np.load(marker, mmap_mode="r+")

        def pulse() -> None:
            report(Progress("Running", executing=True))

        try:
            with self._device.turn(report):
                for number, feed in enumerate(feeds):
                    for name, array in feed.items():
                        loaded.write(name, array)
                    for position in range(launches):
                        where[:] = number, position
                        pulse()
                        loaded.launch(position, seconds, pulse)
                    results.append({name: loaded.read(name) for name in watched})
        except Rejected as rejection:
            return results, list(rejection.findings)
        return results, []

    def read(self, names: Sequence[str], report: Report) -> tuple[dict[str, Array], list[Finding]]:
        (loaded,) = self._loaded
        with self._device.turn(report):
            return {name: loaded.read(name) for name in names}, loaded.stray_writes()
