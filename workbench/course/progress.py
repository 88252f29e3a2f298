"""How far a learner has come. It is worked out from the saved answers, so there is no record to lose or to go stale."""

import contextlib
import hashlib
import json
import re
from dataclasses import dataclass

from workbench.course.exercises.answers import Answer
from workbench.course.exercises.checker import FOR_BEING_RIGHT, REVISION, check_answer
from workbench.course.exercises.exercise import Assignment
from workbench.course.exercises.lookup import Folder, find_assignment
from workbench.system.folders import NOTEBOOKS, cache_folder, write_atomically
from workbench.system.status_line import StatusLine

_SEED, _VERSION = 0, 1


@dataclass(frozen=True)
class Lesson:
    file: str
    title: str
    """With its number."""
    exercises: list[str]


@dataclass(frozen=True)
class Attempt:
    score: float | None
    """None where the answer could not be marked."""
    is_done: bool
    """It has full marks, or is a right answer to an open challenge."""
    saved_at: float


def lessons() -> list[Lesson]:
    found = []
    for path in sorted(NOTEBOOKS.glob("[0-9][0-9]_*.ipynb")):
        text = "\n".join("".join(cell["source"]) for cell in json.loads(path.read_bytes())["cells"])
        if title := re.search(r"^# (\d+\. .*)", text, re.MULTILINE):
            found.append(Lesson(path.name, title[1], re.findall(r'^wb\.exercise\("(\w+)"\)$', text, re.MULTILINE)))
    return found


def attempts_in(folder: Folder, course: list[Lesson]) -> dict[str, Attempt]:
    """The exercises whose saved answer is no longer the stub, by name."""
    answers = {name: Answer(name, folder) for lesson in course for name in lesson.exercises}
    found = {}
    with StatusLine() as status:
        for name, answer in answers.items():
            if not answer.path.is_file():
                continue
            assignment, saved_at = find_assignment(name), answer.path.stat().st_mtime
            try:
                source = answer.read() or ""
            except (OSError, ValueError):
                found[name] = Attempt(None, False, saved_at)
                continue
            if source.split() != assignment.files["stub.cu"].split():
                score = _score(assignment, source, status)
                enough = FOR_BEING_RIGHT if assignment.is_challenge else 1
                found[name] = Attempt(score, (score or 0) >= enough, saved_at)
    return found


def lesson_to_go_on_with(course: list[Lesson], attempts: dict[str, Attempt]) -> Lesson | None:
    """The first with an exercise left, counting from the one that was last worked on."""
    latest = max(attempts, key=lambda name: attempts[name].saved_at, default=None)
    start = next((at for at, lesson in enumerate(course) if latest in lesson.exercises), 0)
    done = {name for name, each in attempts.items() if each.is_done}
    return next((each for each in course[start:] + course[:start] if not done.issuperset(each.exercises)), None)


def _score(assignment: Assignment, source: str, status: StatusLine) -> float | None:
    """An answer's score. Checking takes a second or so, so it is cached."""
    key = json.dumps([_VERSION, REVISION, assignment.digest, source]).encode()
    path = cache_folder() / "scores" / hashlib.sha256(key).hexdigest()[:32]
    with contextlib.suppress(OSError, ValueError):
        return float(path.read_bytes())
    status.show(f"Checking your answer to {assignment.name}…")
    if (score := check_answer(assignment, source, _SEED).score) is not None:
        with contextlib.suppress(OSError):
            write_atomically(path, str(score).encode())
    return score
