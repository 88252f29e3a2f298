"""`workbench grade`."""

import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from workbench.cli.output import print_json, print_table
from workbench.cli.settings import names_in
from workbench.core.profile import Profile
from workbench.core.time_model import card_name
from workbench.course.exercises.checker import fresh_seed
from workbench.course.exercises.lookup import find_assignment, folders_of_exercises
from workbench.course.exercises.speed import marking_profile
from workbench.course.marking.gradebook import Gradebook, Result, system_of
from workbench.course.marking.journal import Journal
from workbench.course.marking.marking import Marked, has_a_card, marks_of, reason_for
from workbench.course.marking.roster import Roster, read_roster
from workbench.course.marking.sheets import Sheets
from workbench.course.marking.submissions import Submissions, collect
from workbench.ops.problem import checked_seed
from workbench.system.cards import find_profile
from workbench.system.folders import write_atomically
from workbench.system.status_line import StatusLine
from workbench.ui.pages.class_report import report_page
from workbench.ui.pages.feedback import feedback_page


def grade(options: Namespace) -> bool:
    """Mark a class. Succeeds once every answer has a row, whatever the marks."""
    out: Path = options.out
    wanted = names_in(options.exercise)
    assignments = {name: find_assignment(name, options.exercises) for name in wanted}
    roster = read_roster(options.roster) if options.roster else None
    handed_in = collect(options.submissions, folders_of_exercises(options.exercises), wanted, roster)
    answered = dict.fromkeys(each.exercise for each in handed_in.found if each.exercise not in ("", *assignments))
    assignments |= {name: find_assignment(name, options.exercises) for name in answered}
    notes = list(handed_in.notes)
    _say(*notes)
    if not (handed_in.found and handed_in.sent):
        raise ValueError(f"{options.submissions} holds no answers. Lay them out as STUDENT/EXERCISE.cu.")
    if out.is_dir():
        raise ValueError(f"--out must name a file, and {out} is a folder.")
    if unsolved := [name for name, each in assignments.items() if options.speed and each.lacks_a_peer]:
        raise ValueError(f"--speed needs the solution.cu of {unsolved[0]}.")
    profile = _profile(options)
    if profile and any(each.is_challenge or (options.speed and each.terms.speed_at) for each in assignments.values()):
        notes.append(f"Speed is marked by times estimated for {card_name(profile)}, and none was measured.")
        notes[-1] += " That card's figures have never been checked." * (not profile.is_measured)
    elif options.speed and not any(each.terms.speed_at for each in assignments.values()):
        notes.append("--speed changes nothing here, since none of these exercises has speed_at.")
    gradebook = _gradebook(options, roster, handed_in)
    journal = Journal(out.with_name(f"{out.stem}-progress.jsonl"))
    seed = checked_seed(next(each for each in (options.seed, journal.seed, fresh_seed()) if each is not None))
    journal.append({"seed": seed})
    try:
        with StatusLine(in_a_log=True) as line:
            marked = marks_of(
                handed_in.found, assignments, journal, seed, options.speed, profile, options.scheduler, line.show
            )
    except KeyboardInterrupt:
        _say(*journal.notes, "Stopped. The same command goes on from here.")
        raise
    notes += journal.notes + (gradebook.notes if gradebook else [])
    by_student = {name: [pair for pair in marked if pair[0].student == name] for name in handed_in.students}
    rows = [
        {"student": each.student, "exercise": each.exercise, "score": mark.score, "reason": reason_for(each, mark)}
        for each, mark in marked
    ]
    totals = [_total(name, own, len(assignments)) for name, own in by_student.items()]
    files = [{"file": each.file, "student": each.student, "outcome": each.outcome} for each in handed_in.files]
    sheets = Sheets(out, journal)
    for ending, table in {"": rows, "totals.csv": totals, "files.csv": files}.items():
        sheets.write(ending, _table(table))
    pages = {name: feedback_page(name, own, seed) for name, own in by_student.items()}
    paths = {name: path.relative_to(out.parent) for name, path in sheets.write_feedback(pages).items()}
    advice = [f"Read {sheets.beside('report.html')} first."]
    if gradebook:
        results = {name: _result(own, handed_in.set_work) for name, own in by_student.items()}
        path = sheets.write("gradebook.csv", gradebook.rows(results))
        advice.append(f'{path} has them under "{_printable(gradebook.heading)}", out of {gradebook.points:g}.')
    if upload := sheets.write_upload(pages, handed_in.sent):
        advice.append(f"Upload {upload} to hand the feedback back.")
    if roster and (addresses := {each.name: each.ids["email"] for each in roster.students if "email" in each.ids}):
        mail = [
            {"email": addresses[n], **total, "attachment": paths[n].as_posix()}
            for total in totals
            if (n := total["student"]) in addresses
        ]
        sheets.write("mail.csv", _table(mail))
    page = report_page(marked, handed_in.files, notes, seed, paths)
    write_atomically(sheets.beside("report.html"), page.encode(errors="replace"))
    _say(*notes[len(handed_in.notes) :], *sheets.notes)
    if options.json:
        print_json({"version": 1, "seed": seed, "marks": rows, "totals": totals, "notes": notes, "files": files})
        return True
    shown = [[f"{v:g}" if isinstance(v, float) else _printable(str(v)) for v in each.values()] for each in totals]
    print_table([[name.replace("_", " ") for name in totals[0]], *shown])
    folder = sheets.beside("feedback")
    print(f"\nSeed {seed}. The marks are in {out}, with the totals beside them, and feedback in {folder}.")
    print(*advice)
    return True


