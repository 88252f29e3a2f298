"""The class list: a name on each line, a table, or a course system's export."""

import csv
import io
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from workbench.compiler.source.reading import read_source

_NAMES = ("student", "students", "username", "login", "user", "student id", "name", "full name")
"""The headings of the column that names a student in the sheets, in order of preference."""
_IDS = {
    "canvas": ("id",),
    "moodle": ("identifier",),
    "username": ("username", "sis login id", "login", "user"),
    "email": ("email", "email address", "e-mail"),
    "sid": ("sid", "student id", "sis user id", "id number"),
}
_FIRST, _LAST = ("first name", "firstname"), ("last name", "lastname", "surname")
_HEADINGS = {*_NAMES, *_FIRST, *_IDS["moodle"], *_IDS["username"], *_IDS["email"]}
_NO_ROW = re.compile(r"#(?![,;\t])|```|sep=")
_DELIMITERS = ",;\t"
_MOST_TITLE_ROWS = 10
_SUMMARIES = ("total", "totals", "average", "mean")


def folded(name: str) -> str:
    """A name in one form, however a file system or a typist spelled it."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


@dataclass(frozen=True, eq=False)
class Student:
    name: str
    ids: Mapping[str, str] = field(default_factory=dict)
    """By the kinds of `_IDS`."""
    full_name: str = ""
    cells: Sequence[str] = ()
    """Their row of the table."""


@dataclass
class Roster:
    students: list[Student]
    headings: Sequence[str] = ()
    preamble: Sequence[list[str]] = ()
    """The rows under the headings that are nobody's, such as Canvas's Points Possible."""

    def __post_init__(self) -> None:
        self._by_id = _unique(((kind, _plain(v)), each) for each in self.students for kind, v in each.ids.items())
        others = ((name, each) for each in self.students for name in _aliases(each))
        self._by_alias = _unique(others) | {folded(each.name): each for each in self.students}
        self._kinds = {kind for each in self.students for kind in each.ids}

    def called(self, name: str) -> Student | None:
        """The one student whom a folder or a file of this name can mean."""
        return self._by_alias.get(folded(name))

    def has(self, name: str) -> bool:
        """Whether this is a student's name in the sheets, and not merely one of their ids."""
        return (found := self.called(name)) is not None and folded(found.name) == folded(name)

    def in_group(self, group: str) -> list[Student]:
        return [each for each in self.students if group and folded(self.cell(each, "group")) == folded(group)]

    def find(self, ids: Mapping[str, str], name: str) -> Student | None:
        """Match by a course system's ids. Only a roster that has none of their kinds is matched by name."""
        if kinds := [kind for kind in ids if kind in self._kinds]:
            found = next(filter(None, (self._by_id.get((kind, _plain(ids[kind]))) for kind in kinds)), None)
            # Moodle numbers its groups as it does its participants, so there the name must agree too.
            words = re.findall(r"\w+", folded(found.full_name)) if found and kinds == ["moodle"] else []
            return found if not words or any(each in folded(name) for each in words) else None
        # A Moodle participant's number is the assignment's own, and could equal anybody's id.
        names = [name, *(value for kind, value in ids.items() if kind != "moodle")]
        return next(filter(None, map(self.called, names)), None)

    def column(self, *headings: str) -> int | None:
        return _column(self.headings, headings)

    def cell(self, student: Student, *headings: str) -> str:
        return _cell(self.headings, student.cells, headings)


def is_points_row(row: Sequence[str]) -> bool:
    return "points possible" in map(folded, row)


