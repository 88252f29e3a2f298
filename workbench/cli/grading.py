"""`workbench grade`."""

import csv
import hashlib
import io
import re
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from workbench.cli.output import print_json, print_table
from workbench.cli.settings import names_in
from workbench.course.exercises.checker import fresh_seed
from workbench.course.exercises.lookup import find_assignment, folders_of_exercises
from workbench.course.marking.journal import Journal
from workbench.course.marking.marking import marks_of
from workbench.course.marking.marks import Mark
from workbench.course.marking.roster import read_roster
from workbench.course.marking.submissions import Submission, collect
from workbench.ops.problem import checked_seed
from workbench.runner.pool import find_gpu
from workbench.system.folders import move_aside, write_atomically
from workbench.system.status_line import StatusLine
from workbench.system.tables import as_csv
from workbench.ui.pages.feedback import feedback_page

_DEVICE_ON_WINDOWS = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d) *(\.|$)")

Marked = Sequence[tuple[Submission, Mark]]


def grade(options: Namespace) -> bool:
    """Mark a class. Succeeds once every answer has a row, whatever the marks."""
    out: Path = options.out
    wanted = names_in(options.exercise)
    roster = read_roster(options.roster) if options.roster else None
    handed_in = collect(options.submissions, folders_of_exercises(options.exercises), wanted, roster)
    names = {*wanted, *(each.exercise for each in handed_in.found if each.exercise)}
    assignments = {name: find_assignment(name, options.exercises) for name in names}
    _say(*handed_in.notes)
    if not handed_in.found:
        raise ValueError(f"{options.submissions} holds no answers. Lay them out as STUDENT/EXERCISE.cu.")
    if out.is_dir():
        raise ValueError(f"--out must name a file, and {out} is a folder.")
    if options.speed and not options.scheduler and isinstance(obstacle := find_gpu(), str):
        raise ValueError(f"--speed needs a GPU. No GPU can be used: {obstacle}.")
    if unsolved := [name for name, each in assignments.items() if options.speed and each.lacks_a_peer]:
        raise ValueError(f"--speed needs the solution.cu of {unsolved[0]}.")
    journal = Journal(out.with_name(f"{out.stem}-progress.jsonl"))
    seed = checked_seed(next(each for each in (options.seed, journal.seed, fresh_seed()) if each is not None))
    journal.append({"seed": seed})
    _say(*journal.notes)
    try:
        with StatusLine(in_a_log=True) as line:
            marks = marks_of(handed_in.found, assignments, journal, seed, options.speed, options.scheduler, line.show)
    except KeyboardInterrupt:
        _say("Stopped. The same command goes on from here.")
        raise
    marked = list(zip(handed_in.found, marks, strict=True))
    by_student = {name: [pair for pair in marked if pair[0].student == name] for name in handed_in.students}
    rows = [
        {"student": each.student, "exercise": each.exercise, "score": mark.score, "reason": mark.reason}
        for own in by_student.values()
        for each, mark in own
    ]
    totals = [_total(name, own, len(assignments)) for name, own in by_student.items()]
    feedback = _write(out, rows, totals, by_student, journal, seed)
    if options.json:
        print_json({"version": 1, "seed": seed, "marks": rows, "totals": totals, "notes": handed_in.notes})
    else:
        table = [[f"{v:g}" if isinstance(v, float) else _printable(str(v)) for v in each.values()] for each in totals]
        print_table([[name.replace("_", " ") for name in totals[0]], *table])
        print(f"\nSeed {seed}. The marks are in {out}, with the totals beside them, and feedback in {feedback}.")
    return True


def _total(student: str, own: Marked, exercises: int) -> dict[str, Any]:
    scores = [mark.score for _, mark in own]
    handed_in = {each.exercise for each, _ in own if each.exercise and not each.is_missing}
    return {
        "student": student,
        "total": round(float(sum(filter(None, scores))), 3),
        "out_of": exercises,
        "missing": exercises - len(handed_in),
        "to_review": scores.count(None),
    }


def _write(
    out: Path, rows: Sequence[Any], totals: Sequence[Any], by_student: dict[str, Any], journal: Journal, seed: int
) -> Path:
    for path, table in ((out, rows), (out.with_name(f"{out.stem}-totals.csv"), totals)):
        contents = as_csv(table).encode(errors="replace")
        if path.is_file() and (old := path.read_bytes()) != contents:
            if _digest(old) != journal.written.get(path.name):
                _say(f"{path.name} is not as marking left it, so it is kept as {move_aside(path).name}.")
            elif path == out and not _subjects(old) <= _subjects(contents):
                _say(f"{path.name} had rows that this marking has not, so it is kept as {move_aside(path).name}.")
        write_atomically(path, contents)
        journal.append({"written": {path.name: _digest(contents)}})
    folder, taken = out.with_name(f"{out.stem}-feedback"), set[str]()
    for student, own in by_student.items():
        name = re.sub(r"[^\w .@-]", "_", student)[:60].strip(". ")
        name = name.encode(encoding := sys.getfilesystemencoding(), "replace").decode(encoding).replace("?", "_")
        if not name or name.casefold() in taken or _DEVICE_ON_WINDOWS.match(name):
            name = f"{_digest(ascii(student).encode())[:6]}-{name}"
        taken.add(name.casefold())
        write_atomically(folder / f"{name}.html", feedback_page(student, own, seed).encode(errors="replace"))
    return folder


def _subjects(sheet: bytes) -> set[tuple[str, ...]]:
    return {tuple(row[:2]) for row in csv.reader(io.StringIO(sheet.decode()))}


def _digest(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()


def _printable(text: str) -> str:
    """Mask control codes, which a file's name could send to the terminal."""
    return "".join(each if each.isprintable() else "?" for each in text)


def _say(*notes: str) -> None:
    for each in notes:
        print(f"workbench: {_printable(each)}", file=sys.stderr)
