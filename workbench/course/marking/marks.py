"""One answer's mark. All that goes in or comes out is plain data, so that it can be made on another machine."""

import base64
import functools
from collections.abc import Mapping
from dataclasses import dataclass

from workbench.core.profile import Profile
from workbench.core.result import verdict_of
from workbench.course.exercises.checker import check_shapes, with_speed
from workbench.course.exercises.exercise import Assignment
from workbench.plots.style import encoded
from workbench.system.progress import ProgressMonitor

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
    profile: Profile | None
    """The card that times are estimated for. With None they are measured."""


def mark(task: MarkingTask, monitor: ProgressMonitor | None = None) -> Mark:
    assignment = _assignment(task.exercise, tuple(task.files.items()))
    check = check_shapes(assignment, task.source, task.seed, monitor)
    is_undefined = check.score != 1
    if check.score == 1 if assignment.is_challenge else task.for_speed and assignment.terms.speed_at and check.score:
        check = with_speed(check, assignment, task.source, task.profile, monitor)
    picture, run = check.picture(), check.run
    counts = (f"{'✓' if each.is_met else '✗'} {each}." + f" {each.advice}" * (not each.is_met) for each in check.counts)
    return Mark(
        check.score,
        check.reason[:_LONGEST_REASON],
        (*map(str, run.findings), *counts),
        tuple(each.line for each in run.findings if each.line and each.severity == "error"),
        run.stdout[:_MOST_PRINTED],
        base64.b64encode(encoded(picture, "png", dots_per_inch=110)).decode() if picture else "",
        picture.headline if picture else "",
        next(
            (f"too many {each.measure.noun}" for each in check.counts if not each.is_met),
            "undefined behaviour" if is_undefined else "too slow where it is timed" * (check.score != 1),
        )
        if run.ok
        else verdict_of(run),
    )


@functools.lru_cache(64)
def _assignment(name: str, files: tuple[tuple[str, str], ...]) -> Assignment:
    return Assignment(name, dict(files))
