"""What each instruction of a debug build means to the source: its line, its scope, and the variables that it sets."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from workbench.backends.emulator.execution.flow import Routine
from workbench.backends.emulator.ptx.syntax import Immediate, Instruction, Label, Name
from workbench.compiler.debug_info import Scope, SourceVariable


@dataclass(frozen=True)
class SourceLine:
    number: int
    header: str
    """Empty in the source itself."""
    function: str
    variables: tuple[SourceVariable, ...]
    """Those in scope, the outermost first."""


class LineTable:
    """Instructions go by their position in the function's body."""

    def __init__(self, routine: Routine, functions: Mapping[str, Scope], files: Mapping[str, tuple[str, str]]) -> None:
        """`files` are those to step through, by their number in the PTX, each with its header's name and its text."""
        self._body, self._headers = routine.function.body or [], {at: name for at, (name, _) in files.items()}
        self._texts = {name: text.split("\n") for name, text in files.values()}
        self._labels = {e.name.partition("@")[0]: at for at, e in enumerate(self._body) if isinstance(e, Label)}
        self._targets = {name for block in routine.blocks if block.control for name in block.control.targets}
        self._scope = next((functions[name] for name in self._labels if name in functions), Scope(None))
        self.positions = {id(each): at for at, each in enumerate(self._body)}
        self.lines = dict(self._lines())
        self.before, self.after = (defaultdict[int, list[tuple[SourceVariable, str]]](list) for _ in range(2))
        """The variables that take a register's value, just before an instruction or just after it."""
        self.registers: set[str] = set()
        ops = [op for block in routine.blocks for op in block.decoded if id(op.instruction) in self.positions]
        self._writes = defaultdict[str, list[int]](list)
        for op in ops:
            for name in op.writes:
                self._writes[name].append(self.positions[id(op.instruction)])
        for variable in _all_variables(self._scope):
            self._place(variable)
        self._place_conditions([each for each in _all_variables(self._scope) if each.type.number == "b1"])

    def _lines(self) -> Iterator[tuple[int, SourceLine]]:
        origin, follows_jump = None, False
        for at, each in enumerate(self._body):
            if isinstance(each, Label):
                follows_jump |= each.name in self._targets
                continue
            # A copy or a jump that the compiler added has no line, and only seems to have that of the text above it.
            follows_jump &= each.origin == origin and each.spelling.startswith(("mov", "bra"))
            origin = each.origin
            # A constant that several lines use carries the first one's number.
            is_constant = each.spelling.startswith("mov") and isinstance(each.operands[1], Immediate)
            if is_constant and self._next_instruction(at) == at + 1:
                continue
            if follows_jump or not origin or (header := self._headers.get(origin[0])) is None:
                continue
            line, column, text = int(origin[1]), int(origin[2]), self._texts[header]
            if column and 0 < line <= len(text) and text[line - 1].strip(" \t\r{};"):
                function, variables = self._visible(self._scope, at)
                yield at, SourceLine(line, header, function, tuple(each for each in variables if each.line <= line))

    def _covers(self, between: tuple[str, str] | None, at: int) -> bool:
        return not between or self._labels.get(between[0], 0) <= at < self._labels.get(between[1], len(self._body))

    def _visible(self, scope: Scope, at: int) -> tuple[str, list[SourceVariable]]:
        found = sorted(scope.variables, key=lambda each: each.line)
        for inner in scope.inner:
            if self._covers(inner.between, at):
                function, own = self._visible(inner, at)
                if function:
                    return function, own
                found += own
        return scope.function, found

    def _place(self, variable: SourceVariable) -> None:
        """A range of labels holds only along the text, so its start counts as an assignment when a thread passes it."""
        for storage in variable.storage:
            if (register := storage.register) is None:
                continue
            self.registers.add(register)
            for at in self._writes[register]:
                if self._covers(storage.between, self._next_instruction(at)):
                    self.after[at].append((variable, register))
            if storage.between and (start := self._labels.get(storage.between[0])) is not None:
                before, after = self._previous_instruction(start), self._next_instruction(start)
                if self._is_straight(before, start) and not self._spelling(before).startswith(("bra", "ret", "call")):
                    self.after[before].append((variable, register))
                elif self._is_straight(start, after):
                    self.before[after].append((variable, register))

    def _place_conditions(self, flags: list[SourceVariable]) -> None:
        """NVRTC does not place a bool that is set from a comparison. It is that line's selection of 1 or 0."""
        selections = defaultdict[tuple[str, int], list[tuple[int, str]]](list)
        for at, line in self.lines.items():
            each = self._body[at]
            if isinstance(each, Instruction) and each.spelling == "selp.u16" and isinstance(each.operands[0], Name):
                selections[line.header, line.number].append((at, each.operands[0].text))
        for (header, number), found in selections.items():
            visible = {each.name: each for each in self.lines[found[0][0]].variables if each in flags}
            assigned = [
                name for name in re.findall(r"(\w+)\s*[&|^]?=(?!=)", self._texts[header][number - 1]) if name in visible
            ]
            for name, (at, register) in zip(reversed(assigned), reversed(found), strict=False):
                if not any(storage.symbol is not None for storage in visible[name].storage):
                    self.registers.add(register)
                    self.after[at].append((visible[name], register))

    def _spelling(self, at: int) -> str:
        return getattr(self._body[at], "spelling", "bra") if at >= 0 else "bra"

    def _is_straight(self, start: int, stop: int) -> bool:
        return not any(isinstance(each, Label) and each.name in self._targets for each in self._body[start + 1 : stop])

    def _next_instruction(self, at: int) -> int:
        return next((i for i in range(at + 1, len(self._body)) if isinstance(self._body[i], Instruction)), at)

    def _previous_instruction(self, at: int) -> int:
        return next((i for i in range(at - 1, -1, -1) if isinstance(self._body[i], Instruction)), -1)


def _all_variables(scope: Scope) -> Iterator[SourceVariable]:
    yield from scope.variables
    for inner in scope.inner:
        yield from _all_variables(inner)