def read_roster(path: Path) -> Roster:
    text = read_source(path)
    for delimiter in sorted(_DELIMITERS, key=lambda each: -text.count(each)):
        try:
            rows = [[each.strip() for each in row] for row in csv.reader(io.StringIO(text, None), delimiter=delimiter)]
        except csv.Error as error:
            raise ValueError(f"{path} cannot be read as a roster: {error}.") from None
        rows = [row for row in rows if any(row) and not _NO_ROW.match(delimiter.join(row))]
        for at, row in enumerate(rows[:_MOST_TITLE_ROWS]):
            if _HEADINGS & set(map(_heading, row)) and (at == 0 or sum(map(bool, row)) > 1):
                return _table(path, row, rows[at + 1 :], delimiter)
    lines = [each.strip() for each in text.splitlines() if each.strip() and not each.startswith(("#", "```"))]
    if table := [each for each in lines if set(each) & set(_DELIMITERS)]:
        raise ValueError(
            f'{path} has the line {table[0]!r}. Give one name a line, or head the names\' column "student". '
            "A course system's export needs its headings in English."
        )
    return Roster(_checked(path, [Student(each) for each in lines]))


def _table(path: Path, headings: list[str], rows: list[list[str]], delimiter: str) -> Roster:
    if wide := [row for row in rows if any(row[len(headings) :])]:
        raise ValueError(
            f"{path} has more cells than headings in {delimiter.join(wide[0])!r}. Put such names in quotes."
        )
    while not headings[-1]:
        headings = headings[:-1]
    students, preamble = list[Student](), list[list[str]]()
    for row in ((row + [""] * len(headings))[: len(headings)] for row in rows):
        ids = {kind: value for kind, names in _IDS.items() if (value := _cell(headings, row, names))}
        parts = (_cell(headings, row, names) for names in (_FIRST, _LAST))
        full_name = _cell(headings, row, ("full name", "name")) or " ".join(filter(None, parts))
        name = _cell(headings, row, _NAMES)
        if ids or _column(headings, _NAMES) is None:
            name = name or full_name or next(iter(ids.values()), "")
        if "moodle" in ids:
            ids["moodle"] = re.sub(r"\D", "", ids["moodle"])
        if not name or is_points_row(row):
            preamble += [] if students else [row]
        elif ids or folded(name) not in _SUMMARIES:
            students.append(Student(name, ids, full_name, row))
    names = Counter(folded(each.name) for each in students)
    for at, each in enumerate(students):
        if names[folded(each.name)] > 1 and each.ids and (own := next(iter(each.ids.values()))) != each.name:
            students[at] = Student(f"{each.name} ({own})", each.ids, each.full_name or each.name, each.cells)
    return Roster(_checked(path, students), headings, preamble)


def _checked(path: Path, students: list[Student]) -> list[Student]:
    if not students:
        raise ValueError(f"{path} names no student.")
    if twice := [name for name, count in Counter(folded(each.name) for each in students).items() if count > 1]:
        raise ValueError(f"{path} has {twice[0]!r} twice. Give each student the name of their own folder.")
    return students


def _heading(text: str) -> str:
    return folded(text.replace("_", " "))


def _column(headings: Sequence[str], wanted: Sequence[str]) -> int | None:
    own = list(map(_heading, headings))
    return next((own.index(each) for each in wanted if each in own), None)


def _cell(headings: Sequence[str], row: Sequence[str], wanted: Sequence[str]) -> str:
    return "" if (at := _column(headings, wanted)) is None else row[at]


def _plain(identifier: str) -> str:
    """An id as it is after a spreadsheet has saved it, which takes it for a number."""
    return folded(identifier).lstrip("0").removesuffix(".0")


def _aliases(student: Student) -> set[str]:
    ids = [value for kind, value in student.ids.items() if kind != "moodle"]
    squashed = re.sub(r"[\W\d_]", "", student.name)  # as Canvas puts it in a file's name
    names = [student.full_name, *ids, student.ids.get("email", "").partition("@")[0], squashed * (" " in student.name)]
    return set(map(folded, filter(None, names)))


def _unique(pairs: Iterable[tuple[object, Student]]) -> dict[object, Student]:
    """The keys that only one student has."""
    holders = defaultdict[object, set[Student]](set)
    for key, student in pairs:
        holders[key].add(student)
    return {key: found.pop() for key, found in holders.items() if len(found) == 1}
