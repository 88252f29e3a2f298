"""The class list."""

import csv
from collections import Counter
from pathlib import Path

from workbench.compiler.source.reading import read_source
from workbench.course.marking.submissions import folded

_HEADINGS = ("student", "students", "username", "login", "user", "student id", "name")
_DELIMITERS = ",;\t"


def read_roster(path: Path) -> list[str]:
    """Read a name on each line, or a table with one of the usual headings over its names."""
    lines = [each for each in read_source(path).splitlines() if each.strip() and not each.startswith(("#", "```"))]
    for delimiter in sorted(_DELIMITERS, key=lambda each: -"".join(lines).count(each)):
        try:
            rows = [[each.strip() for each in row] for row in csv.reader(lines, delimiter=delimiter)]
        except csv.Error as error:
            raise ValueError(f"{path} cannot be read as a roster: {error}.") from None
        # The headings are the first row, or follow a title of one cell.
        first_full = next((at for at, row in enumerate(rows) if sum(map(bool, row)) > 1), 0)
        for start in dict.fromkeys([0, first_full]) if rows else ():
            headings = list(map(folded, rows[start]))
            if column := [headings.index(each) for each in _HEADINGS if each in headings]:
                if wide := [row for row in rows[start:] if any(row[len(headings) :])]:
                    raise ValueError(
                        f"{path} has more cells than headings in {delimiter.join(wide[0])!r}. Put such names in quotes."
                    )
                return _names(path, [row[column[0]] for row in rows[start + 1 :] if len(row) > column[0]])
    if table := [each for each in lines if set(each.strip()) & set(_DELIMITERS)]:
        raise ValueError(
            f'{path} has the line {table[0]!r}. Give one name a line, or head the names\' column "student".'
        )
    return _names(path, [each.strip() for each in lines])


def _names(path: Path, cells: list[str]) -> list[str]:
    if not (names := list(filter(None, cells))):
        raise ValueError(f"{path} names no student.")
    if twice := [name for name, count in Counter(map(folded, names)).items() if count > 1]:
        raise ValueError(f"{path} has {twice[0]!r} twice. Give each student the name of their own folder.")
    return names
