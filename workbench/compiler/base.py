"""What every compiler offers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from workbench.core.job import Program


@dataclass(frozen=True)
class Compilation:
    succeeded: bool
    log: str
    ptx: str = ""
    cubin: bytes = b""
    lowered_names: tuple[str, ...] = ()
    text: str | None = None
    """What was compiled, if host code had to be taken out."""


class Compiler(Protocol):
    def identity(self) -> str:
        """A text that changes whenever this compiler would give other output for the same source."""

    def compile(self, program: Program, target: str, names: Sequence[str]) -> Compilation:
        """Compile for `compute_XX`, which gives PTX, or `sm_XX`, which also gives a cubin and the assembler's report.

        `names` are C++ expressions whose code must be emitted. A kernel's signature is read from their mangled forms.
        """
