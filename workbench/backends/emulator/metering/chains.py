"""How long a block would take alone on its multiprocessor: each instruction waits for those that it depends on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from workbench.backends.emulator.execution.decoding import Decoding
from workbench.backends.emulator.execution.flow import Block
from workbench.backends.emulator.metering.expansions import Expansion, is_unrolled_again, runs_on
from workbench.backends.emulator.metering.meter import Meter, Visit
from workbench.core.job import Array
from workbench.core.profile import Rates
from workbench.core.tally import Tally
from workbench.core.workload import Work

Pending = tuple[tuple[str, float], ...]
"""The registers whose values are on their way, with the cycles that are left."""

_SCHEDULERS = 4
_COPIES = [f"#copies {age}" for age in range(6)]
# Latencies are rounded to this, so that a loop's rounds are scheduled once.
_GRAIN = 16
# The assembler unrolls a short loop four times more, but has registers for the loads of about two rounds.
_ROUNDS_IN_FLIGHT = 2


@dataclass(frozen=True)
class _Timed:
    chain: float
    wait: float
    pending: tuple[Pending, Pending]


class Chains:
    def __init__(
        self, meter: Meter, expansions: Mapping[Block, list[Expansion]], rates: Rates, has_barriers: bool
    ) -> None:
        self._meter, self._expansions, self._rates = meter, expansions, rates
        # While one warp of a block waits, those that share its scheduler and its barriers use up the time.
        self._crowd = max(1, meter.warps_per_block / _SCHEDULERS) if has_barriers else 1
        self._known: dict[object, _Timed] = {}

    def charge(self, weights: Array) -> tuple[Array, float]:
        """Adds the cycles to the meter's work. Gives each block's, and the times that a warp waits."""
        meter = self._meter
        cycles, waits = np.zeros((2, len(weights) * meter.warps_per_block)), 0.0
        by_block = cycles.reshape(2, len(weights), -1)
        chains, stalls = Tally[tuple[Block, ...]](), Tally[int | None]()
        pending: tuple[Pending, Pending] = (), ()
        awaited = list[int | None]()
        for stretch in _stretches(meter.visits):
            if not (blocks := tuple(each.block for each in stretch if each.block)):
                by_block[:] = by_block.max(axis=2, keepdims=True)
                continue
            timed, warps, weight = self._timed(stretch, blocks, pending), stretch[0].warps, stretch[0].weight
            pending, share = timed.pending, weight * len(warps)
            cycles[0, warps] += timed.chain * weight
            chains[blocks] += timed.chain * share
            awaited = [each.op.line for visit in stretch for each in visit.touches if each.verb != "writes"] or awaited
            if timed.wait:
                cycles[1, warps] += timed.wait * weight
                waits += share * max(1, timed.wait / self._rates.dram_latency) / cycles.shape[1]
                for line in awaited:
                    stalls[line] += timed.wait * share / len(awaited)
        lines = Tally[int | None]()
        for blocks, total in chains.items():
            depths = [(op.line, each.depth) for op, each in self._instructions(blocks)]
            whole = sum(depth for _, depth in depths) or 1
            for line, depth in depths:
                lines[line] += total * depth / whole
        longest = by_block.max(axis=2)
        for work, own, total in zip(
            (Work.CHAIN_CYCLES, Work.WAIT_CYCLES), (lines, stalls), longest @ weights, strict=True
        ):
            meter.work[work].add({line: total * each / own.total() for line, each in own.ranked().items()})
        return longest.sum(axis=0), waits

    def _instructions(self, blocks: Sequence[Block]) -> list[tuple[Decoding, Expansion]]:
        return [pair for block in blocks for pair in zip(block.decoded, self._expansions[block], strict=True)]

    def _timed(self, visits: Sequence[Visit], blocks: tuple[Block, ...], pending: tuple[Pending, Pending]) -> _Timed:
        loads = (each for visit in visits for each in visit.touches if each.verb != "writes")
        far = {each.op: max(self._rates.l1_latency, round(each.latency / _GRAIN) * _GRAIN) for each in loads}
        passes = {op: count for visit in visits for op, count in visit.passes.items()}
        if (key := (blocks, *far.items(), None, *passes.items(), pending)) not in self._known:
            near = dict.fromkeys(far, self._rates.l1_latency)
            alone, near_pending = self._schedule(blocks, near, passes, pending[0], 1)
            crowded, _ = self._schedule(blocks, near, passes, pending[0], self._crowd)
            whole, far_pending = self._schedule(blocks, far, passes, pending[1], self._crowd)
            wait, steering = max(0, whole - crowded), self._meter.steering
            if is_unrolled_again(blocks[0]) and not any(op.store or op in steering for op in blocks[0].decoded):
                wait /= _ROUNDS_IN_FLIGHT
            self._known[key] = _Timed(alone, wait, (near_pending, far_pending))
        return self._known[key]

    def _schedule(
        self,
        blocks: Sequence[Block],
        latencies: Mapping[Decoding, float],
        passes: Mapping[Decoding, float],
        pending: Pending,
        crowd: float,
    ) -> tuple[float, Pending]:
        """The assembler moves each instruction as early as it can, but no load past a store that may be its own."""
        rates, ready, issued = self._rates, dict(pending), list[tuple[float, float]]()
        stored, earliest = dict[str | None, float](), 0.0
        for op, expansion in self._instructions(blocks):
            at, spelling = max([earliest, *(ready.get(name, 0) for name in op.reads)]), op.instruction.spelling
            latency = expansion.depth * getattr(rates, f"{expansion.latency}_latency")
            if op.name == "cp":
                at = _copied(op, ready, at, latencies.get(op, 0))
            elif op in latencies or (
                op.writes and (".shared" in spelling or ".local" in spelling) and op.name != "cvta"
            ):
                at = max(at, 0 if ".nc" in spelling else stored.get(op.site.space if op.site else None, 0))
                latency = latencies.get(op, rates.shared_latency)
            latency += passes.get(op, 0) * rates.wavefront_cycles
            if op.store:
                stored[op.store.space] = at
            if (
                expansion.slots and not op.writes and op.name not in ("st", "red", "cp", "wmma")
            ):  # a branch or a barrier, which ends the block
                issued.append((max([at, *(each for each, _ in issued)]), latency + expansion.slots))
            elif expansion.slots:
                issued.append((at, crowd * _cycles_to_issue(expansion, rates)))
            ready.update(dict.fromkeys(op.writes, at + latency))
            earliest = at + latency if expansion.branches else earliest
        end = 0.0
        for at, cycles in sorted(issued, key=lambda each: each[0]):
            end = max(end, at) + cycles
        left = ((name, round(at - end)) for name, at in ready.items() if name in blocks[-1].live_out or name in _COPIES)
        return end, tuple(sorted(each for each in left if each[1] > 2))


def _stretches(visits: Sequence[Visit]) -> Iterator[list[Visit]]:
    """The visits that are one basic block to the assembler."""
    stretch: list[Visit] = []
    for visit in visits:
        last = stretch[-1].block if stretch else None
        goes_on = (
            last and visit.block and visit.block.rank > last.rank and visit.block in last.successors and runs_on(last)
        )
        if stretch and not (goes_on and visit.weight == stretch[0].weight and not visit.starts_a_round):
            yield stretch
            stretch = []
        stretch.append(visit)
    yield from [stretch] * bool(stretch)


def _cycles_to_issue(expansion: Expansion, rates: Rates) -> float:
    pipes = Work.ISSUE, Work.FLOAT, Work.INTEGER, Work.DOUBLE, Work.SPECIAL, Work.TENSOR
    cycles: dict[Work, float] = {each: getattr(rates, f"{each.name.lower()}_cycles") for each in pipes}
    return _SCHEDULERS * max(expansion.work.get(each, 0) * cycles[each] for each in pipes)


def _copied(op: Decoding, ready: dict[str, float], at: float, latency: float) -> float:
    """Keeps the groups of asynchronous copies as if they were registers. Gives when the instruction can issue."""
    spelling = op.instruction.spelling
    if "wait" in spelling:
        allowed = getattr(op.operands[0], "value", 0) + 1 if op.operands else 0
        return max((ready.get(name, 0) for name in _COPIES[allowed:]), default=0)
    if "commit" in spelling:
        ready.update(zip(_COPIES, [0, *(ready.get(name, 0) for name in _COPIES[:-1])], strict=True))
    else:
        ready[_COPIES[0]] = max(ready.get(_COPIES[0], 0), at + latency)
    return at
