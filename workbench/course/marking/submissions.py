"""A download becomes each student's answer to each exercise, and an account of every file in it."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from workbench.course.marking.choosing import Piece, answered_by, choose, exercise_in, read_piece
from workbench.course.marking.handed_in import files_in
from workbench.course.marking.marks import Mark
from workbench.course.marking.roster import Roster, folded
from workbench.course.marking.senders import Download, Sender, Sent, System

_HARDLY_ANY = 0.25
_MOST_NAMED = 3


@dataclass(frozen=True)
class Submission:
    student: str
    exercise: str
    source: str = ""
    mark: Mark | None = None
    """Where there is nothing to run."""
    is_missing: bool = False
    remark: str = ""
    """Which file was taken, where that is not plain."""
    is_late: bool = False


@dataclass(frozen=True)
class Account:
    """What became of a file."""

    file: str
    student: str
    outcome: str
    is_doubtful: bool = False
    """It may be work, and no mark came of it."""


@dataclass
class Submissions:
    found: list[Submission] = field(default_factory=list)
    students: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    files: list[Account] = field(default_factory=list)
    sent: dict[str, list[Sent]] = field(default_factory=dict)
    """By student."""
    set_work: list[str] = field(default_factory=list)
    """The exercises that were asked for, or else those that more than a stray file answers."""


def collect(path: Path, known: Collection[str], wanted: Sequence[str], roster: Roster | None) -> Submissions:
    """Gather the answers to the `wanted` exercises, or else to any of the `known` that somebody answered."""
    files = list(files_in(path))
    download = Download(files, path.stem, roster, lambda name: exercise_in(name, known))
    everything, result = list(map(download.sent, files)), Submissions()
    names = _Names(everything, roster)
    pieces: dict[str, list[Piece]] = {each.name: [] for each in (roster.students if roster else ())}
    for sent in everything:
        owners = list(map(names.of, sent.senders))
        if sent.file.is_hidden or sent.is_record or not owners:
            whose = "" if sent.file.is_hidden else ", ".join(owners)
            result.files.append(Account(sent.file.path, whose, _idle(sent), sent.file.may_be_work))
        for owner in () if sent.file.is_hidden else owners:
            result.sent.setdefault(owner, []).append(sent)
            pieces.setdefault(owner, []).extend([] if sent.is_record else [read_piece(sent, known)])
    answered = {name: {each for piece in own for each in answered_by(piece, known)} for name, own in pieces.items()}
    counts = Counter(each for own in answered.values() for each in own)
    exercises, most = list(dict.fromkeys(wanted)) or sorted(counts), max(counts.values(), default=0)
    result.set_work = [each for each in exercises if wanted or counts[each] > 1 + most / 5 or most < 3]
    if strays := [each for each in exercises if each not in result.set_work]:
        result.notes.append(
            f"Few answered {_listed(strays)}, so a gradebook leaves that out. To count it, give --exercise."
        )
    group = _canvas_group(result.sent, roster)
    for student, own in pieces.items():
        result.found += _answers(student, own, exercises, known, result, roster, group)
        result.files += [
            Account(each.sent.file.path, student, _outcome(each, known), each.may_hold_an_answer and not each.outcomes)
            for each in own
        ]
    result.students = list(pieces)
    unclaimed = [each.file for each in everything if not each.senders and each.file.may_be_work]
    with_answers = {each.student for each in result.found if each.source} | {
        n for n in answered if answered[n] & set(exercises)
    }
    _check_the_match(path, result.sent, with_answers, [each.path for each in unclaimed], roster, exercises)
    if any(not each.system for sent in everything for each in sent.senders):
        result.notes += [f"The students are taken to be the folders in {each}." for each in download.wrapper]
    result.notes += [
        each.problem or f"{each.path} is in no student's folder, and was not marked." for each in unclaimed
    ]
    result.notes += [f"{each} is not on the roster." for each in pieces if roster and not roster.called(each)]
    result.notes += [] if roster else _sections(pieces)
    return result


class _Names:
    """The name that each sender has in the sheets. Namesakes who are not on a roster get their ids too."""

    def __init__(self, everything: Sequence[Sent], roster: Roster | None) -> None:
        self._roster, self._ids = roster, defaultdict[str, set[str]](set)
        for sender in (each for sent in everything for each in sent.senders):
            self._ids[folded(sender.name)].update(list(sender.ids.values())[:1])

    def of(self, sender: Sender) -> str:
        if self._roster and (listed := self._roster.find(sender.ids, sender.name)):
            return listed.name
        is_taken = len(self._ids[folded(sender.name)]) > 1 or (self._roster and self._roster.called(sender.name))
        return f"{sender.name} ({next(iter(sender.ids.values()))})" if is_taken and sender.ids else sender.name


def _answers(
    student: str,
    pieces: Sequence[Piece],
    exercises: Sequence[str],
    known: Collection[str],
    result: Submissions,
    roster: Roster | None,
    group: str | None,
) -> Iterator[Submission]:
    sent = result.sent.get(student, [])
    choices = {each: choose(pieces, each, known, is_the_only_one=result.set_work == [each]) for each in exercises}
    unread = [each.sent.file.problem for each in pieces if each.sent.file.problem]
    yield from (Submission(student, "", mark=Mark(None, f"review: {each}")) for each in unread)
    left = [each for each in pieces if not (each.outcomes or answered_by(each, known))]
    has_answers, is_late = len(left) < len(pieces), bool(sent) and _is_late_by(roster, student)
    for exercise, choice in choices.items():
        doubtful = [each for each in left if each.named_for in (None, exercise)]
        doubtful = [each for each in doubtful if each.may_hold_an_answer or not has_answers]
        later = [
            each.name
            for each in doubtful
            if choice and choice.sent and each.sent.attempt > choice.sent.attempt and each.may_hold_an_answer
        ]
        if later:
            mark = Mark(None, f"review: the last attempt has no answer that can be read, but {_listed(later)}")
            yield Submission(student, exercise, mark=mark)
        elif choice and choice.sent:
            late = is_late or choice.sent.is_late
            yield Submission(student, exercise, choice.source, choice.mark, remark=choice.remark, is_late=late)
        elif doubtful and all(each.sent.file.problem for each in doubtful):
            continue  # the archive has its own row
        elif doubtful or (sent and not pieces):
            among = _listed([each.name for each in doubtful]) or "text typed into the course system"
            mark = Mark(None, f"review: no answer to {exercise} was found, but there is {among}")
            yield Submission(student, exercise, mark=mark, is_late=is_late or any(each.is_late for each in sent))
        elif not sent and _is_submitted_by(roster, student):
            mark = Mark(None, "review: the roster says that work was submitted, but the download has none")
            yield Submission(student, exercise, mark=mark, is_late=_is_late_by(roster, student))
        elif not sent and group:
            mark = Mark(None, f"review: they sent nothing, but a group such as {group} sends one file for all")
            yield Submission(student, exercise, mark=mark)
        elif roster:
            yield Submission(student, exercise, mark=Mark(0.0, "missing"), is_missing=True)


def _canvas_group(sent: Mapping[str, Sequence[Sent]], roster: Roster | None) -> str | None:
    """A group's name. Canvas gives its work one member's id, and does not say who the others are."""
    for student, own in sent.items() if roster else ():
        for sender in (each.senders[0] for each in own if each.senders[0].system is System.CANVAS):
            words = re.findall(r"[a-z]{2,}", folded(student))
            if words and "," in student and not any(each in folded(sender.name) for each in words):
                return sender.name
    return None


def _status(roster: Roster | None, student: str, *headings: str) -> str:
    return folded(roster.cell(listed, *headings)) if roster and (listed := roster.called(student)) else ""


def _is_late_by(roster: Roster | None, student: str) -> bool:
    """Moodle says so in its worksheet, and Gradescope in its scores."""
    columns = [
        folded(each)
        for each in (roster.headings if roster else ())
        if "lateness" in folded(each) and "total" not in folded(each)
    ]
    lateness = _status(roster, student, *columns) if len(columns) == 1 else ""
    return "late" in _status(roster, student, "status").split() or bool(lateness.strip("0:"))


def _is_submitted_by(roster: Roster | None, student: str) -> bool:
    return _status(roster, student, "status").startswith(("submitted", "graded", "ungraded"))


def _idle(sent: Sent) -> str:
    """Why a file that is no student's work was passed over."""
    if sent.file.is_hidden:
        return "not marked: it is hidden, or the system's own"
    if sent.is_record:
        return "not marked: it is the course system's record"
    return f"not marked: {sent.file.problem or 'nothing says whose it is'}"


