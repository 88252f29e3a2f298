"""Writes marks into a source, at the places where compiling would hide a fault. No line moves.

The optimiser folds the indices of an array into one, keeps a small array in registers, gives a variable with no value
whichever suits it, and reshapes loops. `include/workbench_marks.h` has what the marks do.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath

from workbench.compiler.diagnostics import SOURCE_NAME
from workbench.compiler.source.flattening import Origin
from workbench.compiler.source.outline import Declaration, Outline
from workbench.compiler.source.statements import LOOPS, NOT_TYPES, Statement, Tokens, declarators, statement_at
from workbench.compiler.source.text import only_code, without_comments

_LINE = re.compile(r'[ \t]*#[ \t]*line[ \t]+(\d+)(?:[ \t]+"(.*)")?')
_MACRO = re.compile(r"^[ \t]*+#[ \t]*+define[ \t]++(\w++)(?:\([^)\n]*+\))?((?:\\\n|[^\n])*+)", re.MULTILINE)
_CLASS = re.compile(r"\b(?:struct|class|union)\b[^()=]*$")
_MEMBER_ARRAY = re.compile(r"\b(?:struct|class|union)\b[^(){};]*+(?:\(\w+\)[^(){};]*+)?\{([^{}]*+)")
_ARRAY_BY_REFERENCE = re.compile(r"\(\s*+&\s*+(\w++)\s*+\)\s*+\[")
_NOT_LOCAL = {"static", "extern", "typedef", "__shared__", "__constant__", "__device__", "constexpr"}
_RETURNS = "if (__workbench::__returns<{}>()) {{}} else "


@dataclass(frozen=True)
class Mark:
    name: str
    """Of the array or the variable."""
    origin: Origin
    expression: str = ""
    """All of an element's subscripts, as written. The next three are of the one that is marked."""
    index: str = ""
    before: str = ""
    """What is subscripted, such as `tile[y]`."""
    is_member: bool = False

    @property
    def place(self) -> str:
        return f"line {self.origin.line}" + f" of {self.origin.file}" * (self.origin.file != SOURCE_NAME)


@dataclass
class _Edit:
    mark: Mark
    insertions: list[tuple[int, str]]
    """Each at an offset, with {id} for the mark's number."""
    lines: set[Origin] = field(default_factory=set)
    """Of its function. None for a macro."""


