"""How an operation describes itself. Runs, panels, experiments and the command line are all built from this.

Every function in a description takes, by name, whichever sizes and parameters it wants.
"""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from workbench.core.formats import kind_of

Values = Mapping[str, int]
"""A value for each of an operation's sizes and parameters."""
Shape = str | int | Sequence[str | int]

_OPTIONS = (
    "operation variant variants source sources arrays seed device inspect timeout tab view beside large drafts "
    "budget cache"
)
# Results have a column for each size beside these.
_COLUMNS = (
    "status verdict time_us spread_us recorded card gflop_per_s gb_per_s "
    "global_sectors shared_wavefronts warp_instructions message reason estimate_us best tie cached "
    "estimate_low_us estimate_high_us estimate_card counts_sampled"
)
_RULES = ("auto", "tune")
_ASKED_FOR_BY_FUNCTIONS = "rng shape expected"
_RESERVED = frozenset(f"{_OPTIONS} {_COLUMNS} {_ASKED_FOR_BY_FUNCTIONS}".split())


@dataclass(frozen=True)
class Parameter:
    """A choice made at compile time. The source sees it as a macro of the same name in capitals."""

    default: int
    choices: Sequence[int]
    _: KW_ONLY
    remarks: Mapping[int, str] = field(default_factory=dict)
    """What a user should know about some of the choices."""

    def __post_init__(self) -> None:
        if self.default not in self.choices:
            raise ValueError(f"The default, {self.default!r}, must be among the choices, {self.choices!r}.")


@dataclass(frozen=True)
class Operand:
    """An input or output that needs more than its shape."""

    shape: Shape
    dtype: DTypeLike = "float32"
    _: KW_ONLY
    fill: Callable[..., Any] | None = None
    """Makes its contents, and may ask for `rng` and `shape`. Without it inputs are random and outputs unwritten."""

    def __post_init__(self) -> None:
        if kind_of(np.dtype(self.dtype)) not in "iuf":
            raise ValueError(f"An operand holds integers or floats, not {np.dtype(self.dtype)}.")


@dataclass(frozen=True, kw_only=True)
class Launch:
    block: int | Sequence[int]
    grid: int | Sequence[int] | None = None
    threads: int | Sequence[int] | None = None
    """In place of `grid`: the threads needed along each axis, which are rounded up to whole blocks."""
    kernel: str | None = None
    args: Mapping[str, Any] | Sequence[Any] | None = None
    """A list gives every argument. A dict gives those that the kernel's parameter names do not explain."""
    shared: int = 0
    stream: int = 0

    def __post_init__(self) -> None:
        if (self.grid is None) == (self.threads is None):
            raise ValueError("A Launch takes either grid=, in blocks, or threads=, to be rounded up to blocks.")


@dataclass(frozen=True)
class Traits:
    """What the catalogue and the tuner may say of a variant, beyond what a user can."""

    spare: Callable[..., Mapping[str, int]] | None = None
    """Gives the zeros to allocate after some of the inputs."""
    magnitudes: tuple[float, float] | None = None
    """The least and the greatest input, zero aside, with which it keeps its accuracy."""
    no_later_card: bool = False
    """It uses instructions that only cards of exactly its `capability` have."""
    only_in_16_bits: bool = False
    """It stands where the float32 ladder has another rung, perhaps of the same name."""
    sees_card: bool = False
    """Its `launch` may ask for `card`."""
    launched_as: str | None = None
    """For a source that was added to a search, the variant whose launches it has."""
    folders: tuple[Path, ...] = ()
    """Searched for headers before any others."""
    texts: Mapping[str, str] = field(default_factory=dict, compare=False)
    """Its launch and its headers as text, by their tabs in the editor, where they are to be shown in a diff."""
    original: "Variant | None" = None
    """What it was before its launch or a header was edited."""
    settings: Values = field(default_factory=dict, compare=False)
    """For a version of a user's kernel, the parameters that it was kept with."""
    derived: Callable[[Values], Values] | None = None
    """Gives the derived sizes where they follow from its own launch, as the length of one result per block does."""


