"""A source with its own headers written into it, so that host and device code can be told apart in them too."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from workbench.compiler.source.reading import read_source
from workbench.compiler.source.text import without_comments
from workbench.core.typography import as_typed
from workbench.system.folders import is_file

INCLUDE = re.compile(r'[ \t]*#[ \t]*include[ \t]*(?P<opener>["<])(?P<name>[^">\n]+)[">]')
_CONDITIONAL = re.compile(r"[ \t]*#[ \t]*(if|el|endif)")
_ONCE = re.compile(r"^[ \t]*#[ \t]*pragma[ \t]+once\b", re.MULTILINE)
_GUARD = re.compile(r"\s*#[ \t]*(?:ifndef|if[ \t]*![ \t]*defined)[ \t(]*(\w+)[ \t)]*\n\s*#[ \t]*define[ \t]+\1\b")
_MOST_INCLUSIONS = 5000


class Origin(NamedTuple):
    file: str
    line: int


@dataclass(frozen=True)
class FlatSource:
    text: str
    origins: tuple[Origin, ...]
    """Of each line."""

    @property
    def has_headers(self) -> bool:
        return len({each.file for each in self.origins}) > 1

    def origin(self, line: int) -> Origin:
        return self.origins[max(0, min(line, len(self.origins)) - 1)]

    def numbered(self, text: str) -> str:
        """An edit of the text that kept its lines, with the #line directives that lead back to the files."""
        lines, expected, before = [], None, ""
        for code, origin in zip(without_comments(text).split("\n"), self.origins, strict=False):
            if origin != expected and not before.endswith("\\"):
                lines.append('#line {} "{}"'.format(origin.line, re.sub(r'([\\"])', r"\\\1", origin.file)))
                expected = origin
            # A directive in a branch that is not taken is skipped with it.
            expected = None if _CONDITIONAL.match(code) or not expected else Origin(origin.file, expected.line + 1)
            lines.append(before := code)
        return "\n".join(lines)


def flattened(text: str, file: str, beside: Path | None, folders: Sequence[Path]) -> FlatSource:
    """`beside` is the folder of the source itself. A folder with CUDA's or the system's own headers is left alone."""
    own = [each for each in folders if not any(is_file(each / name) for name in ("cuda_runtime.h", "stdio.h"))]
    lines, origins = zip(*_Flattener(own).lines(as_typed(text), file, beside, (), is_certain=True), strict=True)
    return FlatSource("\n".join(lines), origins)


class _Flattener:
    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders, self._inclusions = folders, 0
        self._numbers: dict[Path, int] = {}
        self._done: set[Path] = set()
        """The guarded headers that were included outside every #if."""

    def lines(
        self, text: str, file: str, beside: Path | None, open_files: tuple[Path, ...], is_certain: bool
    ) -> Iterator[tuple[str, Origin]]:
        bare = without_comments(text)
        depth = -bool(open_files and _GUARD.match(bare))
        for number, (line, code) in enumerate(zip(text.split("\n"), bare.split("\n"), strict=True), start=1):
            origin = Origin(file, number)
            if word := _CONDITIONAL.match(code):
                depth += {"if": 1, "el": 0, "endif": -1}[word[1]]
            if (include := INCLUDE.match(code)) and (path := self._located(include, beside)):
                yield from self._header(path, origin, open_files, is_certain and depth <= 0)
                yield line[include.end() :], origin
            else:
                yield "" if open_files and _ONCE.match(code) else line, origin

    def _located(self, include: re.Match[str], beside: Path | None) -> Path | None:
        places = [*([beside] if beside and include["opener"] == '"' else []), *self._folders]
        paths = (each / include["name"].replace("\\", "/") for each in places)
        found = next((each.resolve() for each in paths if is_file(each)), None)
        return found if self._inclusions < _MOST_INCLUSIONS else None

    def _header(
        self, path: Path, origin: Origin, open_files: tuple[Path, ...], is_certain: bool
    ) -> Iterator[tuple[str, Origin]]:
        if path in self._done or path in open_files:
            return
        self._inclusions += 1
        text = as_typed(read_source(path))
        is_once = bool(_ONCE.search(bare := without_comments(text)))
        if is_certain and (is_once or _GUARD.match(bare)):
            self._done.add(path)
        needs_guard = is_once and (not is_certain or path in self._numbers)
        macro = f"__WORKBENCH_ONCE_{self._numbers.setdefault(path, len(self._numbers))}"
        yield from [(f"#ifndef {macro}", origin), (f"#define {macro}", origin)] * needs_guard
        yield from self.lines(text, str(path), path.parent, (*open_files, path), is_certain)
        yield from [("#endif", origin)] * needs_guard
