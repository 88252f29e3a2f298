"""Counts what the inspected blocks do, line by line."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from workbench.backends.emulator.execution.batch import Batch
from workbench.backends.emulator.execution.flow import Block
from workbench.backends.emulator.execution.group import Frame, Group
from workbench.backends.emulator.execution.observer import Observer
from workbench.backends.emulator.memory.access import Access
from workbench.backends.emulator.observers.tracer import Tracer
from workbench.backends.emulator.observers.traffic import sectors, wavefronts
from workbench.backends.emulator.ptx.syntax import Instruction
from workbench.core.card import WARP
from workbench.core.counters import BufferTraffic, Counters
from workbench.core.job import Array, Launch
from workbench.core.trace import TracedLaunch

_MOST_TRACED_KERNELS = 6
_MOST_OPEN_TALLIES = 64


@dataclass(slots=True)
class _Tally:
    """A group's lanes, and the instructions that they have run since those were last charged to each."""

    lanes: Array
    warps: int
    instructions: int = 0


class Profiler(Observer):
    """Keeps the counters of a whole job, and hands each access to the tracer with its cost."""

    def __init__(self, counts: bool) -> None:
        """Without `counts` it keeps only what decides how many blocks are inspected."""
        self._counts = counts
        self._by_line: defaultdict[int | None, Counter[str]] = defaultdict(Counter)
        self._visits: defaultdict[Block, list[int]] = defaultdict(lambda: [0, 0])
        self.trace: list[TracedLaunch] = []
        self._tracer: Tracer | None = None
        self.blocks = 0
        self.thread_instructions = 0
        self._launches: list[Counter[str]] = []
        self._has_waited = False
        self._traffic: defaultdict[tuple[str, str, str], list[int]] = defaultdict(lambda: [0] * 5)
        self._by_lane, self._tallies, self._longest = np.zeros(1, np.int64), list[_Tally](), 0

    def start_launch(self, kernel: str, launch: Launch) -> None:
        """Start a launch's counters, and its trace if it is its kernel's first."""
        self._tracer = None
        self._launches.append(Counter(blocks_launched=launch.blocks, blocks_counted=0))
        if earlier := next((each for each in self.trace if each.kernel == kernel), None):
            earlier.launches += 1
        elif self._counts and len(self.trace) < _MOST_TRACED_KERNELS:
            self.trace.append(TracedLaunch(kernel, launch.grid, launch.block))
            self._tracer = Tracer(self.trace[-1])

    def start_batch(self, batch: Batch) -> None:
        self._batch = batch
        self.blocks += len(batch.blocks)
        self._longest, self._by_lane = self.longest_thread(), np.zeros(batch.width, np.int64)
        self._launches[-1]["blocks_counted"] += len(batch.blocks)
        if self._tracer:
            self._tracer.start_batch(batch)

    def executed(self, group: Group, block: Block) -> None:
        if (tally := group.derived.get("#tally")) is None:
            warps = 1 + int(np.count_nonzero(np.diff(group.lanes // WARP)))
            tally = group.derived["#tally"] = _Tally(group.lanes, warps)
        if self._counts and not tally.instructions:
            if len(self._tallies) > _MOST_OPEN_TALLIES:
                self._charge_lanes()
            self._tallies.append(tally)
        tally.instructions += len(block.decoded)
        visits, warps = self._visits[block], tally.warps
        visits[0] += warps
        visits[1] += len(group.lanes)
        self.thread_instructions += len(group.lanes) * len(block.decoded)
        self._launches[-1]["warp_instructions"] += warps * len(block.decoded)
        self._has_waited = False
        if self._tracer:
            self._tracer.executed(group, block)

    def accessed(self, access: Access, values: list[Array] | None = None) -> None:
        site, space = access.site, access.region.space
        # The copy engine and the tensor cores have their own way into shared memory, which no counter sees.
        if not self._counts or space not in ("global", "shared") or (site.awaited_by and space == "shared"):
            return
        counts: dict[str, int] = {}
        unit, cost = ("sectors", sectors(access)) if space == "global" else ("wavefronts", wavefronts(access))
        lanes, totals = len(access.pointers.lanes), self._traffic[space, access.region.name, site.verb]
        for position, count in enumerate((*cost, lanes, lanes * site.width)):
            totals[position] += count
        if site.verb == "updates":
            counts["atomics"], cost = lanes, (0, 0, 0)
            counts["global_atomics"] = counts["atomics"] * (space == "global")
        else:
            stem = f"{space}_{'load' if site.verb == 'reads' else 'store'}"
            for name, count in zip(("requests", unit, f"ideal_{unit}"), cost, strict=True):
                counts[f"{stem}_{name}"] = count
            # Loads with no branch between them are on their way together.
            if stem == "global_load" and not self._has_waited:
                counts["global_load_waits"], self._has_waited = cost[0], True
        line, launch = self._by_line[site.line], self._launches[-1]
        for name, count in counts.items():
            line[name] += count
            launch[name] += count
        if self._tracer:
            self._tracer.accessed(access, cost)

    def barrier(self, lanes: Array, frame: Frame, instruction: Instruction, for_whole_block: bool) -> None:
        batch = self._batch
        threads = batch.machine.launch.threads_per_block
        if self._counts and for_whole_block and batch.living < len(batch.blocks) * threads:
            self._by_line[instruction.line]["partial_barriers"] += int(
                np.count_nonzero(batch.count_by_block(lanes) % threads)
            )

    def traffic(self) -> list[BufferTraffic]:
        return [BufferTraffic(*key, *totals) for key, totals in self._traffic.items()]

    def longest_thread(self) -> int:
        self._charge_lanes()
        return max(self._longest, int(self._by_lane.max()))

    def _charge_lanes(self) -> None:
        for each in self._tallies:
            self._by_lane[each.lanes] += each.instructions
            each.instructions = 0
        self._tallies.clear()

    def by_launch(self) -> list[Counters]:
        return [Counters(**each, by_line={}) for each in self._launches]

    def counters(self, blocks_launched: int) -> Counters:
        by_line = defaultdict(Counter[str], {line: counts.copy() for line, counts in self._by_line.items()})
        for block, (warps, lanes) in self._visits.items():
            for op in block.decoded:
                by_line[op.line].update(warp_instructions=warps, thread_instructions=lanes, flops=op.flops * lanes)
        coverage = {"blocks_counted": self.blocks, "blocks_launched": blocks_launched}
        lines = {line: Counters(**by_line[line], **coverage, by_line={}) for line in sorted(filter(None, by_line))}
        return Counters(**sum(by_line.values(), Counter[str]()), **coverage, by_line=lines)
