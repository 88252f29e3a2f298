"""Every bug of the gallery, by name."""

from workbench.core.result import Run
from workbench.course.bugs import in_kernels as bugs_in_kernels
from workbench.course.bugs import in_ladders as bugs_in_ladders
from workbench.course.bugs import in_layers as bugs_in_layers
from workbench.course.bugs import in_libraries as bugs_in_libraries
from workbench.course.bugs.bug import Bug

BUGS = {
    each.operation.name: each
    for each in (*bugs_in_layers.BUGS, *bugs_in_libraries.BUGS, *bugs_in_kernels.BUGS, *bugs_in_ladders.BUGS)
}


def find_bug(name: str) -> Bug:
    if name not in BUGS:
        raise ValueError(f"There is no bug {name!r}. The choices are: {', '.join(BUGS)}.")
    return BUGS[name]


def kinds_found(run: Run) -> list[str]:
    """The kinds of error in a run. A refusal counts, or a form that never ran would pass for clean."""
    return (
        ["refused"]
        if run.reason
        else list(dict.fromkeys(each.kind for each in run.findings if each.severity == "error"))
    )
