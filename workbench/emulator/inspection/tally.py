"""Counts what the inspected blocks do, line by line, and keeps a short trace of a few of them."""

from collections import Counter, defaultdict
from typing import TYPE_CHECKING

import numpy as np

from workbench.emulator.access import Access
from workbench.emulator.group import Group
from workbench.emulator.inspection.traffic import sectors, wavefronts
from workbench.emulator.site import Site
from workbench.emulator.values import spread
from workbench.model.card import WARP
from workbench.model.counters import Counters, TracedAccess

if TYPE_CHECKING:
    from workbench.emulator.batch import Batch
    from workbench.emulator.flow import Block

# The trace does not grow with the work: it has each instruction's first few runs, in the first and last blocks.
_TRACED_RUNS = 4
_LONGEST_TRACE = 2000


class Tally:
    """Lasts for a whole job."""

    def __init__(self) -> None:
        self._by_line: defaultdict[int | None, Counter[str]] = defaultdict(Counter)
        self._visits: defaultdict[Block, list[int]] = defaultdict(lambda: [0, 0])
        self.trace: list[TracedAccess] = []
        self.blocks = 0
        self.thread_instructions = 0

    def start_batch(self, batch: "Batch") -> None:
        self._batch = batch
        self.blocks += len(batch.blocks)
        chosen = np.isin(batch.blocks, (0, batch.machine.launch.blocks - 1))
        self._traced_blocks: list[int] = np.flatnonzero(chosen).tolist()
        self._runs: Counter[tuple[Site, int]] = Counter()

    def executed(self, group: Group, block: "Block") -> None:
        if (warps := group.derived.get("#warps")) is None:
            warps = group.derived["#warps"] = 1 + int(np.count_nonzero(np.diff(group.lanes // WARP)))
        visits = self._visits[block]
        visits[0] += warps
        visits[1] += len(group.lanes)
        self.thread_instructions += len(group.lanes) * len(block.decoded)

    def accessed(self, access: Access) -> None:
        site, space = access.site, access.region.space
        counts = self._by_line[site.line]
        if site.verb == "updates":
            counts["atomics"] += len(access.pointers.lanes)
        else:
            stem = f"{space}_{'load' if site.verb == 'reads' else 'store'}"
            unit, measure = ("sectors", sectors) if space == "global" else ("wavefronts", wavefronts)
            for name, count in zip(("requests", unit, f"ideal_{unit}"), measure(access), strict=True):
                counts[f"{stem}_{name}"] += count
        for block in self._traced_blocks:
            if self._runs[site, block] < _TRACED_RUNS and len(self.trace) < _LONGEST_TRACE:
                self._record(access, block)

    def counters(self, blocks_launched: int) -> Counters:
        by_line = defaultdict(Counter[str], {line: counts.copy() for line, counts in self._by_line.items()})
        for block, (warps, lanes) in self._visits.items():
            for op in block.decoded:
                by_line[op.line].update(warp_instructions=warps, thread_instructions=lanes, flops=op.flops * lanes)
        coverage = {"blocks_counted": self.blocks, "blocks_launched": blocks_launched}
        lines = {line: Counters(**by_line[line], **coverage, by_line={}) for line in sorted(filter(None, by_line))}
        return Counters(**sum(by_line.values(), Counter[str]()), **coverage, by_line=lines)

    def _record(self, access: Access, block: int) -> None:
        batch, site, lanes = self._batch, access.site, access.pointers.lanes
        own = slice(*np.searchsorted(lanes, (block * batch.stride, (block + 1) * batch.stride)))
        if own.start < own.stop:
            self._runs[site, block] += 1
            offsets = spread(access.pointers.relative, len(lanes))[own] + access.start
            threads = (lanes[own] % batch.stride).astype(np.int16)
            place, region = batch.locate(lanes[own.start])[0], access.region
            self.trace.append(
                TracedAccess(site.line, site.verb, region.space, region.name, site.width, place, threads, offsets)
            )
