"""A run that is to have a time. With no GPU it has an estimate, and sizes too large to emulate are checked smaller."""

from dataclasses import replace

from workbench.analysis.estimates import attach, estimate_request
from workbench.analysis.recorded import recorded_time
from workbench.core.finding import lost_worker
from workbench.core.request import RunRequest
from workbench.core.result import Run, evidence, with_evidence
from workbench.ops.fitting import checkable
from workbench.ops.problem import Problem
from workbench.ops.sizes import describe
from workbench.ops.sources import is_edited
from workbench.runner.execution import Options
from workbench.runner.workspace import Workspace

_FAULTS = ("misaligned", "out-of-bounds", "assert", "barrier", "crash")


def smaller_for(problem: Problem, request: RunRequest, device: str, is_patient: bool) -> RunRequest | None:
    """The request that is checked in this one's place, if there must be one."""
    return None if device == "gpu" or is_patient or problem.given else checkable(request)


def checked(
    problem: Problem,
    workspace: Workspace,
    request: RunRequest,
    options: Options,
    keep: bool = False,
    is_patient: bool | None = None,
) -> Run:
    is_patient = options.timeout is not None if is_patient is None else is_patient
    if not (smaller := smaller_for(problem, request, workspace.device, is_patient)):
        return problem.run(workspace, request, options, keep)
    run = Problem(problem.operation, smaller.values, problem.seed).run(workspace, smaller, options)
    note = (
        "These sizes are too large to emulate, so it was checked at "
        f"{describe(problem.operation, smaller.values, ())}, "
        "and the pictures of its threads are of that. Its time is for the sizes that you asked for."
    )
    return with_evidence(replace(run, notes=[note, *run.notes]), stands_for=request)


def estimated(
    problem: Problem, workspace: Workspace, request: RunRequest, run: Run, unless_recorded: bool = False
) -> Run:
    """The run, with an estimate if it passed on the emulator, or with a fault that only the real sizes show."""
    is_counted = run.inspected == "full" and not evidence(run).stands_for
    is_spare = unless_recorded and is_counted and not is_edited(request) and recorded_time(request)
    if run.ok and run.device == "cpu" and not is_spare:
        guess = estimate_request(workspace, request, problem)
        faults = [each for each in guess.findings if each.kind in _FAULTS and each.severity == "error"]
        if faults and evidence(run).stands_for and not lost_worker(*faults):
            note = "That fault is at the sizes that you asked for, in a sample of their blocks."
            return replace(run, findings=[*faults, *run.findings], notes=[note, *run.notes])
        run = replace(run, notes=[*run.notes, f"Its time has no estimate. {guess.reason}"]) if guess.reason else run
        attach(run, guess)
    return run
