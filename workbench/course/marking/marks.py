"""One answer's mark. All that goes in or comes out is plain data, so that it can be made on another machine."""

import base64
import functools
from collections.abc import Mapping
from dataclasses import dataclass, replace

from workbench.core.finding import lost_worker
from workbench.core.request import RunRequest
from workbench.core.result import evidence, verdict_of
from workbench.core.timing import format_time
from workbench.course.exercises.checker import check_answer
from workbench.course.exercises.exercise import Assignment
from workbench.course.exercises.includes import confined
from workbench.ops.choosing import kernels_of
from workbench.ops.problem import Problem
from workbench.ops.sizes import checked_values, describe
from workbench.plots.style import encoded
from workbench.runner.execution import Options
from workbench.runner.workspace import Workspace
from workbench.system.progress import ProgressMonitor

FOR_SPEED = 0.2
_AS_FAST = 1.1
_LONGEST_REASON, _MOST_PRINTED = 400, 2000


@dataclass(frozen=True)
class Mark:
    score: float | None
    """None for review."""
    reason: str
    details: tuple[str, ...] = ()
    lines: tuple[int, ...] = ()
    """At fault."""
    printed: str = ""
    picture: str = ""
    """A PNG, in base 64."""
    caption: str = ""
    fault: str = ""
    """What cost it marks, in words that are the same for all answers with that fault."""
    earlier: float | None = None
    """Its score with an earlier release, where that was another."""


@dataclass(frozen=True)
class MarkingTask:
    exercise: str
    files: Mapping[str, str]
    source: str
    seed: int
    for_speed: bool


def mark(task: MarkingTask, monitor: ProgressMonitor | None = None) -> Mark:
    assignment = _assignment(task.exercise, tuple(task.files.items()))
    check = check_answer(assignment, task.source, task.seed, monitor)
    picture, run = check.picture(), check.run
    counts = (f"{'✓' if each.is_met else '✗'} {each}." + f" {each.advice}" * (not each.is_met) for each in check.counts)
    found = Mark(
        check.score,
        check.reason[:_LONGEST_REASON],
        (*map(str, run.findings), *counts),
        tuple(each.line for each in run.findings if each.line and each.severity == "error"),
        run.stdout[:_MOST_PRINTED],
        base64.b64encode(encoded(picture, "png", dots_per_inch=110)).decode() if picture else "",
        picture.headline if picture else "",
        next(
            (f"too many {each.measure.noun}" for each in check.counts if not each.is_met),
            "undefined behaviour" * (check.score != 1),
        )
        if run.ok
        else verdict_of(run),
    )
    is_timed = task.for_speed and assignment.terms.speed_at and check.score
    return _with_speed(found, assignment, task, evidence(run).has_dynamic_shared, monitor) if is_timed else found


@functools.lru_cache(64)
def _assignment(name: str, files: tuple[tuple[str, str], ...]) -> Assignment:
    return Assignment(name, dict(files))


def _with_speed(
    found: Mark, assignment: Assignment, task: MarkingTask, with_dynamic_shared: bool, monitor: ProgressMonitor | None
) -> Mark:
    """Add the share for speed, against the solution on the same card and inputs."""
    operation, options = (
        assignment.operation_for(task.source, with_dynamic_shared),
        Options(inspect=False, explain=False),
    )
    problem = Problem(assignment.operation, checked_values(operation, assignment.terms.speed_at or {}), task.seed)
    with Workspace("gpu", monitor) as workspace:
        solution = problem.request(assignment.name, "gpu")
        best = problem.run(workspace, solution, options, keep=True)
        answer = RunRequest(operation, kernels_of(operation)[0], solution.values, confined(task.source), is_answer=True)
        if not (run := problem.run(workspace, answer, options)).ok:
            workspace.replace_worker()
    if best.timing is None or lost_worker(*run.findings):
        failed = run if best.timing else best
        return replace(
            found, score=None, reason=f"review: it could not be timed: {failed.reason or failed.findings[0]}"
        )
    share, said = 0.0, f"but at {describe(operation, problem.values)} on the GPU it fails: {verdict_of(run)}"
    if run.timing:
        share = min(1.0, _AS_FAST * best.timing.median_us / run.timing.median_us)
        said = f"{run.timing}, against the solution's {format_time(best.timing.median_us)}"
    score = round((1 - FOR_SPEED) * (found.score or 0) + FOR_SPEED * share, 3)
    return replace(found, score=score, reason=f"{found.reason}; {said}")