class MarkedSource:
    def __init__(self, text: str, barriers: Collection[Origin]) -> None:
        """`barriers` has the lines of the barriers that threads may disagree on, and of the calls that lead to them."""
        self._text, self._outline, self._barriers = without_comments(text), Outline(text), set(barriers)
        self._origins = list(_origins(self._text))
        code = self._outline.code
        self._members = {name for body in _MEMBER_ARRAY.findall(code) for name in re.findall(r"(\w++)\s*+\[", body)}
        self._edits: list[_Edit] = []
        self._arrays = set(_ARRAY_BY_REFERENCE.findall(code))
        """Those whose first index no build checks: a shared array's end is its region's."""
        self._takers = set[str]()
        """The functions that may take an array as a pointer."""
        self._has_guarded_barrier = False
        functions = list(self._functions(self._outline.declarations))
        for declaration, tokens, body in functions:
            first = len(self._edits)
            self._mark_function(tokens, body)
            lines = {self._origins[line - 1] for line in declaration.lines}
            for edit in self._edits[first:]:
                edit.lines = lines
        self._mark_macros(only_code(text))
        if not self._has_guarded_barrier:
            self._edits = [each for each in self._edits if each.mark.name]

    @property
    def marks(self) -> list[Mark]:
        return [each.mark for each in self._edits]

    @property
    def follows_barriers(self) -> bool:
        return self._has_guarded_barrier

    def concerns(self, lines: Collection[Origin]) -> bool:
        """Whether code from these lines may have a mark."""
        marked = any(not each.lines or not each.lines.isdisjoint(lines) for each in self._edits if each.mark.name)
        return marked or self._has_guarded_barrier

    def text(self, except_on: Collection[int] = ()) -> str:
        insertions = [
            (offset, text.replace("{id}", str(number)))
            for number, edit in enumerate(self._edits)
            if edit.mark.origin.line not in except_on
            for offset, text in edit.insertions
        ]
        pieces, done = ["#include <workbench_marks.h>\n#line 1\n"], 0
        for offset, text in sorted(insertions, key=lambda each: each[0]):
            pieces += self._text[done:offset], text
            done = offset
        return "".join([*pieces, self._text[done:]])

    def line_text(self, line: int | None) -> str:
        lines = zip(self._origins, self._text.split("\n"), strict=True)
        return " ".join(text for origin, text in lines if origin == (SOURCE_NAME, line))

    def _functions(self, declarations: Sequence[Declaration]) -> Iterator[tuple[Declaration, Tokens, Statement]]:
        for each in declarations:
            if each.inner or each.is_namespace or _CLASS.search(each.head):
                heads = (member.head for member in each.inner if not each.is_namespace and "(" not in member.head)
                self._members |= {name for head in heads for name in re.findall(r"(\w++)\s*+\[", head)}
                yield from self._functions(each.inner)
            elif each.is_on_device and "(" in each.head and "constexpr" not in each.head:
                tokens = Tokens(self._outline.code, each.start, each.end)
                closer = len(tokens.words) - 1 - (tokens.words[-1] == ";")
                opener = tokens.partners.get(closer, 0)
                if tokens[closer] == "}" and tokens[opener - 1] != "=":
                    if "*" in each.head or re.search(r"\w\s*+\[", each.head):
                        self._takers |= set(re.findall(r"(\w++)\s*+\(", each.head))
                    yield each, tokens, statement_at(tokens, opener, closer + 1)

    def _add(self, tokens: Tokens, at: int, *insertions: tuple[int, str], name: str = "", **details: str) -> None:
        origin = self._origins[self._outline.line_of(tokens.spans[at][0]) - 1]
        mark = Mark(name, origin, **details, is_member=bool(details) and tokens[at - 1] in (".", "->"))
        self._edits.append(_Edit(mark, list(insertions)))

    def _mark_function(self, tokens: Tokens, body: Statement) -> None:
        self._mark_control(tokens, body)
        declared, local_arrays = set[int](), set[str]()
        for start, end, following in _declarations(tokens, body):
            is_local = _NOT_LOCAL.isdisjoint(tokens.words[start:end])
            for each in declarators(tokens, start, end):
                declared.add(each.name)
                name = tokens[each.name]
                local_arrays |= {name} if each.is_array and is_local else set()
                if is_local and tokens[each.name - 1] not in ("*", "const", "__restrict__", "auto"):
                    self._arrays.add(name)  # its type may be an array's by another name
                if each.has_value or not is_local or _is_set_first(tokens, name, following or []):
                    continue
                if following is not None:
                    text = f" __workbench::__variable<{{id}}, decltype({name})>::__unset(&{name});"
                    self._add(tokens, each.name, (tokens.spans[end][1], text), name=name)
                elif not each.is_array:
                    text = " = __workbench::__unset_value<{id}>()"
                    self._add(tokens, each.name, (tokens.spans[each.name][1], text), name=name)
        self._arrays |= local_arrays
        for at in range(body.start, body.end):
            if at not in declared:
                if tokens[at] in local_arrays and self._becomes_a_pointer(tokens, at):
                    start, end = tokens.spans[at]
                    self._add(tokens, at, (start, " __workbench::__array<{id}>("), (end, ")"), name=tokens[at])
                self._mark_subscripts(tokens, at)

    def _mark_macros(self, code: str) -> None:
        joined = code.replace("\\", " ")
        for macro in _MACRO.finditer(code):
            if not re.search(rf"\b{macro[1]}\b", code[macro.end() :] + code[: macro.start()]):
                continue
            tokens = Tokens(joined, *macro.span(2))
            if self._barriers and not {"if", *LOOPS}.isdisjoint(tokens.words) and "__syncthreads" in macro[2]:
                self._has_guarded_barrier = True
            for at, word in enumerate(tokens.words):
                if word == "return" and tokens[at + 1] in (";", ""):
                    self._add(tokens, at, (tokens.spans[at][0], _RETURNS.format("{id}")))
                elif "#" not in tokens.words:
                    self._mark_subscripts(tokens, at)

    def _mark_control(self, tokens: Tokens, body: Statement) -> None:
        """Mark the rounds of the loops round a barrier, and the early returns of its function."""

        def has_barrier(statement: Statement) -> bool:
            first, last = (
                self._outline.line_of(tokens.spans[min(at, body.end - 1)][0])
                for at in (statement.start, statement.end - 1)
            )
            return not self._barriers.isdisjoint(self._origins[first - 1 : last])

        for each in body.walk() if has_barrier(body) else ():
            if each.kind == "return" and each is not body.inner[-1]:
                self._add(tokens, each.start, (tokens.spans[each.start][0], _RETURNS.format("{id}")))
            elif each.kind == "goto" or (each.kind in ("if", "switch", "macro", *LOOPS) and has_barrier(each)):
                self._has_guarded_barrier = True
                if each.kind in LOOPS and each.inner[0].start < body.end:
                    text = " if (const __workbench::__round<{id}>& __round{id} = 0) {} else "
                    self._add(tokens, each.start, (tokens.spans[each.inner[0].start - 1][1], text))

    def _mark_subscripts(self, tokens: Tokens, at: int) -> None:
        """Mark the subscripts after a name, if it may be an array's."""
        name, start = tokens[at], _start_of_member(tokens, at)
        if tokens[at + 1] != "[" or not name.isidentifier() or name in NOT_TYPES or start is None:
            return
        if tokens[start - 1].isidentifier() and tokens[start - 1] not in NOT_TYPES:
            return  # a declaration
        openers = [at + 1]
        while tokens[tokens.after(openers[-1])] == "[":
            openers.append(tokens.after(openers[-1]))
        if any(tokens.after(each) <= each + 2 for each in openers):
            return

        def spelled(first: int, end: int) -> str:
            return " ".join(self._text[tokens.spans[first][0] : tokens.spans[end - 1][1]].replace("\\\n", "").split())

        end = tokens.after(openers[-1])
        is_known = name in (self._members if tokens[at - 1] in (".", "->") else self._arrays | self._members)
        for opener in openers[not is_known :]:
            closer, before = tokens.partners[opener], spelled(start, opener)
            spare = int(tokens[start - 1] == "&" and closer + 1 == end and tokens[end] not in (".", "->"))
            opening = f"(__workbench::__subscript<decltype({before}), {{id}}, {spare}>::__at(("
            insertions = (tokens.spans[opener][1], opening), (tokens.spans[closer][0], ")))")
            index, expression = spelled(opener + 1, closer), spelled(start, end)
            self._add(tokens, at, *insertions, name=name, expression=expression, index=index, before=before)

    def _becomes_a_pointer(self, tokens: Tokens, at: int) -> bool:
        """Whether an array is given to a pointer, or to a function of this source, or has an offset added."""
        start = at - (tokens[at - 1] == "&")
        if (tokens[at + 1] == "[") != (start < at) or tokens[at - 1] in (".", "->", "::"):
            return False
        if tokens[start - 1] == "=" or tokens[at + 1] in ("+", "-"):
            return True
        before = start - 1
        while before >= 0 and tokens[before] not in ("(", ";", "{", "["):
            before = min(before, tokens.partners.get(before, before)) - 1
        callee = before - 1
        if tokens[callee] == ">":
            callee = next((each - 1 for each in range(callee, 0, -1) if tokens[each] == "<"), callee)
        return tokens[start - 1] in ("(", ",") and tokens[callee] in self._takers


