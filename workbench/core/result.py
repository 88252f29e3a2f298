"""The result that users hold. Nothing changes it once it is made: what is derived from it lives with its deriver."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from workbench.core.comparison import Comparison
from workbench.core.counters import Counters
from workbench.core.finding import Finding, has_error, quoted
from workbench.core.job import Array, Device, Job, Launch
from workbench.core.origin import Origin
from workbench.core.outcome import Inspected, Inspection
from workbench.core.request import BareLaunch, RunRequest
from workbench.core.setup import DriverName
from workbench.core.steps import Steps
from workbench.core.timing import Timing

Status = Literal["passed", "failed", "refused"]


@dataclass(frozen=True)
class Refusal:
    """Why a job is not run. With a `variant`, the cause is that variant's own, and `text` follows its name."""

    text: str
    variant: str | None = None

    def __str__(self) -> str:
        return f"{self.variant} {self.text}" if self.variant else self.text


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a run leaves for analysis, beyond its public attributes."""

    request: RunRequest | None = None
    stands_for: RunRequest | None = None
    """What was asked for, where that was too large to emulate and `request` is smaller."""
    refusal: Refusal | None = None
    job: Job | None = None
    """With its arrays. None once those have been dropped."""
    source: str = ""
    launches: Sequence[Launch] = ()
    """Each with its kernel named. Empty unless the job compiled."""
    nbytes: int = 0
    files: frozenset[str] = frozenset()
    """The files that its code came from."""
    has_dynamic_shared: bool = False
    effort: int = 0
    comparisons: Mapping[str, Comparison] = field(default_factory=dict)
    inspection: Inspection | None = None
    can_be_emulated: bool = False
    export: Callable[[Path, str], None] | None = None


@dataclass(frozen=True, repr=False, eq=False)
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
    _evidence: Evidence = field(default_factory=Evidence)
    driver: DriverName | None = None
    """What drove the card, for a run that reached one."""

    def export(self, path: str | os.PathLike[str], *, to: Literal["pycuda", "torch"] = "pycuda") -> None:
        """Write a PyCUDA script or a PyTorch extension that repeats the launch, with larger arrays in an .npz."""
        if self._evidence.export is None:
            raise ValueError("This run never reached a launch, so there is nothing to export.")
        self._evidence.export(Path(path), to)

    def explain(self, name: str, index: int | Sequence[int] = 0, *, timeout: float | None = None) -> Origin:
        """Who wrote an element of an output or a parameter, which inputs reached it, and which should have."""
        # These two are only a handier way to call the debugger, which lies above this package.
        from workbench.analysis.debugger.explaining import explain

        return explain(self, name, index, timeout)

    def steps(
        self,
        block: int | Sequence[int] = 0,
        thread: int | Sequence[int] = 0,
        *,
        launch: int | str = 0,
        start: int = 0,
        headers: bool = False,
        timeout: float | None = None,
    ) -> Steps:
        """Each line that a thread ran, with its variables afterwards."""
        from workbench.analysis.debugger.stepping import steps

        return steps(self, block, thread, launch, start, headers, timeout)

    @property
    def status(self) -> Status:
        if self.reason is not None:
            return "refused"
        return "failed" if has_error(self.findings) else "passed"

    @property
    def ok(self) -> bool:
        return self.status == "passed"

    def __repr__(self) -> str:
        headline = f"{self.status} on the {self.device.upper()}"
        if self.reason:
            headline += f": {self.reason}"
        if self.timing:
            headline += f": {self.timing}"
        lines = [headline]
        for each in self.findings:
            lines += filter(None, [str(each), quoted(each, self._evidence.source) * (each.kind == "compile")])
        return "\n  ".join([*lines, *self.notes])


def refused(device: Device, refusal: Refusal, request: RunRequest | None = None) -> Run:
    return Run(device, reason=str(refusal), _evidence=Evidence(request, refusal=refusal))


def checked_run(run: object) -> Run:
    if not isinstance(run, Run):
        raise ValueError(f"This picture is of a Run, such as wb.run returns, not of {type(run).__name__}.")
    return run


def evidence(run: Run) -> Evidence:
    return checked_run(run)._evidence


def with_evidence(run: Run, **changes: Any) -> Run:
    return replace(run, _evidence=replace(run._evidence, **changes))


def ladder_request(run: Run) -> RunRequest | None:
    """The run's request, if it has other rungs and sizes that may be shown beside it."""
    request = run._evidence.request
    return None if request is None or request.is_answer or isinstance(request.operation, BareLaunch) else request


def timed_request(run: Run) -> RunRequest | None:
    """The ladder's request at the sizes that the run's time is for."""
    return run._evidence.stands_for or ladder_request(run)


def verdict_of(run: Run) -> str:
    """The status, or for a failure the first finding's kind."""
    return run.findings[0].kind if run.status == "failed" else run.status


def without_arrays(run: Run) -> Run:
    """A copy with no arrays and no trace, for keeping many runs. A picture makes them again from the request."""
    return with_evidence(replace(run, inputs={}, outputs={}), job=None, comparisons={}, inspection=None, export=None)
