"""Bulk copies that are on their way to shared memory, and the bytes that barriers expect of them."""

from collections import Counter, defaultdict, deque
from dataclasses import dataclass

import numpy as np

from workbench.backends.emulator.memory.regions import Region
from workbench.backends.emulator.memory.site import Site
from workbench.core.job import Array

Barrier = tuple[Region, int]
"""An mbarrier, by its place among the region's 8-byte words."""


@dataclass(frozen=True, eq=False)
class BulkCopy:
    site: Site
    lane: int
    addresses: Array
    pieces: Array
    """Its bytes, by [piece, byte]."""


class Transactions:
    def __init__(self, lanes: int) -> None:
        self.expected_bytes = Counter[Barrier]()
        self.copies = defaultdict[Barrier, deque[BulkCopy]](deque)
        self.vain_waits = np.zeros(lanes, np.int32)
        """How often each lane has waited in vain since any barrier last changed."""
        self.stalled: dict[Barrier, tuple[int, int | None]] = {}
        """The barriers that have been waited for long since then, each with a lane that waits and its line."""

    def note_progress(self) -> None:
        self.vain_waits[:] = 0
        self.stalled.clear()
