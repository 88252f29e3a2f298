"""What is to be run, as one value."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from workbench.core.card import EMULATED, Card
from workbench.core.job import Buffer
from workbench.core.operation import Operation, Values, Variant


@dataclass(frozen=True)
class RunRequest:
    """This code and launch, with these sizes and macros, on these arguments, against this reference.

    The catalogue, a user's own kernel, an exercise's answer, a layer and a candidate of the tuner all make one.
    `ops.jobs.build_job` turns any of them into a Job.
    """

    operation: Operation
    """The arguments and the reference."""
    variant: Variant
    """The code and its launch."""
    values: Values = field(default_factory=dict)
    source: str | None = None
    """Replaces the variant's text."""
    seed: int = 0
    include_folders: tuple[Path, ...] = ()
    options: tuple[str, ...] = ()
    buffers: tuple[Buffer, ...] = ()
    """The caller's own arrays, which the launch's arguments point into."""
    symbols: tuple[Buffer, ...] = ()
    tuned: Values = field(default_factory=dict)
    """Those of the values that a search chose."""
    rule: str | None = None
    """The dispatcher that chose the variant, such as "auto"."""
    why: str = ""
    """The reason for the choice, unless the variant was asked for by name."""
    is_answer: bool = False
    """The source answers an exercise. The variant is then the solution, which nothing may show."""
    card: Card = field(default=EMULATED, repr=False, compare=False)
    """What the launches are laid out for, where the variant suits them to a card."""

    @property
    def asked_for(self) -> str:
        return self.rule or self.variant.name

    @property
    def note(self) -> str:
        """The choice of variant as a sentence, if there was one to make."""
        return f"{self.rule} chose {self.variant.name}: {self.why}." if self.rule else self.why

    def __hash__(self) -> int:
        return hash((self.variant.name, *sorted(self.values.items())))

    def __reduce__(self) -> tuple[type[None], tuple[()]]:
        """Pickle as None. A request holds a user's functions, which must not keep a Run from leaving its process."""
        return type(None), ()

    def __deepcopy__(self, memo: object) -> Self:
        return self


@dataclass(frozen=True)
class UserCheck:
    """What the caller of `wb.launch` gave for checking its results."""

    reference: Callable[..., Any] | None = None
    tolerance: float | None = None
    members: Mapping[int, list[Any]] = field(default_factory=dict)
    """What the reference is given for each table or struct, by its position."""


@dataclass(frozen=True, repr=False, eq=False)
class BareLaunch(Operation):
    """The operation of a kernel that is launched on its caller's own arguments: it has no sizes, operands or rungs."""

    check: UserCheck = field(default=UserCheck(), kw_only=True)

    def __post_init__(self) -> None:
        """Skip the checks, which are of a description."""