def _profile(options: Namespace) -> Profile | None:
    """The card that times are estimated for, or None where they are to be measured."""
    if options.card:
        return find_profile(options.card)
    return None if options.speed and has_a_card(options.scheduler) else marking_profile()


def _gradebook(options: Namespace, roster: Roster | None, handed_in: Submissions) -> Gradebook | None:
    is_asked_for = options.column or options.points is not None
    if not (roster and roster.headings and (system_of(roster) or is_asked_for)):
        if is_asked_for:
            raise ValueError("--column and --points need a --roster that is a table, such as a gradebook's export.")
        return None
    title = next((each.title for own in handed_in.sent.values() for each in own if each.title), "")
    return Gradebook(roster, handed_in.set_work, title, options.column, options.points)


def _result(own: Marked, exercises: Sequence[str]) -> Result:
    own = [pair for pair in own if pair[0].exercise in ("", *exercises)]
    scores = [mark.score for _, mark in own]
    comments = [
        f"{each.exercise}: {mark.score:g} of 1, {reason_for(each, mark)}"
        for each, mark in own
        if mark.score is not None
    ]
    return Result(None if None in scores else sum(filter(None, scores)) / len(exercises), comments)


def _total(student: str, own: Marked, exercises: int) -> dict[str, Any]:
    scores = [mark.score for _, mark in own]
    handed_in = {each.exercise for each, _ in own if each.exercise and not each.is_missing}
    is_unread = any(not each.exercise for each, _ in own)
    return {
        "student": student,
        "total": round(float(sum(filter(None, scores))), 3),
        "out_of": exercises,
        "missing": sum(each.is_missing for each, _ in own) if is_unread else exercises - len(handed_in),
        "to_review": scores.count(None),
    }


def _table(rows: Sequence[Mapping[str, object]]) -> list[list[object]]:
    """The rows under their headings, each on one line whatever a file's name held."""
    cells = ([" ".join(v.splitlines()) if isinstance(v, str) else v for v in row.values()] for row in rows)
    return [list(rows[0]), *cells]


def _printable(text: str) -> str:
    """Mask control codes, which a file's name could send to the terminal."""
    return "".join(each if each.isprintable() else "?" for each in text)


def _say(*notes: str) -> None:
    for each in notes:
        print(f"workbench: {_printable(each)}", file=sys.stderr)
