"""What some of a launch's threads did, for the pictures."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from workbench.core.job import Array, Dim3


class AccessSite(NamedTuple):
    """One line's reads, writes or atomic updates of one buffer."""

    line: int | None
    verb: str
    space: str
    buffer: str


@dataclass(frozen=True)
class TracedBuffer:
    address: int
    shape: tuple[int, ...]
    itemsize: int
    """Like `shape`, of a job's buffer only."""


@dataclass(frozen=True, eq=False)
class TracedAccess:
    """One run of a memory instruction. The arrays have an entry for each traced thread that took part."""

    site: AccessSite
    width: int
    lanes_can_pair: bool
    blocks: Array
    threads: Array
    offsets: Array


@dataclass(frozen=True, eq=False)
class TracedStretch:
    """Instructions with no branch among them, run once in one block."""

    block: int
    lines: tuple[int | None, ...]
    """Of each instruction."""
    threads: Array


@dataclass(eq=False)
class TracedLaunch:
    """One launch's trace. Blocks and threads are numbered with x counting fastest."""

    kernel: str
    grid: Dim3
    block: Dim3
    blocks: list[int] = field(default_factory=list)
    buffers: dict[str, TracedBuffer] = field(default_factory=dict)
    accesses: list[TracedAccess] = field(default_factory=list)
    stretches: list[TracedStretch] = field(default_factory=list)
    totals: dict[AccessSite, list[int]] = field(default_factory=dict)
    """Requests, their sectors or wavefronts, and the ideal, over all the inspected blocks."""
    touched: dict[AccessSite, Array] = field(default_factory=dict)
    """Whether each thread ever came there, with a row for each of `blocks`. Unlike `accesses`, it is never cut."""
    launches: int = 1
    """Of this kernel, in the whole job."""
    cut_short: set[AccessSite] = field(default_factory=set)
    """Those whose later runs were not kept."""
    stretches_cut_short: bool = False

    @property
    def threads_per_block(self) -> int:
        return math.prod(self.block)

    def threads_at(self, sites: Iterable[AccessSite]) -> Array:
        """The threads that came to any of the sites, numbered through the grid."""
        came = np.zeros((len(self.blocks), self.threads_per_block), bool)
        for site in self.touched.keys() & set(sites):
            came |= self.touched[site][: len(came)]
        rows, threads = np.nonzero(came)
        return np.asarray(np.array(self.blocks, np.int64)[rows] * self.threads_per_block + threads)

    @property
    def caveat(self) -> str:
        return f" This is the first of {self.launches:,} launches of {self.kernel}." * (self.launches > 1)
