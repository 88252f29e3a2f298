"""The parts of a parsed PTX module."""

import re
from dataclasses import dataclass, field


class Unsupported(Exception):
    """PTX that the emulator cannot run. The argument says what."""


@dataclass(frozen=True)
class Name:
    """A register, a variable, a function or a label."""

    text: str
    negated: bool = False
    offset: int = 0


@dataclass(frozen=True)
class Immediate:
    value: int | float
    float_bytes: int = 0
    """4 or 8 where `value` holds the bits of a float, as in 0f3F800000."""


@dataclass(frozen=True)
class Address:
    base: str | None
    offset: int


# A tuple stands for {a, b}, (a, b) and a|b alike.
Operand = Name | Immediate | Address | tuple["Operand", ...]


CallPath = tuple[tuple[int, int], ...]
"""The line and column of each inlined call, outermost first, and then of the instruction.

A line is zero in a header, and where the compiler merged several.
"""


@dataclass(frozen=True)
class Instruction:
    spelling: str
    operands: tuple[Operand, ...]
    guard: Name | None = None
    line: int | None = None
    """The innermost line of the user's source, where there is one."""
    path: CallPath = ()
    origin: tuple[str, ...] = ()
    """Its place in the source and the calls that were inlined. Copies that the compiler made share it."""


@dataclass(frozen=True)
class Label:
    name: str


@dataclass(frozen=True)
class Variable:
    name: str
    space: str
    type: str
    nbytes: int
    alignment: int
    is_extern: bool = False
    initial: tuple[Immediate | Name, ...] = ()


@dataclass
class Function:
    name: str
    parameters: list[Variable]
    results: list[Variable]
    is_kernel: bool
    body: list[Instruction | Label] | None = None
    """None for a function that is only declared."""
    variables: list[Variable] = field(default_factory=list)
    register_types: dict[str, str] = field(default_factory=dict)
    """A numbered family such as %r<8> is listed under its stem."""
    cluster: tuple[int, int, int] = (1, 1, 1)
    branch_tables: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def register_type(self, name: str) -> str | None:
        return self.register_types.get(name) or self.register_types.get(re.sub(r"\d+(?=@|$)", "", name, count=1))


@dataclass
class Module:
    functions: dict[str, Function] = field(default_factory=dict)
    variables: list[Variable] = field(default_factory=list)


def type_bytes(name: str) -> int:
    if not (match := re.fullmatch(r"(?:[bsuf]|bf|tf)(8|16|32|64|128)(x2)?", name)):
        raise Unsupported(f"the type .{name}")
    return int(match[1]) // 8 * (2 if match[2] else 1)
