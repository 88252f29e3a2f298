"""Marks a class, here or on a cluster."""

import contextlib
import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from workbench.core.profile import Profile
from workbench.course.exercises.checker import REVISION
from workbench.course.exercises.exercise import Assignment
from workbench.course.exercises.speed import current_model
from workbench.course.marking.journal import Journal
from workbench.course.marking.marks import Mark, MarkingTask, mark
from workbench.course.marking.submissions import Submission
from workbench.experiments.cluster import spread
from workbench.runner.pool import find_gpu
from workbench.system.folders import version
from workbench.system.limits import limits
from workbench.system.progress import ProgressMonitor

Marked = Sequence[tuple[Submission, Mark]]

_FIRST_RELEASE = json.loads(Path(__file__).with_name("first_release.json").read_bytes())
"""What went into a journal's keys then: the version, the limits' names, and our exercises' digests."""


def marks_of(
    submissions: Sequence[Submission],
    assignments: Mapping[str, Assignment],
    journal: Journal,
    seed: int,
    for_speed: bool,
    profile: Profile | None,
    scheduler: str | None,
    show: Callable[[str], None],
) -> Marked:
    """Mark each submission. Equal answers are checked once, and those in the journal not again.

    Times are estimated for `profile`, or with None measured.
    """

    def key_of(submission: Submission) -> str:
        assignment = assignments[submission.exercise]
        terms = [version(), seed, for_speed, vars(limits), REVISION]
        if profile and assignment.terms.speed_at and (for_speed or assignment.is_challenge):
            terms += [repr(profile), current_model()]
        return _key(assignment.digest, submission.source, terms)

    keys = [None if each.mark else key_of(each) for each in submissions]
    marks = dict(journal.marks)
    pending = {key: each for key, each in zip(keys, submissions, strict=True) if key and key not in marks}
    tasks = {
        key: MarkingTask(each.exercise, assignments[each.exercise].files, each.source, seed, for_speed, profile)
        for key, each in pending.items()
    }

    def report() -> None:
        show(f"{sum(key is None or key in marks for key in keys):,} of {len(keys):,} marked")

    report()
    with contextlib.closing(spread(mark, tasks, scheduler, needs_a_card=not profile)) as results:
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


def has_a_card(scheduler: str | None) -> bool:
    """Whether there is a GPU where the marks will be made."""
    with contextlib.closing(spread(_sees_a_card, {0: None}, scheduler, needs_a_card=True)) as results:
        return next(results)[1] is True


def _sees_a_card(task: None, monitor: ProgressMonitor | None) -> bool:
    return not isinstance(find_gpu(), str)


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
    if old is None or (task.for_speed and task.profile and assignment.terms.speed_at and old.score == found.score):
        return found
    return replace(old, fault=found.fault) if old.score == found.score else replace(found, earlier=old.score)


def _key(digest: str, source: str, terms: Sequence[object]) -> str:
    return hashlib.sha256(json.dumps([digest, source, terms]).encode()).hexdigest()[:32]
