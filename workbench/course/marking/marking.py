"""Marks a class, here or on a cluster."""

import contextlib
import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from workbench.course.exercises.checker import REVISION
from workbench.course.exercises.exercise import Assignment
from workbench.course.marking.journal import Journal
from workbench.course.marking.marks import Mark, MarkingTask, mark
from workbench.course.marking.submissions import Submission
from workbench.experiments.cluster import spread
from workbench.system.folders import version
from workbench.system.limits import limits

Marked = Sequence[tuple[Submission, Mark]]

_FIRST_RELEASE = json.loads(Path(__file__).with_name("first_release.json").read_bytes())
"""What went into a journal's keys then: the version, the limits' names, and our exercises' digests."""


def marks_of(
    submissions: Sequence[Submission],
    assignments: Mapping[str, Assignment],
    journal: Journal,
    seed: int,
    for_speed: bool,
    scheduler: str | None,
    show: Callable[[str], None],
) -> Marked:
    """Mark each submission. Equal answers are checked once, and those in the journal not again."""
    terms = [version(), seed, for_speed, vars(limits), REVISION]
    keys = [None if each.mark else _key(assignments[each.exercise].digest, each.source, terms) for each in submissions]
    marks = dict(journal.marks)
    pending = {key: each for key, each in zip(keys, submissions, strict=True) if key and key not in marks}
    tasks = {
        key: MarkingTask(each.exercise, assignments[each.exercise].files, each.source, seed, for_speed)
        for key, each in pending.items()
    }

    def report() -> None:
        show(f"{sum(key is None or key in marks for key in keys):,} of {len(keys):,} marked")

    report()
    with contextlib.closing(spread(mark, tasks, scheduler, needs_a_card=for_speed)) as results:
        for key, result in results:
            found = result if isinstance(result, Mark) else Mark(None, f"review: {type(result).__name__}: {result}")
            marks[key] = _against_the_first_release(found, tasks[key], assignments[tasks[key].exercise], journal)
            if found.score is not None:
                journal.add(key, marks[key])
            report()
    marked = [(each, each.mark or marks[key or ""]) for key, each in zip(keys, submissions, strict=True)]
    journal.notes += [
        f"{each.student}'s {each.exercise} scored {found.earlier:g} with an earlier release, and is now "
        + ("for review." if found.score is None else f"{found.score:g}.")
        for each, found in marked
        if found.earlier is not None
    ]
    return marked


def reason_for(submission: Submission, found: Mark) -> str:
    remarks = list(filter(None, [submission.remark, "late" * submission.is_late]))
    return "; ".join([found.reason.removesuffix("." * bool(remarks)), *remarks])


def _against_the_first_release(found: Mark, task: MarkingTask, assignment: Assignment, journal: Journal) -> Mark:
    """A mark of that release's stands word for word where today's checker agrees with its score.

    One class must not be marked by two checkers, so none is taken on trust.
    """
    own_limits = {name: getattr(limits, name) for name in _FIRST_RELEASE["limits"]}
    terms = [_FIRST_RELEASE["version"], task.seed, task.for_speed, own_limits]
    digests = (assignment.digest, _FIRST_RELEASE["exercises"].get(task.exercise))
    old = next(filter(None, (journal.marks.get(_key(each, task.source, terms)) for each in digests)), None)
    if old is None:
        return found
    return replace(old, fault=found.fault) if old.score == found.score else replace(found, earlier=old.score)


def _key(digest: str, source: str, terms: Sequence[object]) -> str:
    return hashlib.sha256(json.dumps([digest, source, terms]).encode()).hexdigest()[:32]
