"""A source's declarations, told apart by their braces and semicolons alone."""

import bisect
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from workbench.compiler.source.text import blanked, only_code

DIRECTIVE = re.compile(r"^[ \t]*+#(?:\\\n|[^\n])*+", re.MULTILINE)
_QUALIFIER = r"__(?:global|device|constant|shared|managed)__"
_NAMESPACE = re.compile(r"(?:\bnamespace\b[\w\s:]*|\bextern\s*)$")
_CLASS = re.compile(r"\b(?:struct|class|union)\b[^()=]*$")
_NEEDS_A_SEMICOLON = re.compile(r"\b(?:struct|class|union|enum)\b[^()]*$|^(?:(?!operator|template)[^(])*=")
_ALIGNMENT = re.compile(r"\b(?:__align__|alignas)\s*+\([^()]*+\)")
_ACCESS = re.compile(r"\b(?:public|private|protected)\s*+:(?!:)")
_START, _MARK, _GOES_ON = re.compile(r"\S"), re.compile("[{;]"), re.compile(r"\s*+[,;){]")
_DEEPEST, _LONGEST_HEAD = 20, 1000


@dataclass(frozen=True, eq=False)
class Declaration:
    start: int
    end: int
    lines: range
    head: str
    """Up to its first brace or semicolon."""
    is_on_device: bool
    is_namespace: bool
    inner: list["Declaration"] = field(default_factory=list)


class Outline:
    def __init__(self, text: str) -> None:
        self._line_starts = [0, *(each.end() for each in re.finditer("\n", text))]
        code = _ACCESS.sub(blanked, only_code(text))
        macros = re.findall(rf"(?m)^[ \t]*+#[ \t]*+define[ \t]++(\w++).*{_QUALIFIER}", code)[:_DEEPEST]
        self._on_device = re.compile(rf"\b(?:{'|'.join([_QUALIFIER, *macros])})\b")
        for candidate in (code, _first_branches(code)):
            self.code = DIRECTIVE.sub(blanked, candidate)
            self._closers, self.lone_brace = _matching_braces(self.code)
            if self.lone_brace is None:
                break
        self.declarations = list(self._within(0, len(text), depth=0)) if self.lone_brace is None else []

    def line_of(self, position: int) -> int:
        return bisect.bisect_right(self._line_starts, position)

    def _within(self, start: int, end: int, depth: int) -> Iterator[Declaration]:
        code = self.code
        while (first := _START.search(code, start, end)) and (opening := _MARK.search(code, start, end)):
            head, mark = code[first.start() : opening.start()][:_LONGEST_HEAD], opening
            is_namespace = opening[0] == "{" and bool(_NAMESPACE.search(head))
            has_members = opening[0] == "{" and depth < _DEEPEST and (is_namespace or _CLASS.search(head))
            inner = list(self._within(opening.end(), self._closers[opening.start()], depth + 1)) if has_members else []
            needs_a_semicolon = _NEEDS_A_SEMICOLON.search(_ALIGNMENT.sub("", head))
            while True:
                start = self._closers.get(mark.start(), mark.start()) + 1
                goes_on = mark[0] == "{" and (needs_a_semicolon or _GOES_ON.match(code, start))
                if not (goes_on and (following := _MARK.search(code, start, end))):
                    break
                mark = following
            lines = range(self.line_of(first.start()), self.line_of(start - 1) + 1)
            is_on_device = bool(self._on_device.search(code, first.start(), start if has_members else opening.start()))
            yield Declaration(first.start(), start, lines, head, is_on_device, is_namespace, inner)


def _first_branches(code: str) -> str:
    """Blank the braces in every #else, since both branches may open what one brace closes."""
    lines, in_else = code.split("\n"), list[bool]()
    for number, line in enumerate(lines):
        word = directive[1] if (directive := re.match(r"\s*+#\s*+(if|el|endif)", line)) else None
        if word:
            in_else = [*in_else, False] if word == "if" else [*in_else[:-1], True] if word == "el" else in_else[:-1]
            del in_else[_DEEPEST:]
        elif any(in_else):
            lines[number] = re.sub("[{}]", " ", line)
    return "\n".join(lines)


def _matching_braces(code: str) -> tuple[dict[int, int], int | None]:
    """Where each brace closes, and where one is that has no partner."""
    closers: dict[int, int] = {}
    unclosed: list[int] = []
    for brace in re.finditer("[{}]", code):
        if brace[0] == "{":
            unclosed.append(brace.start())
        elif unclosed:
            closers[unclosed.pop()] = brace.start()
        else:
            return closers, brace.start()
    return closers, unclosed[-1] if unclosed else None
