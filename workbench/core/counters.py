"""What the emulator counted: the one vocabulary for cost."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from workbench.core.card import WARP

COSTS = ("global_sectors", "shared_wavefronts", "warp_instructions")


@dataclass(frozen=True, kw_only=True)
class Counters:
    """Counts over `blocks_counted` blocks. A sample is not scaled up."""

    global_load_requests: int = 0
    global_load_sectors: int = 0
    global_load_ideal_sectors: int = 0
    global_store_requests: int = 0
    global_store_sectors: int = 0
    global_store_ideal_sectors: int = 0
    shared_load_requests: int = 0
    shared_load_wavefronts: int = 0
    """An upper bound, as for stores: the assembler may merge neighbouring accesses into wider ones."""
    shared_load_ideal_wavefronts: int = 0
    shared_store_requests: int = 0
    shared_store_wavefronts: int = 0
    shared_store_ideal_wavefronts: int = 0
    atomics: int = 0
    global_atomics: int = field(default=0, repr=False)
    global_load_waits: int = field(default=0, repr=False)
    """The times that a warp stopped for global memory. Loads with no branch between them are waited for once."""
    partial_barriers: int = field(default=0, repr=False)
    """The times that a block passed a __syncthreads() without the threads that had exited."""
    flops: int = 0
    warp_instructions: int = 0
    thread_instructions: int = 0
    blocks_counted: int
    blocks_launched: int
    by_line: Mapping[int, "Counters"] = field(repr=False)

    @property
    def active_lanes(self) -> float:
        """The lanes that run an instruction, on average, out of 32."""
        return self.thread_instructions / self.warp_instructions if self.warp_instructions else 0.0


@dataclass(frozen=True)
class BufferTraffic:
    """All the reads, the writes or the atomic updates of one buffer or shared array."""

    space: str
    buffer: str
    verb: str
    requests: int
    passes: int
    """Sectors in global memory, and wavefronts in shared."""
    ideal: int
    lanes: int
    nbytes: int

    @property
    def width(self) -> float:
        """The bytes that a lane moves at a time, on average."""
        return self.nbytes / self.lanes


class Cost(NamedTuple):
    actual: int
    ideal: int


def cost(counters: Counters, name: str) -> Cost:
    """One of COSTS, with loads and stores together, and the least that it could be."""
    if name == "warp_instructions":
        return Cost(counters.warp_instructions, -(-counters.thread_instructions // WARP))
    space, unit = name.split("_")
    actual, ideal = (
        getattr(counters, f"{space}_load_{each}") + getattr(counters, f"{space}_store_{each}")
        for each in (unit, f"ideal_{unit}")
    )
    return Cost(actual, ideal)
