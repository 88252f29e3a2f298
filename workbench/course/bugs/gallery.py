"""Every bug of the gallery, by name."""

from workbench.core.result import Run
from workbench.course.bugs import in_16_bits_and_hopper as bugs_in_16_bits_and_hopper
from workbench.course.bugs import in_kernels as bugs_in_kernels
from workbench.course.bugs import in_ladders as bugs_in_ladders
from workbench.course.bugs import in_layers as bugs_in_layers
from workbench.course.bugs import in_libraries as bugs_in_libraries
from workbench.course.bugs.bug import Bug
from workbench.course.bugs.in_programs import PROGRAM_BUGS, ProgramBug
from workbench.programs.report import ProgramRun

BUGS = {
    each.operation.name: each
    for each in (
        *bugs_in_layers.BUGS,
        *bugs_in_libraries.BUGS,
        *bugs_in_kernels.BUGS,
        *bugs_in_ladders.BUGS,
        *bugs_in_16_bits_and_hopper.BUGS,
    )
}
EXHIBITS: dict[str, Bug | ProgramBug] = {**BUGS, **PROGRAM_BUGS}
"""Those of kernels, and then those of whole programs."""


def find_bug(name: str) -> Bug | ProgramBug:
    if name not in EXHIBITS:
        raise ValueError(f"There is no bug {name!r}. The choices are: {', '.join(EXHIBITS)}.")
    return EXHIBITS[name]


def kinds_found(run: Run | ProgramRun) -> list[str]:
    """The kinds of error in a run. A refusal counts, or a form that never ran would pass for clean."""
    return (
        ["refused"]
        if isinstance(run, Run) and run.reason
        else list(dict.fromkeys(each.kind for each in run.findings if each.severity == "error"))
    )