@dataclass(frozen=True)
class Variant:
    name: str
    source: str | os.PathLike[str]
    """CUDA text, or a Path to it."""
    launch: Callable[..., Launch | Sequence[Launch]]
    _: KW_ONLY
    summary: str = ""
    refuse: Callable[..., str | None] | None = None
    """Says what the variant needs, as in "needs padding 0", where it cannot serve the sizes."""
    capability: tuple[int, int] | None = None
    fault: str | None = None
    """When a variant that is kept for its bug goes wrong."""
    _traits: Traits = field(default=Traits(), repr=False)

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and self.name.strip() and self.name.isprintable()) or self.name in _RULES:
            raise ValueError(f'A variant needs a name on one line, not "auto" or "tune"; {self.name!r} is not that.')
        # A cell of %%kernel has its text in `source`.
        object.__setattr__(self, "source", getattr(self.source, "source", self.source))
        if isinstance(self.source, os.PathLike):
            object.__setattr__(self, "source", Path(self.source).absolute())
        elif not isinstance(self.source, str) or re.fullmatch(r"[^\n;]*\.cuh?", self.source):
            raise ValueError(f"{self.name}'s source must be CUDA text or a pathlib.Path, not {self.source!r}.")
        if not callable(self.launch):
            raise ValueError("launch must be a function of the sizes, as in lambda n: wb.Launch(threads=n, block=256).")


@dataclass(frozen=True)
class Dispatch:
    """A variant that is a rule for choosing another."""

    name: str
    summary: str
    choose: Callable[..., str | tuple[str, str]]
    """The chosen variant's name, and perhaps the reason."""
    fault: str | None = None


@dataclass(frozen=True, repr=False, eq=False)
class Operation:
    name: str
    _: KW_ONLY
    sizes: Values
    """With their defaults."""
    inputs: Mapping[str, Shape | Operand]
    outputs: Mapping[str, Shape | Operand]
    reference: Callable[..., Any]
    variants: Sequence[Variant | Dispatch]
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    derived: Mapping[str, Callable[..., int]] = field(default_factory=dict)
    """Sizes that follow from the others."""
    may_be_zero: Sequence[str] = ()
    defines: Mapping[str, object] = field(default_factory=dict)
    terms: Callable[..., Any] | None = None
    """Says that each output is a sum of this many products of inputs, from which its tolerance follows."""
    tolerance: float | Callable[..., Any] | None = None
    flops: Callable[..., int] | None = None
    auto: Callable[..., str | tuple[str, str]] | None = None
    presets: Mapping[str, Values] = field(default_factory=dict)
    formula: str = ""
    _library: Callable[..., Any] | Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    """Its peer in PyTorch, or several by name. Each takes `torch`, inputs and sizes by name. The first gives exactly
    its output. The others are let off a bias or a transposition, since the library picks its kernel by layout."""
    _formats: Sequence[str] = ()
    """What `dtype=` may be, where its kernels are written for several formats."""
    _in_16_bits: "Callable[[Operation], Operation] | None" = None
    """Changes what else differs in those formats, such as the top of its ladder."""
    _in_float32: "Operation | None" = None
    """What it was made from, if it is in another format."""
    _switches: Sequence[str] = ()
    """The sizes that are 0 or 1."""

    def __post_init__(self) -> None:
        _check_names(self)
        _check_shapes(self)

    def with_variants(self, *variants: Variant) -> "Operation":
        """A copy with these variants added."""
        return replace(self, variants=(*self.variants, *variants))

    def __repr__(self) -> str:
        takes, variants = ", ".join([*self.sizes, *self.parameters]), ", ".join(map(listed, self.variants))
        return f"{self.name}({takes}): {variants}"


