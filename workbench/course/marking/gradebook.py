"""The roster again, with the marks filled in, for the course system to import."""

import html
import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from workbench.course.marking.choosing import exercise_in
from workbench.course.marking.roster import Roster, folded, is_points_row
from workbench.course.marking.senders import System

_ASSIGNMENT = {
    System.CANVAS: re.compile(r"(?P<title>.+) \(\d+\)"),
    System.BLACKBOARD: re.compile(r"(?P<title>.+?) *(?:\[[^\[\]]*?(?P<points>\d[\d.,]*)[^\[\]]*\])? *\|\d+"),
    System.MOODLE: re.compile(r"(?!course total)(?:\w+: )?(?P<title>.+) \(real\)", re.IGNORECASE),
}
_EXCUSED = ("ex", "excused", "exempt")
_NO_GRADE = ("", "-", "needs grading", "needs marking", "in progress", *_EXCUSED)
_OUR_COMMENT = re.compile(r"\w+: [\d.]+ of 1, |$")


@dataclass(frozen=True)
class Result:
    share: float | None
    """Of full marks. None while anything awaits review."""
    comments: Sequence[str]


def system_of(roster: Roster) -> System | None:
    def has(*headings: str) -> bool:
        return all(roster.column(each) is not None for each in headings)

    if has("id") and (has("sis login id") or has("student", "section")):
        return System.CANVAS
    if has("identifier") or has("first name", "email address"):
        return System.MOODLE
    if has("username", "last name", "first name"):
        return System.BLACKBOARD
    return System.GRADESCOPE if has("sid", "email") else None


class Gradebook:
    """Finds the column for the marks and what it is out of. Where that is in doubt it adds one, and overwrites none."""

    def __init__(
        self, roster: Roster, exercises: Sequence[str], title: str, column: str | None, points: float | None
    ) -> None:
        """`title` is the assignment's, where the download gave it."""
        if points is not None and not 0 < points < math.inf:
            raise ValueError(f"--points must be above zero, not {points:g}.")
        self._roster, self.system, self.notes = roster, system_of(roster), list[str]()
        pattern = _ASSIGNMENT.get(self.system) if self.system else None
        matches = (
            {at: pattern.fullmatch(unicodedata.normalize("NFKC", each)) for at, each in enumerate(roster.headings)}
            if pattern
            else {}
        )
        self._assignments = {at: each for at, each in matches.items() if each}
        is_worksheet = roster.column("identifier") is not None
        if is_worksheet and roster.column("scale") is not None:
            raise ValueError("This Moodle assignment is graded on a scale. Set it to points, and export it again.")
        if is_worksheet and folded(column or "grade") != "grade":
            raise ValueError("Moodle reads a worksheet's marks from Grade alone, so leave out --column.")
        self._at = self._named(column) if column else self._guessed(exercises, title)
        self.heading = column or title or ", ".join(exercises) if self._at is None else roster.headings[self._at]
        self.points = points or self._points_possible() or float(len(exercises))
        if self._at is None and self._assignments:
            titles = ", ".join(each["title"] for each in self._assignments.values())
            self.notes.append(f'The marks get a new column, "{self.heading}". --column can name one of: {titles}.')
        elif self._at is not None and not (points or self._points_possible()):
            self.notes.append(
                f'The roster does not say what "{self.heading}" is out of. If not {self.points:g}, give --points.'
            )

    def rows(self, results: Mapping[str, Result]) -> list[list[str]]:
        roster, extra = self._roster, [""] * (self._at is None)
        at = len(roster.headings) if self._at is None else self._at
        table = [[*roster.headings, *[self.heading] * len(extra)], *([*each, *extra] for each in roster.preamble)]
        if self.system is System.CANVAS:
            if (row := self._points_row(table)) is None and extra:
                table.append(row := ["Points Possible", *[""] * at])
            if row:
                row[0], row[at] = row[0] and f"    {row[0]}", row[at] or _number(self.points)
        comments = roster.column("feedback comments", "feedback to learner", "feedback to user")
        for student in roster.students:
            table.append(row := [*student.cells, *extra])
            result = results[student.name]
            if result.share is not None and folded(row[at]) not in _EXCUSED:
                row[at] = _number(result.share * self.points)
                if comments is not None and _OUR_COMMENT.match(row[comments]):
                    row[comments] = "<br>".join(map(html.escape, result.comments))
        return table

    def _named(self, column: str) -> int | None:
        found = [at for at, each in enumerate(self._roster.headings) if folded(each) == folded(column)]
        found = found or [at for at, each in self._assignments.items() if folded(each["title"]) == folded(column)]
        if len(found) > 1:
            raise ValueError(
                f"--column {column} fits several. Give one whole, as in {self._roster.headings[found[0]]!r}."
            )
        return next(iter(found), None)

    def _guessed(self, exercises: Sequence[str], title: str) -> int | None:
        own = {System.MOODLE: "grade", System.GRADESCOPE: "total score"}.get(self.system) if self.system else None
        if own and (at := self._roster.column(own)) is not None:
            return at
        titles = {at: each["title"] for at, each in self._assignments.items()}
        empty = [at for at in titles if all(folded(each.cells[at]) in _NO_GRADE for each in self._roster.students)]
        for found in (
            [at for at, each in titles.items() if _words(each) == _words(title)],
            [at for at in empty if not title and len(exercises) == 1 and exercise_in(titles[at], exercises)],
            empty * (len(titles) == 1 and not title),
        ):
            if len(found) == 1:
                return found[0]
        return None

    def _points_possible(self) -> float | None:
        if self._at is None:
            return None
        if row := self._points_row(self._roster.preamble):
            return _parsed(row[self._at])
        if found := self._assignments.get(self._at):
            return _parsed(found.groupdict().get("points") or "")
        cells = (self._roster.cell(each, "maximum grade", "max points") for each in self._roster.students)
        return next(filter(None, map(_parsed, cells)), None)

    @staticmethod
    def _points_row(rows: Sequence[list[str]]) -> list[str] | None:
        return next((each for each in rows if is_points_row(each)), None)


def _parsed(text: str) -> float | None:
    """Points, which have at most two decimals: so 10,00 is ten, and 1,000.00 a thousand."""
    found = re.fullmatch(r"(\d+(?:[ .,]\d{3})*)(?:[.,](\d{1,2}|0+))?", text.strip())
    return float(f"{re.sub('[ .,]', '', found[1])}.{found[2] or 0}") if found else None


def _number(points: float) -> str:
    return f"{points:.2f}"


def _words(title: str) -> list[str]:
    return re.findall(r"[^\W_]+", folded(title))
