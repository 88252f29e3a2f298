"""What a whole program did."""

from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from workbench.core.finding import Finding, has_error
from workbench.core.job import Device, Dim3, spelled
from workbench.core.result import Run


@dataclass(frozen=True, repr=False)
class ProgramLaunch:
    kernel: str
    file: str | None
    line: int | None
    grid: Dim3
    block: Dim3
    shared: int
    stream: int
    """Zero for the default one, and the others in the order of their creation."""
    us: float | None
    """Measured on a GPU, and estimated on the emulator. None if it did not finish, or has no estimate."""
    status: str
    is_repeat: bool = False
    """Its code and inputs were an earlier launch's, so it was not emulated again."""
    run: Run | None = None
    """For pictures. Launches beyond a kernel's first few share the latest one that was kept."""

    def __repr__(self) -> str:
        return f"{self.kernel}<<<{spelled(self.grid, self.grid)}, {spelled(self.block, self.block)}>>>: {self.status}"


@dataclass(frozen=True, repr=False)
class ProgramRun:
    device: Device
    stdout: str = ""
    stderr: str = ""
    exit_code: int | None = None
    """The program's own. None if it was not built, or was stopped."""
    findings: list[Finding] = field(default_factory=list)
    launches: list[ProgramLaunch] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    _lines: dict[tuple[str | None, int | None], str] = field(default_factory=dict)

    @property
    def ok(self) -> bool:
        return self.exit_code == 0 and not has_error(self.findings)

    def __repr__(self) -> str:
        return "\n  ".join([summary_of(self), *map(placed, self.findings), *self.notes])


def summary_of(run: ProgramRun) -> str:
    count, where = len(run.launches), "GPU" if run.device == "gpu" else "emulator"
    launches = f"{count:,} launch{'es' * (count != 1)} on the {where}"
    if run.exit_code is None:
        return f"It was stopped after {launches}." if count or run.stdout else "It did not run to its end."
    return f"It exited with {run.exit_code}, after {launches}."


def placed(finding: Finding) -> str:
    """A finding as a compiler would put it, so that an editor can go to its line."""
    place = ":".join(map(str, filter(None, [finding.file and PurePath(finding.file), finding.line])))
    return f"{place}{': ' * bool(place)}{finding.severity}: {finding.kind}: {finding.message}"


def source_line(run: ProgramRun, finding: Finding) -> str:
    """The finding's line with its number, or nothing where it has none."""
    text = run._lines.get((finding.file, finding.line))
    return f"{finding.line:>3} │ {text.strip()[:200]}" if text else ""


def launch_fields(launch: ProgramLaunch) -> dict[str, Any]:
    return {name: value for name, value in vars(launch).items() if name != "run"}
