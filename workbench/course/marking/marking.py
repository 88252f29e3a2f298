"""Marks a class, here or on a cluster."""

import contextlib
import hashlib
import json
from collections.abc import Callable, Mapping, Sequence

from workbench.course.exercises.exercise import Assignment
from workbench.course.marking.journal import Journal
from workbench.course.marking.marks import Mark, MarkingTask, mark
from workbench.course.marking.submissions import Submission
from workbench.experiments.cluster import spread
from workbench.system.folders import version
from workbench.system.limits import limits


def marks_of(
    submissions: Sequence[Submission],
    assignments: Mapping[str, Assignment],
    journal: Journal,
    seed: int,
    for_speed: bool,
    scheduler: str | None,
    show: Callable[[str], None],
) -> list[Mark]:
    """Mark each submission. Equal answers are checked once, and those in the journal not again."""
    terms = [version(), seed, for_speed, vars(limits)]
    keys = [None if each.mark else _key(assignments[each.exercise], each.source, terms) for each in submissions]
    marks = dict(journal.marks)
    tasks = {
        key: MarkingTask(each.exercise, assignments[each.exercise].files, each.source, seed, for_speed)
        for key, each in zip(keys, submissions, strict=True)
        if key and key not in marks
    }

    def report() -> None:
        show(f"{sum(key is None or key in marks for key in keys):,} of {len(keys):,} marked")

    report()
    with contextlib.closing(spread(mark, tasks, scheduler, needs_a_card=for_speed)) as results:
        for key, result in results:
            marks[key] = (
                result if isinstance(result, Mark) else Mark(None, f"review: {type(result).__name__}: {result}")
            )
            if marks[key].score is not None:
                journal.add(key, marks[key])
            report()
    return [each.mark or marks[key or ""] for key, each in zip(keys, submissions, strict=True)]


def _key(assignment: Assignment, source: str, terms: Sequence[object]) -> str:
    return hashlib.sha256(json.dumps([assignment.digest, source, terms]).encode()).hexdigest()[:32]
