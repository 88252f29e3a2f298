"""Follows a PTX text's .loc directives back to the user's source."""

import re
from dataclasses import dataclass
from pathlib import PurePath

from workbench.compiler.diagnostics import SOURCE_NAME

_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|\\)")
_LOCATION = re.compile(r"\.loc\s+(\d+)\s+(\d+)\s+(\d+)(?:.*inlined_at\s+(\d+)\s+(\d+)\s+(\d+))?")


@dataclass(frozen=True)
class Location:
    place: tuple[str, ...]
    """The file, line and column."""
    caller: tuple[str, ...]
    """The same for the call that was inlined, or three Nones."""
    own_line: int | None
    """None in a header, and zero where the compiler merged or moved the code."""
    called_from: int | None
    """The user's innermost line among the inlined calls."""

    @property
    def line(self) -> int | None:
        return self.own_line or self.called_from


def _unescaped(escape: re.Match[bytes]) -> bytes:
    return bytes([int(escape[1], 8)]) if escape[1] != b"\\" else escape[1]


def files_in(ptx: str) -> dict[str, str]:
    """Each source file's path, by its number. PTX escapes its bytes as C does."""
    return {
        number: _ESCAPE.sub(_unescaped, path.encode(errors="replace")).decode(errors="surrogateescape")
        for number, path in re.findall(r'\.file\s+(\d+)\s+"([^"]*)"', ptx)
    }


class Locator:
    """Reads .loc directives. They must come in order, since one names only its nearest caller."""

    def __init__(self, ptx: str) -> None:
        self._user_files = {number for number, path in files_in(ptx).items() if PurePath(path).name == SOURCE_NAME}
        self._user_lines: dict[tuple[str, ...], int | None] = {}

    def read(self, directive: str) -> Location | None:
        if not (match := _LOCATION.match(directive)):
            return None
        place, caller = match.groups()[:3], match.groups()[3:]
        own_line = int(place[1]) if place[0] in self._user_files else None
        called_from = int(caller[1]) if caller[0] in self._user_files else self._user_lines.get(caller)
        location = Location(place, caller, own_line, called_from)
        self._user_lines[place] = location.line
        return location
