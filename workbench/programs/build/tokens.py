"""The tokens of a program's own files within the preprocessor's output, and edits to them that move no line."""

import os
import re
from collections.abc import Collection
from typing import NamedTuple

_LINE_MARK = re.compile(r'^# (\d+) "((?:[^"\\]|\\.)*)".*\n', re.MULTILINE)
_ESCAPE = re.compile(rb"\\([0-7]{3}|.)")
_TOKEN = re.compile(
    r"""^[ \t]*\#.*|\n|(?:u8|[uUL])?R"([^ ()\\]*)\((?s:.*?)\)\1"|"(?:[^"\\\n]|\\.)*"|\.?\d(?:[eEpP][-+]|[\w.'])*"""
    r"""|'(?:[^'\\\n]|\\.)*'|[\w$]+|::|->|\.\.\.|\S""",
    re.MULTILINE,
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


class Token(NamedTuple):
    text: str
    start: int
    file: str
    line: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class Tokens:
    def __init__(self, text: str, own_files: Collection[str]) -> None:
        self._text, self.all, self._edits = text, list[Token](), list[tuple[int, int, str]]()
        self.foreign: dict[str, list[str]] = {}
        """The text of every other file, in pieces."""
        marks = list(_LINE_MARK.finditer(text))
        for mark, end in zip(marks, [*(each.start() for each in marks[1:]), len(text)], strict=True):
            file, line = _unescaped(mark[2]), int(mark[1])
            if file not in own_files:
                self.foreign.setdefault(file, []).append(text[mark.end() : end])
                continue
            for each in _TOKEN.finditer(text, mark.end(), end):
                if each[0] != "\n" and not each[0].lstrip().startswith("#"):
                    self.all.append(Token(each[0], each.start(), file, line))
                line += each[0].count("\n")
        self.partners, opened = dict[int, int](), list[int]()
        for at, token in enumerate(self.all):
            if token.text in _CLOSERS:
                opened.append(at)
            elif opened and token.text == _CLOSERS[self.all[opened[-1]].text]:
                self.partners[at] = opened[-1]
                self.partners[opened.pop()] = at

    def __getitem__(self, at: int) -> str:
        return self.all[at].text if 0 <= at < len(self.all) else ""

    def is_name(self, at: int) -> bool:
        return self[at].isidentifier()

    def after(self, at: int) -> int:
        """The next token's place, past the brackets that this one opens."""
        return max(at, self.partners.get(at, at)) + 1

    def joined(self, start: int, end: int) -> str:
        pieces = (
            " " * (at > start and self.all[at].start > self.all[at - 1].end) + self[at] for at in range(start, end)
        )
        return "".join(pieces)

    def split(self, start: int, end: int, has_types: bool = False) -> list[range]:
        """The stretches between commas. With `has_types`, < and > are brackets."""
        pieces, first, at, angles = [], start, start, 0
        while at < end:
            angles += has_types * ((self[at] == "<") - (self[at] == ">"))
            if self[at] == "," and angles <= 0:
                pieces.append(range(first, at))
                first = at + 1
            at = self.after(at)
        return [*pieces, range(first, end)] if end > start else []

    def insert_before(self, at: int, text: str) -> None:
        self._edits.append((self.all[at].start, self.all[at].start, text))

    def insert_after(self, at: int, text: str) -> None:
        self._edits.append((self.all[at].end, self.all[at].end, text))

    def replace(self, first: int, last: int, text: str) -> None:
        start, end = self.all[first].start, self.all[last].end
        lines = self._text[start:end].split("\n")
        kept = "".join(f"\n{each * bool(_LINE_MARK.match(each + chr(10)))}" for each in lines[1:])
        self._edits.append((start, end, f" {text}{kept} "))

    def edited(self) -> str:
        """The text with its edits. One that lies within a replaced stretch goes with it."""
        pieces, done = [], 0
        for start, end, text in sorted(self._edits, key=lambda each: (each[0], each[1] > each[0], -each[1])):
            if start >= done:
                pieces += [self._text[done:start], text]
                done = end
        return "".join([*pieces, self._text[done:]])


def _unescaped(name: str) -> str:
    def byte(escape: re.Match[bytes]) -> bytes:
        return bytes([int(escape[1], 8)]) if len(escape[1]) == 3 else escape[1]

    return os.fsdecode(_ESCAPE.sub(byte, name.encode(errors="surrogateescape")))
