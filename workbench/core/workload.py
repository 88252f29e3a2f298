"""What a launch asks of a card, as a sample of its blocks shows it."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto

ByLine = Mapping[int | None, float]


class Work(Enum):
    """What is counted. Instructions are a warp's, and the three kinds of waste are also part of the totals."""

    ISSUE, FLOAT, INTEGER, DOUBLE, SPECIAL, TENSOR = auto(), auto(), auto(), auto(), auto(), auto()
    IDLE_ISSUE = auto()
    """Of ISSUE, what the lanes that sit out would have done."""
    SHARED_PASSES, CONFLICTS, L1_PASSES, SCATTERED_PASSES = auto(), auto(), auto(), auto()
    SHARED_ATOMICS, SHARED_SWAPS, ATOMIC_SECTORS, HOTTEST_LINE = auto(), auto(), auto(), auto()
    READ_SECTORS, READ_REQUESTS, WRITE_SECTORS, WRITE_REQUESTS = auto(), auto(), auto(), auto()
    """Between L1 and L2."""
    SPARE_REQUESTS = auto()
    """Of the requests that write, those that neighbouring addresses would not need."""
    DRAM_BYTES, SCATTERED_DRAM_BYTES, UNUSED_DRAM_BYTES = auto(), auto(), auto()
    PTX, SECTORS, FLOPS = auto(), auto(), auto()
    """As the emulator's counters have them."""
    CHAIN_CYCLES, WAIT_CYCLES = auto(), auto()
    """What blocks would take alone on a multiprocessor: for dependent instructions, and for global memory."""


@dataclass(frozen=True)
class Workload:
    kernel: str
    blocks: int
    warps_per_block: int
    resident_blocks: int
    """That fit on one multiprocessor."""
    work: Mapping[Work, ByLine]
    """Of the whole grid."""
    instructions: float = 0
    """Of its code, those that run."""
    waits: float = 0
    """The times that a warp waits for global memory."""
    has_barriers: bool = False
    longest_block: float = 1
    """As a multiple of the mean."""
    doubts: tuple[str, ...] = ()
    """Why its time is less certain than usual."""

    def total(self, work: Work) -> float:
        return sum(self.work.get(work, {}).values())
