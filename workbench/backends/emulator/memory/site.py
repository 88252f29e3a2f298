"""What is fixed about a memory instruction."""

from dataclasses import dataclass
from typing import Literal

from workbench.backends.emulator.memory.regions import Region
from workbench.backends.emulator.ptx.syntax import Address


@dataclass(frozen=True, eq=False, slots=True)
class Site:
    verb: Literal["reads", "writes", "updates"]
    space: str | None
    """None for a generic address."""
    address: Address
    width: int
    line: int | None
    strong: bool = False
    """Atomic or volatile."""
    releases: bool = False
    """It includes a fence."""
    lanes_can_pair: bool = True
    """Whether neighbours that load one shared address are served together."""
    volatile: bool = False

    def may_touch(self, region: Region) -> bool:
        writable = region.space not in ("const", "param")
        return self.space in (None, region.space) and (writable or self.verb == "reads")
