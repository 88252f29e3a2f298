"""Which file is whose answer to what."""

import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from pathlib import Path

from workbench.compiler.source.reading import decoded
from workbench.course.marking.handed_in import UNREADABLE, File, files_in
from workbench.course.marking.marks import Mark
from workbench.system.limits import limits

_ARCHIVES = (".tar", ".gz", ".tgz", ".rar", ".7z", ".zip")
_MAY_BE_WORK = (".cu", ".cpp", ".c", ".txt", *_ARCHIVES)
_ALIKE = 0.8


@dataclass(frozen=True)
class Submission:
    student: str
    exercise: str
    source: str = ""
    mark: Mark | None = None
    """Where there is nothing to run."""
    is_missing: bool = False


@dataclass
class Submissions:
    found: list[Submission] = field(default_factory=list)
    students: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def folded(name: str) -> str:
    """A name in one form, however a file system or a typist spelled it."""
    return unicodedata.normalize("NFC", name).strip().casefold()


def collect(path: Path, known: Collection[str], wanted: Sequence[str], roster: Sequence[str] | None) -> Submissions:
    """Gather the answers to the `wanted` exercises, or else to any of the `known` that somebody answered."""
    exercise_of, result = {folded(f"{name}.cu"): name for name in known}, Submissions()
    listed = {folded(name): name for name in roster or ()}
    files = list(files_in(path))
    answers = [each for each in files if each.parts and folded(each.parts[-1]) in exercise_of]
    top = int(_is_wrapped(answers, path, listed))
    result.notes += [f"The students are taken to be the folders in {each.parts[0]}." for each in answers[:top]]
    copies: dict[tuple[str, str], list[File]] = {}
    strays: dict[str, list[str]] = {}
    students = dict.fromkeys(roster or ())
    for each in files:
        if len(each.parts) <= top + (not each.problem):
            result.notes += [each.problem or f"{'/'.join(each.parts)} is in no student's folder."] * bool(
                each.problem or each in answers
            )
            continue
        # Above a student's folder there may be one for their section.
        folders = each.parts if each.problem else each.parts[:-1]
        student = next((listed[folded(part)] for part in folders if folded(part) in listed), each.parts[top])
        name = folded(each.parts[-1])
        students[student] = None
        if each.problem:
            result.found.append(Submission(student, "", mark=Mark(None, f"review: {each.problem}")))
        elif name in exercise_of:
            copies.setdefault((student, exercise_of[name]), []).append(each)
        elif name.endswith(_MAY_BE_WORK):
            strays.setdefault(student, []).append(each.parts[-1])
    if roster and answers and not any(student in roster for student, _ in copies):
        raise ValueError(
            f"Nobody in {path} is on the roster, which starts with {roster[0]!r}. Name the folders as it does."
        )
    result.notes += [
        f"{student} has {exercise}.cu in {len(found)} folders. If those are students, give a --roster."
        for (student, exercise), found in copies.items()
        if len(found) > 1 and not roster
    ]
    exercises = list(dict.fromkeys(wanted)) or sorted({exercise for _, exercise in copies})
    for student in students:
        for exercise in exercises:
            if (student, exercise) in copies:
                result.found.append(_read(student, exercise, copies[student, exercise]))
            elif like := [name for name in strays.get(student, ()) if _may_hold(name, exercise)]:
                reason = f"review: there is no {exercise}.cu, but there is {like[0]}"
                result.found.append(Submission(student, exercise, mark=Mark(None, reason)))
            elif roster is not None:
                result.found.append(Submission(student, exercise, mark=Mark(0.0, "missing"), is_missing=True))
    result.students = list(students)
    result.notes += [f"{each} is not on the roster." for each in students if roster is not None and each not in roster]
    return result


def _may_hold(file: str, exercise: str) -> bool:
    stem = folded(file).partition(".")[0]
    return folded(file).endswith(_ARCHIVES) or SequenceMatcher(None, stem, folded(exercise)).ratio() >= _ALIKE


def _is_wrapped(answers: Sequence[File], path: Path, listed: Collection[str]) -> bool:
    """Whether one folder holds the whole class, as when a folder is zipped, and is not itself a student's."""
    tops = {each.parts[0] for each in answers}
    if len(tops) != 1 or min(len(each.parts) for each in answers) < 3:
        return False
    if listed:
        return folded(min(tops)) not in listed and any(folded(each.parts[1]) in listed for each in answers)
    answered = {(each.parts[1], folded(each.parts[-1])) for each in answers}
    is_shared = len({name for _, name in answered}) < len(answered)
    return is_shared or folded(min(tops)) == folded(path.stem)


def _read(student: str, exercise: str, copies: Sequence[File]) -> Submission:
    def unmarked(score: float | None, reason: str) -> Submission:
        return Submission(student, exercise, mark=Mark(score, reason))

    if not (readable := [each for each in copies if each.open]):
        return unmarked(0.0, f"{exercise}.cu is a link, and links are not followed")
    try:
        contents = {each.read(limits.source_bytes + 1) for each in readable}
    except UNREADABLE as error:
        return unmarked(None, f"review: {exercise}.cu cannot be read: {error}")
    if len(contents) > 1:
        return unmarked(
            None, f"review: there are different answers: {', '.join('/'.join(each.parts) for each in readable)}"
        )
    if len(raw := contents.pop()) > limits.source_bytes:
        return unmarked(0.0, f"{exercise}.cu is over {limits.source_bytes:,} bytes")
    return Submission(student, exercise, decoded(raw))
