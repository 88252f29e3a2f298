"""A place in a program's host code."""

from dataclasses import dataclass
from pathlib import PurePath

from workbench.compiler.source.flattening import Origin
from workbench.core.finding import Finding


@dataclass(frozen=True)
class Site:
    file: str | None = None
    line: int | None = None
    call: str = "A call"
    arguments: tuple[str, ...] = ()
    """As they are written."""
    is_checked: bool = True
    """Whether anything is done with the call's result."""

    def seen_from(self, file: str | None) -> str:
        """Its line, with its file if that is another."""
        if self.line is None:
            return "an earlier line"
        return f"line {self.line}" + (f" of {PurePath(self.file).name}" if self.file and self.file != file else "")


def not_served(what: str, site: Site | Origin | None) -> Finding:
    message = f"{what} is not served here. It needs nvcc, and the real runtime or library."
    return Finding("unsupported", message, line=site.line if site else None, file=site.file if site else None)
