"""One answer's mark. All that goes in or comes out is plain data, so that it can be made on another machine."""

import base64
import functools
from collections.abc import Mapping
from dataclasses import dataclass, replace

from workbench.course.checker import check_answer
from workbench.course.exercise import Assignment
from workbench.course.includes import confined
from workbench.model.timing import format_time
from workbench.ops.problem import Problem
from workbench.ops.sizes import checked_values, describe
from workbench.runner.execution import Options
from workbench.runner.watch import Watch
from workbench.runner.workspace import Workspace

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
    may_differ: bool = False
    """A busy machine may have been what stopped the compiler, so the next marking tries again."""


@dataclass(frozen=True)
class Paper:
    exercise: str
    files: Mapping[str, str]
    source: str
    seed: int
    for_speed: bool


def mark(paper: Paper, watch: Watch | None = None) -> Mark:
    assignment = _assignment(paper.exercise, tuple(paper.files.items()))
    check = check_answer(assignment, paper.source, paper.seed, watch)
    picture, run = check.picture(), check.run
    counts = (
        f"{'✓' if each.is_met else '✗'} {each}." + f" {each.measure.advice}" * (not each.is_met)
        for each in check.counts
    )
    found = Mark(
        check.score,
        check.reason[:_LONGEST_REASON],
        (*map(str, run.findings), *counts),
        tuple(each.line for each in run.findings if each.line and each.severity == "error"),
        run.stdout[:_MOST_PRINTED],
        base64.b64encode(picture._encoded("png", dots_per_inch=110)).decode() if picture else "",
        picture.headline if picture else "",
        may_differ=any(each._is_limit for each in run.findings),
    )
    is_timed = paper.for_speed and assignment.exercise._speed_at and check.score
    return _with_speed(found, assignment, paper, watch) if is_timed else found


@functools.lru_cache(64)
def _assignment(name: str, files: tuple[tuple[str, str], ...]) -> Assignment:
    return Assignment(name, dict(files))


def _with_speed(found: Mark, assignment: Assignment, paper: Paper, watch: Watch | None) -> Mark:
    """Against the solution, on the same card and the same inputs."""
    operation, options = assignment.operation_for(paper.source), Options(inspect=False, explain=False)
    problem = Problem(assignment.operation, checked_values(operation, assignment.exercise._speed_at or {}), paper.seed)
    with Workspace("gpu", watch) as workspace:
        best = problem.run(workspace, assignment.name, None, options, keep=True)
        problem.operation = operation
        if not (run := problem.run(workspace, assignment.name, confined(paper.source), options)).ok:
            workspace.replace_worker()
    if best.timing is None or any(each._lost for each in run.findings):
        failed = run if best.timing else best
        return replace(
            found, score=None, reason=f"review: it could not be timed: {failed.reason or failed.findings[0]}"
        )
    share, said = 0.0, f"but at {describe(operation, problem.values)} on the GPU it fails: {run._verdict}"
    if run.timing:
        share = min(1.0, _AS_FAST * best.timing.median_us / run.timing.median_us)
        said = f"{run.timing}, against the solution's {format_time(best.timing.median_us)}"
    score = round((1 - FOR_SPEED) * (found.score or 0) + FOR_SPEED * share, 3)
    return replace(found, score=score, reason=f"{found.reason}; {said}")
