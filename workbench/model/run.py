"""The result that users hold."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from workbench.model.comparison import Comparison
from workbench.model.counters import Counters
from workbench.model.finding import Finding, has_error
from workbench.model.job import Array, Device, Launch
from workbench.model.outcome import Inspected, Inspection, Workload
from workbench.model.timing import Timing

Status = Literal["passed", "failed", "refused"]


@dataclass(repr=False, eq=False)
class Run:
    device: Device
    findings: list[Finding] = field(default_factory=list)
    reason: str | None = None
    """Why the job was refused."""
    notes: list[str] = field(default_factory=list)
    """What is worth knowing and is no fault, such as which kernel a dispatcher chose."""
    arrays: list[Array | None] = field(default_factory=list)
    inputs: dict[str, Array] = field(default_factory=dict)
    outputs: dict[str, Array] = field(default_factory=dict)
    symbols: dict[str, Array] = field(default_factory=dict)
    inspected: Inspected = "none"
    counters: Counters | None = None
    timing: Timing | None = None
    stdout: str = ""
    _comparisons: dict[str, Comparison] = field(default_factory=dict)
    _source: str = ""
    _launches: list[Launch] = field(default_factory=list)
    """Each with its kernel named, once the job has compiled."""
    _bytes: int = 0
    """Of the job's buffers."""
    _files: frozenset[str] = frozenset()
    """That its code came from."""
    _effort: int = 0
    _workloads: list[Workload] = field(default_factory=list)
    """One for each launch, where the emulator counted."""
    _inspection: Inspection | None = None
    _inspect: Callable[[], Inspection] | None = None
    """For a run that was not inspected, should a picture need it."""
    _subject: object = None
    """The operation, variant and sizes that were run, if any."""
    _journal: tuple[str, str] | None = None
    """The history that it belongs to, and the sizes or launch at which it compares with the others there."""
    _exporter: Callable[[Path], None] | None = None

    def export(self, path: str | os.PathLike[str]) -> None:
        """Writes a standalone PyCUDA script that repeats the launch. Larger arrays go in an .npz beside it."""
        if self._exporter is None:
            raise ValueError("This run never reached a launch, so there is nothing to export.")
        self._exporter(Path(path))

    def _without_arrays(self) -> "Run":
        return replace(self, inputs={}, outputs={}, _comparisons={}, _inspection=None, _inspect=None, _exporter=None)

    @property
    def status(self) -> Status:
        if self.reason is not None:
            return "refused"
        return "failed" if has_error(self.findings) else "passed"

    @property
    def _verdict(self) -> str:
        return self.findings[0].kind if self.status == "failed" else self.status

    @property
    def ok(self) -> bool:
        return self.status == "passed"

    def __repr__(self) -> str:
        headline = f"{self.status} on the {self.device.upper()}"
        if self.reason:
            headline += f": {self.reason}"
        if self.timing:
            headline += f": {self.timing}"
        return "\n  ".join([headline, *map(str, self.findings), *self.notes])
