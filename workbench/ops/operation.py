"""How an operation describes itself. Panels, plots and the command line are built from this."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher

from workbench.compiler.text import without_comments
from workbench.model.comparison import Expected
from workbench.model.folders import KERNELS
from workbench.model.job import Array, Buffer, Job, Program

Values = Mapping[str, int]
"""A value for each of an operation's sizes and parameters."""
Shapes = Mapping[str, tuple[int, ...]]

_LARGEST_SIZE = 2**31 - 1


@dataclass(frozen=True)
class Size:
    name: str
    default: int

    def check(self, value: int) -> None:
        if not 1 <= value <= _LARGEST_SIZE:
            raise ValueError(f"{self.name} must be from 1 to {_LARGEST_SIZE:,}, not {value:,}.")


@dataclass(frozen=True)
class Parameter:
    """A choice made at compile time. The source sees it as a macro of the same name in capitals."""

    name: str
    default: int
    choices: tuple[int, ...]
    remarks: Mapping[int, str]
    """What a user should know about some of the choices."""

    @property
    def macro(self) -> str:
        return self.name.upper()

    def check(self, value: int) -> None:
        if value not in self.choices:
            raise ValueError(f"{self.name} must be one of {', '.join(map(str, self.choices))}, not {value}.")


@dataclass(frozen=True)
class Variant:
    name: str
    summary: str
    file: str
    """Under kernels/."""
    job: Callable[[Program, Values, Mapping[str, Buffer]], Job]
    """Builds the launches, given the operation's input and output buffers."""
    fault: str | None = None
    """When a variant kept for its bug goes wrong."""

    @property
    def source(self) -> str:
        return (KERNELS / self.file).read_text(encoding="utf-8")


@dataclass(frozen=True)
class Dispatch:
    """A variant that is a rule for choosing another."""

    name: str
    summary: str
    choose: Callable[[Values], tuple[str, str]]
    """The chosen variant's name, and the reason."""
    fault: str | None = None


@dataclass(frozen=True)
class Preset:
    label: str
    sizes: Values


@dataclass(frozen=True)
class Operation:
    name: str
    formula: str
    sizes: tuple[Size, ...]
    parameters: tuple[Parameter, ...]
    inputs: Callable[[Values], Shapes]
    outputs: Callable[[Values], Shapes]
    reference: Callable[[Mapping[str, Array]], Mapping[str, Expected]]
    numpy: Callable[[Mapping[str, Array]], object]
    """The operation as a NumPy user would write it, to be timed."""
    flops: Callable[[Values], int]
    variants: tuple[Variant | Dispatch, ...]
    auto: Callable[[Values], tuple[str, str]]
    presets: tuple[Preset, ...]

    def values(self, given: Mapping[str, object]) -> dict[str, int]:
        """The given sizes and parameters, checked, with defaults for the rest."""
        fields: dict[str, Size | Parameter] = {each.name: each for each in self.sizes}
        fields |= {each.name: each for each in self.parameters}
        if unknown := [name for name in given if name not in fields]:
            raise ValueError(f"{self.name} has no {unknown[0]!r}. It takes {', '.join(fields)}.")
        values = {}
        for name, field in fields.items():
            value = given.get(name, field.default)
            if isinstance(value, bool) or not hasattr(value, "__index__"):
                raise ValueError(f"{name} must be a whole number, not {value!r}.")
            values[name] = operator.index(value)
            field.check(values[name])
        return values

    def variant(self, name: str) -> Variant | Dispatch:
        if name == "auto":
            return Dispatch("auto", "The best sound variant for the shape.", self.auto)
        for variant in self.variants:
            if variant.name == name:
                return variant
        choices = ", ".join(["auto", *map(listed, self.variants)])
        raise ValueError(f"{self.name} has no variant {name!r}. The choices are: {choices}.")

    def resolve(self, name: str, values: Values) -> tuple[Variant, str | None]:
        """The variant whose kernel runs, and what a dispatcher says of its choice."""
        variant = self.variant(name)
        if isinstance(variant, Variant):
            return variant, None
        chosen, reason = variant.choose(values)
        return self.resolve(chosen, values)[0], f"{name} chose {chosen}: {reason}."

    def most_like(self, source: str) -> Variant:
        """The variant that a source was most likely edited from, and whose launches it therefore expects."""
        words = without_comments(source).split()
        return max(
            (each for each in self.variants if isinstance(each, Variant)),
            key=lambda each: SequenceMatcher(None, without_comments(each.source).split(), words).ratio(),
        )

    def program(self, source: str, values: Values) -> Program:
        return Program(source, {each.macro: str(values[each.name]) for each in self.parameters})

    def describe(self, values: Values) -> str:
        sizes = [f"{each.name} {values[each.name]:,}" for each in self.sizes]
        return ", ".join(sizes + [f"{each.macro} {values[each.name]}" for each in self.parameters])


def listed(variant: Variant | Dispatch) -> str:
    """A variant's name as every list shows it."""
    return f"{variant.name} (faulty)" if variant.fault else variant.name
