"""Mistakes in host code, each in a whole program."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from workbench.analysis.code import Change, changes
from workbench.core.finding import Kind
from workbench.course.bugs.bug import both_texts
from workbench.programs.build.building import Source
from workbench.programs.options import options_of
from workbench.programs.process import Terminal
from workbench.programs.report import ProgramRun
from workbench.programs.running import run_program
from workbench.programs.session.session import Settings
from workbench.system.progress import ProgressMonitor


@dataclass(frozen=True)
class ProgramBug:
    title: str
    symptom: str
    cause: str
    kind: Kind
    breaking: Mapping[str, str]
    """Pieces of the right program, and their wrong forms."""

    @functools.cached_property
    def texts(self) -> dict[str, str]:
        return dict(zip(("broken", "fixed"), both_texts("bugs/doubling_program", self.breaking), strict=True))

    def run(self, variant: str, device: str) -> ProgramRun:
        return run_text(self.texts[variant], device, ProgressMonitor())

    def fix(self) -> Change:
        return changes("broken", self.texts["broken"], "fixed", self.texts["fixed"])


def run_text(text: str, device: str, monitor: ProgressMonitor) -> ProgramRun:
    sources, options = [Source("program.cu", text, Path.cwd())], options_of({}, [], [])
    return run_program(sources, options, [], device, Terminal(stdin=b""), Settings(None, keeps_runs=True), monitor)


PROGRAM_BUGS = {
    "count_for_bytes": ProgramBug(
        "A quarter of the answer",
        "The first results are right, and the last three quarters are zeros or rubbish.",
        "cudaMemcpy counts bytes. It was given the number of floats, so most of the input never reached the card.",
        "uninitialized",
        {"on_card, values, n * sizeof(float)": "on_card, values, n"},
    ),
    "read_too_soon": ProgramBug(
        "Right only in the debugger",
        "On a card it often prints its input unchanged. Step through it slowly, and the answer is right.",
        "An asynchronous copy is only queued when the call returns. The host must wait before it reads the result.",
        "race",
        {"  cudaDeviceSynchronize();\n": ""},
    ),
    "launch_never_checked": ProgramBug(
        "The kernel that took no time",
        "Larger blocks made it a thousand times faster. No error is printed, and the output equals the input.",
        "A block has at most 1,024 threads, so nothing was launched. Only cudaGetLastError() would have said so.",
        "launch",
        {"threads = 256": "threads = 2048"},
    ),
}
