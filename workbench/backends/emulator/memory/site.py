"""What is fixed about a memory instruction."""

from dataclasses import dataclass
from typing import Literal

from workbench.backends.emulator.memory.regions import Region
from workbench.backends.emulator.ptx.syntax import Address

Verb = Literal["reads", "writes", "updates"]
Awaited = Literal["wgmma", "bulk_group", "mbarrier"]


@dataclass(frozen=True, eq=False, slots=True)
class Site:
    verb: Verb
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
    awaited_by: Awaited | None = None
    """For the copy engine and the tensor cores, what ends the access. Each lane then stands for many pieces."""

    def may_touch(self, region: Region) -> bool:
        writable = region.space not in ("const", "param")
        return self.space in (None, region.space) and (writable or self.verb == "reads")


# The two halves of a signal that has no address, such as a cluster's barrier.
RELEASE = Site("writes", "shared", Address(None, 0), 8, None, strong=True, releases=True)
ACQUIRE = Site("reads", "shared", Address(None, 0), 8, None, strong=True)
