"""One program's use of one device: its errors, its findings, and the parts that serve its calls."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn, TypeVar, cast

from workbench.backends.context import Context, Error
from workbench.core.finding import Finding, Kind, Rejected, Severity
from workbench.programs.report import ProgramLaunch
from workbench.programs.session.arrays import Arrays
from workbench.programs.session.blas import Blas
from workbench.programs.session.calls import ERROR_STRINGS, Client, Failure
from workbench.programs.session.copies import Copies
from workbench.programs.session.device import DeviceQueries
from workbench.programs.session.events import Events
from workbench.programs.session.generators import Generators
from workbench.programs.session.graphs import Graphs
from workbench.programs.session.launching import Launching
from workbench.programs.session.memory import Memory
from workbench.programs.session.modules import Modules
from workbench.programs.session.streams import Streams
from workbench.programs.sites import Site, not_served
from workbench.runner.execution import DEFAULT_SECONDS, Options
from workbench.runner.host import Host
from workbench.runner.workspace import Workspace

T = TypeVar("T")
_MOST_FINDINGS = 50


@dataclass(frozen=True)
class Settings:
    timeout: float | None = None
    keeps_runs: bool = False
    """Whether launches keep their arrays and traces, for pictures."""
    on_finding: Callable[[Finding], None] = lambda finding: None
    on_launch: Callable[[ProgramLaunch], None] = lambda launch: None

    def __post_init__(self) -> None:
        Options(timeout=self.timeout)  # which checks it


class RemoteContext:
    """A worker's Context, as its owner calls it. Any call may raise Rejected."""

    def __init__(self, workspace: Workspace, patience: float) -> None:
        workspace.call(patience, Host.open_context)
        workspace.holds_a_context = True
        self._workspace, self._patience = workspace, patience

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return lambda *arguments: self._workspace.call(self._patience, Host.in_context, method, *arguments)


class Session:
    def __init__(self, workspace: Workspace, client: Client, settings: Settings) -> None:
        self.workspace, self.client, self.settings = workspace, client, settings
        self.seconds = settings.timeout or DEFAULT_SECONDS[workspace.device]
        self._context = self.open_context(workspace)
        self.site = Site()
        self.array_sizes: Sequence[int] = (-1, -1)
        """Of the host's arrays that the call's first two arguments name. Negative where unknown."""
        self.notes: dict[str, None] = {}
        self._findings: dict[object, Finding] = {}
        self._last_error, self._unchecked = Error.Success, dict[Site, Error]()
        self.fault: Error | None = None
        """What a kernel ended with. The program hears of it when it next waits, and from every call after that."""
        self._has_heard = False
        self.device, self.memory, self.copies, self.arrays = (
            DeviceQueries(self),
            Memory(self),
            Copies(self),
            Arrays(self),
        )
        self.streams, self.events, self.graphs = Streams(self), Events(self), Graphs(self)
        self.modules, self.launching, self.blas, self.random = (
            Modules(self),
            Launching(self),
            Blas(self),
            Generators(self),
        )

    def open_context(self, workspace: Workspace) -> Context:
        # The emulator watches its own clock, to name the line. The worker's limit is the backstop.
        return cast(Context, RemoteContext(workspace, self.seconds + 10 * (workspace.device == "cpu")))

    @property
    def context(self) -> Context:
        self.raise_fault()
        return self._context

    @property
    def findings(self) -> list[Finding]:
        return sorted(self._findings.values(), key=lambda each: each.severity)

    def serve(self, site: Site, action: Callable[[], T], outlives_faults: bool = False) -> tuple[Error, T | None]:
        """Make a call. Raises Rejected where the program cannot go on."""
        self.site = site
        try:
            if self._has_heard and not outlives_faults:
                self.raise_fault()
            return Error.Success, action()
        except Failure as failure:
            if failure.mistake:
                self.report(failure.kind, failure.mistake)
            elif not site.is_checked and failure.error != self.fault:
                self._unchecked[site] = failure.error
            self._last_error = failure.error
            return failure.error, None

    def raise_fault(self) -> None:
        if self.fault:
            self._has_heard = True
            raise Failure(self.fault)

    def report(self, kind: Kind, message: str, site: Site | None = None, severity: Severity = "error") -> None:
        """Add a finding at a line of host code: that of the call in progress, unless another is given."""
        site = site or self.site
        self.add(Finding(kind, message, severity, site.line, file=site.file))

    def add(self, finding: Finding) -> None:
        """A fault that comes again, as in a loop, is one finding."""
        key = finding.kind, finding.severity, finding.file, finding.line, finding.buffer
        if key in self._findings:
            self._findings[key] = replace(self._findings[key], count=self._findings[key].count + finding.count)
        elif len(self._findings) < _MOST_FINDINGS:
            self._findings[key] = finding
            self.settings.on_finding(finding)

    def take_findings(self) -> list[Finding]:
        """The findings, after which it starts afresh, as for a notebook's next cell."""
        findings, self._findings = self.findings, {}
        return findings

    def refuse(self, what: str) -> NoReturn:
        """End the program at the call in progress, which needs something that is not served."""
        raise Rejected(not_served(what, self.site))

    def on_stage(self, stage: str) -> None:
        self.workspace.monitor.announce(stage)

    def last_error(self, clears: bool) -> int:
        error = self._last_error
        self._unchecked.clear()
        if clears:
            self._last_error = Error.Success
        return error

    @staticmethod
    def error_name(code: int) -> str:
        name = next((each.name for each in Error if each == code), None)
        return "unrecognized error code" if name is None else f"cuda{'Error' * bool(code)}{name}"

    @staticmethod
    def error_string(code: int) -> str:
        return next((text for each, text in ERROR_STRINGS.items() if each == code), "unrecognized error code")

    def reset(self) -> None:
        self.streams.synchronize_device()
        self.memory.free_all()

    def finish(self, has_ended_well: bool) -> None:
        """Add what shows only at the program's end."""
        for site, error in self._unchecked.items():
            said = f'{site.call} failed with "{ERROR_STRINGS[error]}", and nobody checked.'
            self.report("argument", f"{said} Test what each call returns.", site)
        self.copies.report_short_copies()
        self.streams.report_lost_output()
        if has_ended_well and not self.fault:
            self.memory.report_leaks()

    def close(self) -> None:
        self.launching.close()
        if self.fault and self.workspace.device == "gpu":
            self.workspace.replace_worker()
