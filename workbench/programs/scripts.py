"""Runs a PyCUDA script in a process of its own. pycuda/main.py is the other end."""

import contextlib
import pickle
import queue
import sys
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from workbench.compiler.source.reading import read_source
from workbench.core.finding import Finding
from workbench.core.job import Device
from workbench.programs.process import SECONDS_TO_SAY_WHERE, Process, Terminal, overdue
from workbench.programs.report import ProgramLaunch, ProgramRun
from workbench.programs.session.session import Settings
from workbench.programs.sites import Site
from workbench.runner.execution import DEFAULT_SECONDS
from workbench.system.progress import ProgressMonitor

_POLL_SECONDS = 0.05
_START = "import sys; from workbench.programs.pycuda.main import main; sys.exit(main(*sys.argv[1:]))"


@dataclass
class _Told:
    findings: list[Finding] = field(default_factory=list)
    launches: list[ProgramLaunch] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    site: Site = field(default_factory=Site)
    is_in_a_call: bool = True

    def hear(self, what: str, value: Any, monitor: ProgressMonitor) -> None:
        if what == "finding":
            self.findings.append(value)
        elif what == "findings":
            self.findings = list(value)
        elif what == "launch":
            self.launches.append(value)
        elif what == "progress":
            monitor.report(value)
        elif isinstance(value, Site):
            self.site, self.is_in_a_call = value, what == "call"
        else:
            self.notes, self.is_in_a_call = value, False


def run_script(
    script: str,
    arguments: Sequence[str],
    device: Device,
    folder: Path,
    terminal: Terminal,
    settings: Settings,
    monitor: ProgressMonitor,
) -> ProgramRun:
    """Its workers keep their files in `folder`, since the script may be killed before it can remove them."""
    told, seconds = _Told(), settings.timeout or DEFAULT_SECONDS["cpu"]
    start = f"import sys; sys.path.append({str(Path(__file__).parents[2])!r}); {_START}"
    environment = {"PYTHONIOENCODING": "utf-8", "WORKBENCH_SCRATCH": str(folder)}
    with Process([sys.executable, "-Pu", "-c", start, script, *arguments], terminal, environment) as process:
        pickle.dump((device, settings.timeout, settings.keeps_runs), process.outgoing)
        process.outgoing.flush()
        has_ended = _listen(process, told, seconds, monitor)
        exit_code = process.wait(monitor) if has_ended else None
    findings = [*told.findings, *[overdue(seconds, told.site)] * (not has_ended), *process.ending(told.findings)]
    lines = {(each.file, each.line): _line(each) for each in findings}
    return ProgramRun(
        device,
        "".join(process.stdout),
        "".join(process.stderr),
        None if process.was_cut_off else exit_code,
        sorted(findings, key=lambda each: each.severity),
        told.launches,
        told.notes,
        lines,
    )


def _listen(process: Process, told: _Told, seconds: float, monitor: ProgressMonitor) -> bool:
    """Until the script ends, or has run for so many seconds with no call. Say whether it ended."""
    messages = queue.SimpleQueue[tuple[str, Any] | None]()

    def read() -> None:
        with contextlib.suppress(EOFError, OSError, ValueError, pickle.UnpicklingError):
            unpickler = pickle.Unpickler(process.incoming)
            while True:
                messages.put(unpickler.load())
        messages.put(None)

    threading.Thread(target=read, daemon=True).start()
    since, is_asked, has_gone = process.own_seconds(), False, False
    while True:
        monitor.check()
        try:
            if (message := messages.get(timeout=_POLL_SECONDS)) is None:
                return True
        except queue.Empty:
            if has_gone:  # though a process that it forked holds the pipe
                return True
            has_gone, silence = process.exit_code is not None, 0 if told.is_in_a_call else process.own_seconds() - since
            if silence > seconds + SECONDS_TO_SAY_WHERE:
                return False
            if silence > seconds and not is_asked:
                is_asked = True
                process.ask_where()
            continue
        told.hear(*message, monitor)
        if message[0] == "stopped":
            return False
        since = process.own_seconds()


def _line(finding: Finding) -> str:
    with contextlib.suppress(OSError, ValueError, IndexError):
        return read_source(Path(finding.file or "")).split("\n")[finding.line - 1] if finding.line else ""
    return ""
