"""Keeps a bounded record of what chosen blocks of one launch do."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from workbench.backends.emulator.execution.batch import Batch
from workbench.backends.emulator.execution.flow import Block
from workbench.backends.emulator.execution.group import Group
from workbench.backends.emulator.memory.access import Access
from workbench.backends.emulator.memory.site import Site
from workbench.backends.emulator.ptx.values import spread
from workbench.core.job import Array
from workbench.core.trace import AccessSite, TracedAccess, TracedBuffer, TracedLaunch, TracedStretch
from workbench.system.limits import limits

# The trace does not grow with the work: it has each instruction's first runs, in a few blocks.
_ALL_BLOCKS_UP_TO_THREADS = 8192
_ADDRESSES_PER_ACCESS = 128
"""What an access costs to keep, however few threads took part."""
_STRETCHES_PER_ROUND = 5


@dataclass(frozen=True)
class _TracedLanes:
    """Those of a group's lanes that are traced."""

    of_group: Array
    kept: Array
    rows: Array
    blocks: Array
    threads: Array
    places: set[AccessSite] = field(default_factory=set)
    """Where they are already known to have come."""


class Tracer:
    def __init__(self, trace: TracedLaunch) -> None:
        self.trace, self._addresses = trace, 0

    def start_batch(self, batch: Batch) -> None:
        self._batch, count = batch, batch.machine.launch.blocks
        ends = np.isin(batch.blocks, (0, count - 1))
        traces_all = count * batch.stride <= _ALL_BLOCKS_UP_TO_THREADS
        self._chosen, self._most_blocks = ends | (batch.blocks == 1) | traces_all, count if traces_all else 3
        self._rows = len(self.trace.blocks) + np.cumsum(self._chosen) - 1
        self.trace.blocks += batch.blocks[self._chosen].tolist()
        self._any_chosen = bool(self._chosen.any())
        self._stretches_left: dict[int, int] = dict.fromkeys(
            np.flatnonzero(ends).tolist(), _STRETCHES_PER_ROUND * limits.trace_rounds
        )
        self._runs: Counter[Site] = Counter()
        self._last: _TracedLanes | None = None

    def executed(self, group: Group, block: Block) -> None:
        if not self._stretches_left:
            return
        stride, lines = self._batch.stride, tuple(op.line for op in block.decoded)
        for position in list(self._stretches_left):
            start, stop = np.searchsorted(group.lanes, (position * stride, (position + 1) * stride))
            if start < stop:
                threads = (group.lanes[start:stop] % stride).astype(np.int16)
                self.trace.stretches.append(TracedStretch(int(self._batch.blocks[position]), lines, threads))
                self._stretches_left[position] -= 1
                if not self._stretches_left[position]:
                    del self._stretches_left[position]
                    self.trace.stretches_cut_short = True

    def accessed(self, access: Access, counts: tuple[int, int, int]) -> None:
        site, region, trace = access.site, access.region, self.trace
        place = AccessSite(site.line, site.verb, region.space, region.name)
        if (totals := trace.totals.get(place)) is None:
            totals = trace.totals[place] = [0, 0, 0]
            trace.buffers[region.name] = TracedBuffer(region.base, region.shape, region.itemsize)
        totals[0] += counts[0]
        totals[1] += counts[1]
        totals[2] += counts[2]
        if not self._any_chosen or site.awaited_by:
            return
        lanes, runs = self._traced(access.pointers.lanes), self._runs[site]
        if not len(lanes.kept):
            return
        if place not in lanes.places:
            lanes.places.add(place)
            if place not in trace.touched:
                trace.touched[place] = np.zeros((self._most_blocks, trace.threads_per_block), bool)
            trace.touched[place][lanes.rows, lanes.threads] = True
        # An instruction's first run is always kept, so that a long loop does not crowd out the store after it.
        if runs >= limits.trace_rounds or (
            runs and max(self._addresses, _ADDRESSES_PER_ACCESS * len(trace.accesses)) > limits.trace_addresses
        ):
            trace.cut_short.add(place)
            return
        self._runs[site] += 1
        self._addresses += len(lanes.kept)
        offsets = spread(access.pointers.relative, len(lanes.of_group))[lanes.kept] + access.start
        trace.accesses.append(
            TracedAccess(place, site.width, site.lanes_can_pair, lanes.blocks, lanes.threads, offsets)
        )

    def _traced(self, lanes: Array) -> _TracedLanes:
        if self._last is None or self._last.of_group is not lanes:
            kept = np.flatnonzero(self._chosen[lanes // self._batch.stride])
            at, threads = np.divmod(lanes[kept], self._batch.stride)
            self._last = _TracedLanes(lanes, kept, self._rows[at], self._batch.blocks[at], threads.astype(np.int16))
        return self._last
