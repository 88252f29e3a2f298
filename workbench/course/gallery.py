"""Every bug of the gallery, by name."""

from workbench.course import bugs_in_kernels, bugs_in_layers, bugs_in_libraries
from workbench.course.bug import Bug
from workbench.model.run import Run

BUGS = {each.operation.name: each for each in (*bugs_in_layers.BUGS, *bugs_in_libraries.BUGS, *bugs_in_kernels.BUGS)}


def find_bug(name: str) -> Bug:
    if name not in BUGS:
        raise ValueError(f"There is no bug {name!r}. The choices are: {', '.join(BUGS)}.")
    return BUGS[name]


def kinds_found(run: Run) -> list[str]:
    """A refusal counts, so that a form which never ran cannot pass for a clean one."""
    return (
        ["refused"]
        if run.reason
        else list(dict.fromkeys(each.kind for each in run.findings if each.severity == "error"))
    )
