"""Which lines of the source steer another. The optimiser unrolls and hoists, so its line numbers cannot tell."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from workbench.compiler.source.text import without_comments

_CONTROL = re.compile(r"\b(?:for|while|if|switch)\s*(?:constexpr\s*)?(?=\()|\bdo\b")
_DIRECTIVES = re.compile(r"(?m)^[ \t]*#.*")
_ELSE, _SPACE = re.compile(r"\s*else\b"), re.compile(r"\s*")
_LEAVES = re.compile(r"\s*(?:\{[^{}]*)?\b(?:return|continue|break)\b")
_NAME = re.compile(r"(?<![.\w])[A-Za-z_]\w*")
_ASSIGNS = r"\s*(?:(?:[-+*/%&|^]|<<|>>)?=(?!=)|\+\+|--)"


class _Guard(NamedTuple):
    line: int
    first: int
    last: int
    """The lines that it governs."""


class SourceStructure:
    def __init__(self, source: str) -> None:
        self._code = _DIRECTIVES.sub("", without_comments(source))
        self._lines = ["", *self._code.split("\n")]
        self._guards = list(self._find_guards())

    def guards(self, line: int) -> list[int]:
        """The loops and conditions that decide whether it runs, the nearest first."""
        return list(dict.fromkeys(e.line for e in reversed(self._guards) if e.first <= line <= e.last))

    def definitions(self, line: int, array: str = "") -> list[int]:
        """The lines that set the variables in its subscripts of an array, or with none, those in all of it."""
        text = self._lines[line]
        subscripts = re.findall(rf"\b{re.escape(array)}\s*((?:\[[^\]]*\]\s*)+)", text) if array else []
        found = []
        for name in dict.fromkeys(_NAME.findall(" ".join(subscripts) or text)):
            for earlier in range(line, 0, -1):
                if assigned := re.search(
                    rf"(\w\s+|[\w>]\s*[*&]\s*|,\s*)?(?<![.\w]){name}{_ASSIGNS}", self._lines[earlier]
                ):
                    found.append(earlier)
                if (assigned and assigned[1]) or re.search(r"\b__(?:global|device)__\b", self._lines[earlier]):
                    break  # its declaration, or the function's start
        return sorted(set(found) - {line}, reverse=True)

    def uses(self, array: str) -> list[int]:
        """The lines that index an array, but for its declaration, the most deeply nested first."""
        pattern = re.compile(rf"\b{re.escape(array)}\s*\[")
        lines = [at for at, text in enumerate(self._lines) if pattern.search(text) and "__shared__" not in text]
        return sorted(lines, key=lambda at: (-len(self.guards(at)), -at))

    def _find_guards(self) -> Iterator[_Guard]:
        for match in _CONTROL.finditer(self._code):
            start, body, end = match.start(), self._after_group(match.end()), self._after_statement(match.start())
            if match[0].startswith("if"):
                end = self._end_of_block(end) if _LEAVES.match(self._code, body) else end
            own = self._line_at(end - 1 if match[0] == "do" else start)
            yield _Guard(own, self._line_at(start), self._line_at(end - 1))

    def _line_at(self, position: int) -> int:
        return self._code.count("\n", 0, position) + 1

    def _skip_space(self, at: int) -> int:
        return _SPACE.match(self._code, at).end()  # type: ignore[union-attr]

    def _after_group(self, at: int) -> int:
        """Past the bracket that closes the one that comes next."""
        return self._end_of_block(self._skip_space(at) + 1)

    def _end_of_block(self, at: int, enders: str = "") -> int:
        depth = 0
        for position in range(at, len(self._code)):
            character = self._code[position]
            depth += (character in "({") - (character in ")}")
            if depth < 0 or (not depth and character in enders):
                return position + 1
        return len(self._code)

    def _after_statement(self, at: int) -> int:
        at = self._skip_space(at)
        if not (match := _CONTROL.match(self._code, at)):
            return self._after_group(at) if self._code.startswith("{", at) else self._end_of_block(at, ";")
        if match[0] == "do":
            return self._end_of_block(self._after_statement(match.end()), ";")
        end = self._after_statement(self._after_group(match.end()))
        otherwise = _ELSE.match(self._code, end) if match[0].startswith("if") else None
        return self._after_statement(otherwise.end()) if otherwise else end
