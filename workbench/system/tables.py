"""Rows as plain text and as CSV."""

import csv
import io
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from workbench.system.folders import write_atomically

_NUMBER_OR_DASH = re.compile(r"-[\d.,]*")
_STARTS_A_FORMULA = ("=", "+", "-", "@", "\t", "\r")


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in rows]


def as_csv(rows: Sequence[Mapping[str, object]]) -> str:
    return csv_of([*(list(row) for row in rows[:1]), *(list(row.values()) for row in rows)])


def csv_of(lines: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_inert, line) for line in lines)
    return text.getvalue()


def _inert(cell: object) -> object:
    """Put ' before text that a spreadsheet would run as a formula. A bare carriage return would start a row."""
    if not isinstance(cell, str) or _NUMBER_OR_DASH.fullmatch(cell):
        return cell
    return "'" * cell.lstrip(" ").startswith(_STARTS_A_FORMULA) + re.sub(r"\r\n?", "\n", cell)


def saved(text: str, path: str | os.PathLike[str] | None) -> str:
    if path is not None:
        write_atomically(Path(path), text.encode(errors="replace"))
    return text
