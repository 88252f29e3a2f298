"""Turns one instruction into a step that runs it. The families register their decoders here."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from workbench.backends.emulator.execution.group import Group
from workbench.backends.emulator.memory.site import Site
from workbench.backends.emulator.ptx.syntax import Address, Function, Immediate, Instruction, Name, Operand, Unsupported
from workbench.backends.emulator.ptx.values import UNSIGNED, DType, constant, dtype_of, reinterpret
from workbench.core.finding import Finding, Rejected
from workbench.core.job import Array

if TYPE_CHECKING:
    from workbench.backends.emulator.execution.flow import Block
    from workbench.backends.emulator.execution.scheduler import Scheduler

Step = Callable[[Group], None]
Reader = Callable[[Group], Array]

_TYPE = re.compile(r"pred|(?:[bsuf]|bf|tf)\d+(?:x2)?")


class Control(ABC):
    """An instruction that ends a basic block, because it may send lanes elsewhere or make them wait."""

    targets: tuple[str, ...] = ()
    falls_through = True
    returns = False

    @abstractmethod
    def run(self, group: Group, block: "Block", scheduler: "Scheduler") -> "Block | None":
        """The block that the whole group runs next, or None once its lanes are with the scheduler."""


class Decoding:
    """One instruction being decoded. A modifier that no decoder takes makes it unsupported."""

    def __init__(self, instruction: Instruction, function: Function) -> None:
        self.instruction, self.function = instruction, function
        self.name, *self.modifiers = instruction.spelling.split(".")
        self.operands, self.line = instruction.operands, instruction.line
        self.reads: set[str] = set()
        self.writes: set[str] = set()
        self.polls = False
        """Whether the result may change because another thread ran."""
        self.touches_memory = False
        self.flops = 0
        self.site: Site | None = None
        """Of a plain load."""
        self.store: Site | None = None
        """Of a store or an atomic."""

    def option(self, *choices: str) -> str | None:
        """Takes the first of the instruction's modifiers that is among the choices."""
        found = next((modifier for modifier in self.modifiers if modifier in choices), None)
        if found:
            self.modifiers.remove(found)
        return found

    def flag(self, name: str) -> bool:
        return self.option(name) is not None

    def required(self, *choices: str) -> str:
        if found := self.option(*choices):
            return found
        raise Unsupported

    def type(self) -> str:
        return self.required(*filter(_TYPE.fullmatch, self.modifiers))

    def ignore(self, pattern: str) -> None:
        self.modifiers = [modifier for modifier in self.modifiers if not re.fullmatch(pattern, modifier)]

    def elements(self, position: int) -> tuple[Operand, ...]:
        operand = self.operands[position]
        return operand if isinstance(operand, tuple) else (operand,)

    def address(self, position: int) -> Address:
        operand = self.operands[position]
        if not isinstance(operand, Address):
            raise Unsupported
        if operand.base:
            self.reads.add(operand.base)
        return operand

    def reader(self, operand: Operand, type_name: str) -> Reader:
        dtype = dtype_of(type_name)
        if isinstance(operand, Immediate):
            value = constant(operand, type_name).view(dtype)
            return lambda group: value
        if not isinstance(operand, Name):
            raise Unsupported
        name = operand.text
        self.reads.add(name)

        def read(group: Group) -> Array:
            value = group[name]
            return value if value.dtype is dtype else reinterpret(value, dtype)

        if operand.offset:
            offset = np.array(operand.offset).astype(dtype)
            return lambda group: read(group) + offset
        return (lambda group: ~read(group)) if operand.negated else read

    def source(self, position: int, type_name: str) -> Reader:
        return self.reader(self.operands[position], type_name)

    def writer(self, operand: Operand) -> str:
        if not isinstance(operand, Name):
            raise Unsupported
        self.writes.add(operand.text)
        return operand.text

    def register_dtype(self, name: str, otherwise: DType) -> DType:
        """The type to write a register in. Loads and conversions may write one wider than their own."""
        declared = self.function.register_type(name)
        size = dtype_of(declared).itemsize if declared else 0
        return UNSIGNED[size] if size > otherwise.itemsize else otherwise

    def compute(self, function: Callable[..., Array], types: Sequence[str]) -> Step:
        """The step `first operand = function(the other operands, read as these types)`."""
        if len(self.operands) != len(types) + 1:
            raise Unsupported
        target = self.writer(self.operands[0])
        readers = [self.source(position, name) for position, name in enumerate(types, start=1)]
        # Two operands are by far the most common, and worth sparing a list.
        if len(readers) == 2:
            first, second = readers

            def step(group: Group) -> None:
                group[target] = function(first(group), second(group))
        else:

            def step(group: Group) -> None:
                group[target] = function(*[read(group) for read in readers])

        return step


Decoder = Callable[[Decoding], Step | Control]
_D = TypeVar("_D", bound=Decoder)
_decoders: dict[str, list[tuple[re.Pattern[str], Decoder]]] = {}


def decodes(*names: str, when: str = "") -> Callable[[_D], _D]:
    """Registers a decoder for these opcodes, where the instruction's spelling matches `when`."""

    def register(decoder: _D) -> _D:
        for name in names:
            _decoders.setdefault(name, []).append((re.compile(when), decoder))
            _decoders[name].sort(key=lambda entry: not entry[0].pattern)
        return decoder

    return register


def decode(op: Decoding) -> Step | Control:
    """Decode an instruction. One that no family takes is refused only if a thread reaches it."""
    spelling = op.instruction.spelling
    try:
        for pattern, decoder in _decoders.get(op.name, ()):
            if pattern.search(spelling):
                action = decoder(op)
                if not op.modifiers:
                    return action
                break
    except (Unsupported, IndexError, ValueError):  # the last two come of operands that the family does not expect
        pass

    def refuse(group: Group) -> None:
        raise Rejected(unsupported(f"the instruction {spelling}", op.line))

    return refuse


def unsupported(what: str, line: int | None = None) -> Finding:
    return Finding("unsupported", f"The emulator cannot run {what}. A GPU may.", line=line)
