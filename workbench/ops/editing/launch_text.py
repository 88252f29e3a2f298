"""A launch as text: `kernel`, `block`, `grid` and `shared`, each with a formula, on lines of their own."""

import contextlib
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from workbench.core.typography import as_typed
from workbench.ops.editing.formulas import Dim, dim_of, parsed, whole_value

LAUNCH = "launch"
"""The name of its tab."""
GEOMETRY = ("block", "grid", "shared")
_LINE = re.compile(r"(?P<name>[A-Za-z_]\w*)\s*(?P<sign>[=:])\s*(?P<formula>\S.*)")


class BadLine(ValueError):
    """A line of an editor's tab that cannot be taken."""

    def __init__(self, tab: str, line: int, problem: str) -> None:
        super().__init__(f"Line {line} of the tab {tab}: {problem}")
        self.tab, self.line = tab, line


@dataclass(frozen=True)
class Line:
    tab: str
    number: int
    name: str
    formula: str
    is_setting: bool = False
    """It is written `name: value`, which no parameter's line is."""

    @contextlib.contextmanager
    def blamed(self) -> Iterator[None]:
        """Charge a ValueError to this line."""
        try:
            yield
        except BadLine:
            raise
        except ValueError as error:
            raise BadLine(self.tab, self.number, str(error)) from None


def lines_of(tab: str, text: str) -> Iterator[Line]:
    for number, written in enumerate(as_typed(text).split("\n"), start=1):
        if (code := written.partition("#")[0].strip()) and not code.startswith("//"):
            if not (match := _LINE.fullmatch(code)):
                raise BadLine(tab, number, f"{code[:60]!r} is not a name, = and a formula. A comment starts with #.")
            yield Line(tab, number, match["name"], match["formula"].removesuffix(";"), match["sign"] == ":")


@dataclass
class Section:
    """The lines of one launch."""

    lines: dict[str, Line] = field(default_factory=dict)

    def formula(self, name: str, default: str = "") -> str:
        return self.lines[name].formula if name in self.lines else default

    @property
    def arguments(self) -> dict[str, Line]:
        return {name: line for name, line in self.lines.items() if name not in ("kernel", *GEOMETRY)}

    def dim(self, name: str, known: Mapping[str, Any]) -> Dim:
        with (line := self.lines[name]).blamed():
            return dim_of(name, line.formula, known)

    def shared(self, known: Mapping[str, Any]) -> int:
        if not (line := self.lines.get("shared")):
            return 0
        with line.blamed():
            return whole_value("shared", line.formula, known)


def sections_of(text: str) -> list[Section]:
    """The launches, in order. Each after the first starts at its `kernel` line."""
    sections = [Section()]
    for line in lines_of(LAUNCH, text):
        if line.name == "kernel" and {"kernel", "block", "grid"} & sections[-1].lines.keys():
            sections.append(Section())
        with line.blamed():
            if line.name in sections[-1].lines:
                raise ValueError(f"{line.name} is given twice. Another launch starts with kernel = its name.")
            if line.name != "kernel":
                parsed(line.formula)
        sections[-1].lines[line.name] = line
    for each in sections:
        if missing := [name for name in ("block", "grid") if name not in each.lines]:
            first = min((line.number for line in each.lines.values()), default=1)
            raise BadLine(LAUNCH, first, f"This launch has no {missing[0]}. Add a line such as {missing[0]} = 128.")
    return sections


def written(launches: Iterable[Mapping[str, str]], *comments: str) -> str:
    bodies = ("".join(f"{name} = {formula}\n" for name, formula in each.items() if formula) for each in launches)
    return "".join(f"# {each}\n" for each in comments) + "\n".join(bodies)


def formula_in(text: str, name: str) -> str:
    """The first formula for a name, as it is written, whatever is wrong with the text."""
    return match[2].strip() if (match := _line_for(name).search(text)) else ""


def with_formula(text: str, name: str, formula: str) -> str:
    """The text with the first formula for a name replaced, or added."""
    formula = " ".join(formula.split())
    if not (match := _line_for(name).search(text)):
        return f"{text.rstrip()}\n{name} = {formula}\n"
    return f"{text[: match.end(1)]} {formula}{text[match.end(2) :]}"


def _line_for(name: str) -> re.Pattern[str]:
    return re.compile(rf"^([ \t]*{name}[ \t]*=)([^#\n]*?)(?=[ \t]*(?:#|$))", re.MULTILINE)