def inputs_of(operation: Operation) -> dict[str, Operand]:
    return {name: each if isinstance(each, Operand) else Operand(each) for name, each in operation.inputs.items()}


def outputs_of(operation: Operation) -> dict[str, Operand]:
    return {name: each if isinstance(each, Operand) else Operand(each) for name, each in operation.outputs.items()}


def dimensions_of(operand: Operand) -> tuple[str | int, ...]:
    return (operand.shape,) if isinstance(operand.shape, str | int) else tuple(operand.shape)


def is_reserved(name: str) -> bool:
    """Whether an option or a column of results has this name, so that no size can."""
    return name in _RESERVED


def traits_of(variant: Variant) -> Traits:
    return variant._traits


def library_routes(operation: Operation) -> Mapping[str, Callable[..., Any]]:
    return {"plain": operation._library} if callable(operation._library) else operation._library


def formats_of(operation: Operation) -> Sequence[str]:
    return operation._formats


def float32_form(operation: Operation) -> Operation:
    return operation._in_float32 or operation


def with_16_bit_changes(operation: Operation) -> Operation:
    return operation._in_16_bits(operation) if operation._in_16_bits else operation


def switches_of(operation: Operation) -> Sequence[str]:
    return operation._switches


def pack_widths(operation: Operation) -> list[str]:
    """The parameters that count elements taken together. They are those that can be 1, which needs no alignment."""
    return [name for name, each in operation.parameters.items() if min(each.choices) == 1]


def listed(variant: Variant | Dispatch) -> str:
    """A variant's name as every list shows it."""
    return f"{variant.name} (faulty)" if variant.fault else variant.name


def _check_names(operation: Operation) -> None:
    for part in ("sizes", "inputs", "outputs", "parameters", "derived", "defines", "presets"):
        if not isinstance(getattr(operation, part), Mapping):
            raise ValueError(f"{part} must be a dict, by name, not {getattr(operation, part)!r}.")
    numbers = [*operation.sizes, *operation.parameters, *operation.derived]
    names = [*numbers, *{**operation.inputs, **operation.outputs}]
    for name in (operation.name, *names):
        if not (isinstance(name, str) and name.isidentifier() and name.isascii()):
            raise ValueError(f"{name!r} cannot be a name here. Use letters, digits and underscores, as in C.")
    if taken := [name for name in names if name in _RESERVED or names.count(name) > 1]:
        raise ValueError(f"The name {taken[0]} is used twice, or is one of these: {', '.join(sorted(_RESERVED))}.")
    if not all(isinstance(each, Parameter) for each in operation.parameters.values()):
        raise ValueError("Each of parameters must be a wb.Parameter(default, choices).")
    variants = operation.variants
    if not (isinstance(variants, Sequence) and variants and all(isinstance(v, Variant | Dispatch) for v in variants)):
        raise ValueError("variants must be a list of one or more wb.Variant(name, source, launch).")
    labels = [each.name for each in variants]
    if repeated := [name for name in labels if labels.count(name) > 1]:
        raise ValueError(f"{operation.name} has two variants called {repeated[0]}.")


def _check_shapes(operation: Operation) -> None:
    if not operation.outputs or not callable(operation.reference):
        raise ValueError("An operation needs outputs, and a reference function that computes them.")
    known = [*operation.sizes, *operation.derived]
    inputs = inputs_of(operation)
    for name, operand in (*inputs.items(), *outputs_of(operation).items()):
        for each in dimensions_of(operand):
            if each not in known and not (isinstance(each, int) and each > 0):
                raise ValueError(
                    f"{name}'s shape has {each!r}. A shape holds positive numbers and sizes ({', '.join(known)}); "
                    "anything computed from them goes in derived=."
                )
        if dimensions_of(operand) != dimensions_of(inputs.get(name, operand)):
            raise ValueError(f"{name} is changed in place, so it needs one shape as an input and as an output.")
