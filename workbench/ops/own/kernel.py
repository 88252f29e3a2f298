"""The operation of a user's own kernel. Its variants are the versions that they have kept."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING

from workbench.core.job import Buffer, Program
from workbench.core.operation import Operation, Values, Variant

if TYPE_CHECKING:
    from workbench.ops.own.checking import Checker


@dataclass(frozen=True, repr=False, eq=False)
class OwnKernel(Operation):
    _: KW_ONLY
    program: Callable[[Variant, str, Values], Program]
    """Gives what a version's text compiles to at these values."""
    allows: Callable[[Variant, Values], bool]
    rounds: Callable[[Values], int]
    """Gives the rounds of a thread's longest loop, as far as the text shows them."""
    checker: "Checker"
    buffers: tuple[Buffer, ...] = ()
    """The call's arrays that are passed as they were given, at any size."""
    symbols: tuple[Buffer, ...] = ()

    def __post_init__(self) -> None:
        """Skip the checks, which are of a description that a person wrote. A kernel's names are its own."""


def has_reference(operation: Operation) -> bool:
    """Whether NumPy gives its right answer."""
    return not isinstance(operation, OwnKernel) or operation.checker.has_reference