def _outcome(piece: Piece, known: Collection[str]) -> str:
    if piece.outcomes:
        return "; ".join(piece.outcomes)
    if others := answered_by(piece, known):
        return f"not marked: it answers {_listed(sorted(others))}, which was not asked for"
    if problem := piece.sent.file.problem or (piece.obstacle and piece.obstacle.reason.removeprefix("review: ")):
        return f"not marked: {problem}"
    if any(each.kernels for each in piece.listings):
        return "not marked: neither its name nor its kernel's says which exercise it answers"
    return (
        f"not marked: {'it holds no kernel' if piece.sent.file.is_readable_kind else 'files of this kind are not read'}"
    )


def _check_the_match(
    path: Path,
    senders: Collection[str],
    with_answers: Collection[str],
    unclaimed: Sequence[str],
    roster: Roster | None,
    exercises: Sequence[str],
) -> None:
    """Refuse a download that fits so badly that most of the class would get a 0 for our misreading it."""
    strangers = [each for each in senders if roster and not roster.called(each)]
    matched, expected = len(senders) - len(strangers), len(senders) + len(unclaimed)
    if matched < _HARDLY_ANY * min(expected, len(roster.students) if roster else expected):
        others = _listed([*strangers, *unclaimed])
        if not roster:
            raise ValueError(f"Nothing says whose most of {path} is: {others}. Lay it out as STUDENT/EXERCISE.cu.")
        raise ValueError(
            f"{f'Only {matched} of the {expected} senders' if matched else 'Nobody'} in {path} is on the roster, which "
            f"starts with {roster.students[0].name!r}. It lacks {others}. Is it this class's, from the same system?"
        )
    if len(with_answers) < _HARDLY_ANY * len(senders):
        advice = "Is it the right download?" if len(exercises) == 1 else "If one was set, name it with --exercise."
        raise ValueError(
            f"Only {len(with_answers)} of the {len(senders)} students in {path} sent a file that answers "
            f"{_listed(exercises) or 'an exercise'} by its name or its kernel's. {advice}"
        )


def _sections(pieces: dict[str, list[Piece]]) -> Iterator[str]:
    for student, own in pieces.items():
        for name, copies in Counter(folded(each.sent.own[-1]) for each in own if each.named_for).items():
            if copies > 1 and not any(sender.system for each in own for sender in each.sent.senders):
                yield f"{student} has {name} in {copies} folders. If those are students, give a --roster."


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:_MOST_NAMED]) + f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
