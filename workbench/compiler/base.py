"""What every compiler offers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from workbench.core.job import Program
from workbench.system.progress import Report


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


class FrontEnd(Compiler, Protocol):
    """A compiler that needs no toolkit. Its log is worded as NVRTC's is."""

    name: str
    assembles: bool
    """Whether `sm_XX` gives a cubin, and with it SASS and a count of registers."""

    def version(self) -> tuple[int, int]: ...

    def set_up(self, report: Report) -> None:
        """Fetch whatever it still lacks. Raises Rejected."""

    def architectures(self) -> Sequence[int]: ...

    def include_folders(self) -> list[str]:
        """The stand-ins for the host's headers, and then the folders of CUDA's."""
