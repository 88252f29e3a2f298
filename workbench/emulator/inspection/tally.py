"""Counts what the inspected blocks do, line by line."""

from collections import Counter, defaultdict
from typing import TYPE_CHECKING

import numpy as np

from workbench.emulator.access import Access
from workbench.emulator.group import Group
from workbench.emulator.inspection.tracer import Tracer
from workbench.emulator.inspection.traffic import sectors, wavefronts
from workbench.model.card import WARP
from workbench.model.counters import Counters
from workbench.model.job import Launch
from workbench.model.trace import TracedLaunch

if TYPE_CHECKING:
    from workbench.emulator.batch import Batch
    from workbench.emulator.flow import Block

_MOST_TRACED_KERNELS = 6


class Tally:
    """Lasts for a whole job."""

    def __init__(self, counts: bool) -> None:
        """Without `counts` it keeps only what decides how many blocks are inspected."""
        self._counts = counts
        self._by_line: defaultdict[int | None, Counter[str]] = defaultdict(Counter)
        self._visits: defaultdict[Block, list[int]] = defaultdict(lambda: [0, 0])
        self.trace: list[TracedLaunch] = []
        self._tracer: Tracer | None = None
        self.blocks = 0
        self.thread_instructions = 0
        self.workloads: list[Counter[str]] = []
        self._has_waited = False

    def start_launch(self, kernel: str, launch: Launch) -> None:
        """Only a kernel's first launch is traced."""
        self._tracer = None
        self.workloads.append(Counter())
        if earlier := next((each for each in self.trace if each.kernel == kernel), None):
            earlier.launches += 1
        elif self._counts and len(self.trace) < _MOST_TRACED_KERNELS:
            self.trace.append(TracedLaunch(kernel, launch.grid, launch.block))
            self._tracer = Tracer(self.trace[-1])

    def start_batch(self, batch: "Batch") -> None:
        self.blocks += len(batch.blocks)
        self.workloads[-1]["blocks"] += len(batch.blocks)
        if self._tracer:
            self._tracer.start_batch(batch)

    def executed(self, group: Group, block: "Block") -> None:
        if (warps := group.derived.get("#warps")) is None:
            warps = group.derived["#warps"] = 1 + int(np.count_nonzero(np.diff(group.lanes // WARP)))
        visits = self._visits[block]
        visits[0] += warps
        visits[1] += len(group.lanes)
        self.thread_instructions += len(group.lanes) * len(block.decoded)
        self.workloads[-1]["instructions"] += warps * len(block.decoded)
        self._has_waited = False
        if self._tracer:
            self._tracer.executed(group, block)

    def accessed(self, access: Access) -> None:
        if not self._counts:
            return
        site, space = access.site, access.region.space
        counts, cost = self._by_line[site.line], (0, 0, 0)
        if site.verb == "updates":
            counts["atomics"] += len(access.pointers.lanes)
            self.workloads[-1][f"{space}_atomics"] += len(access.pointers.lanes)
        else:
            stem = f"{space}_{'load' if site.verb == 'reads' else 'store'}"
            unit, cost = ("sectors", sectors(access)) if space == "global" else ("wavefronts", wavefronts(access))
            for name, count in zip(("requests", unit, f"ideal_{unit}"), cost, strict=True):
                counts[f"{stem}_{name}"] += count
            self.workloads[-1][unit] += cost[1]
            # Loads with no branch between them are on their way together.
            if stem == "global_load" and not self._has_waited:
                self.workloads[-1]["waits"] += cost[0]
                self._has_waited = True
        if self._tracer:
            self._tracer.accessed(access, cost)

    def counters(self, blocks_launched: int) -> Counters:
        by_line = defaultdict(Counter[str], {line: counts.copy() for line, counts in self._by_line.items()})
        for block, (warps, lanes) in self._visits.items():
            for op in block.decoded:
                by_line[op.line].update(warp_instructions=warps, thread_instructions=lanes, flops=op.flops * lanes)
        coverage = {"blocks_counted": self.blocks, "blocks_launched": blocks_launched}
        lines = {line: Counters(**by_line[line], **coverage, by_line={}) for line in sorted(filter(None, by_line))}
        return Counters(**sum(by_line.values(), Counter[str]()), **coverage, by_line=lines)