def _origins(text: str) -> Iterator[Origin]:
    """Each line's file, without its folder, and its number there."""
    file, number = SOURCE_NAME, 1
    for line in text.split("\n"):
        yield Origin(file, number)
        number += 1
        if directive := _LINE.match(line):
            file, number = PurePath(directive[2]).name if directive[2] else file, int(directive[1])


def _declarations(tokens: Tokens, body: Statement) -> Iterator[tuple[int, int, list[Statement] | None]]:
    """What may be a declaration, up to its semicolon, with the rest of its block. That of a `for` has none."""
    for statement in body.walk():
        if statement.kind == "{":
            for position, each in enumerate(statement.inner):
                if not each.kind and tokens[each.end - 1] == ";":
                    yield each.start, each.end - 1, statement.inner[position + 1 :]
        elif statement.kind == "for":
            header = tokens.level(statement.start + 2, statement.inner[0].start)
            if end := next((at for at in header if tokens[at] == ";"), None):
                yield statement.start + 2, end, None


def _is_set_first(tokens: Tokens, name: str, following: list[Statement]) -> bool:
    """Whether a variable's first mention, if it has any, is an assignment that every path makes."""
    for each in following:
        words = tokens.words[each.start + 2 * (each.kind == "for") : each.end]
        if name in words:
            return words[:2] == [name, "="] and ";" in words and name not in words[2 : words.index(";")]
    return bool(following)


def _start_of_member(tokens: Tokens, at: int) -> int | None:
    """Where the expression starts that ends in this name, such as `rows[i].cells`. None if it has a call or a cast."""
    while tokens[at - 1] in (".", "->", "::"):
        at -= 2
        while tokens[at] == "]" and at in tokens.partners:
            at = tokens.partners[at] - 1
        if not tokens[at].isidentifier():
            return None
    return at
