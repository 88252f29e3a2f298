"""What an answer did at the counted size, and what it could do better."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self

from workbench.core.card import SECTOR_BYTES, WARP
from workbench.core.counters import BufferTraffic, Counters
from workbench.core.operation import Operation, outputs_of
from workbench.core.result import Run, evidence

_WIDEST_BYTES = 16
_CLEARLY = 1.4
"""The factor by which a waste must exceed the ideal to be named."""
_WORTH_NAMING = 0.1
"""The share of the requests or passes that a buffer must take."""


@dataclass(frozen=True)
class Workload:
    counters: Counters
    traffic: list[BufferTraffic]
    """Atomics are among it, as the loads or stores that they stand in for."""
    longest_thread: int
    threads: int
    buffer_bytes: Mapping[str, int]
    needed: frozenset[tuple[str, str]]
    """The reads of inputs and the writes of outputs."""
    atomic_buffers: frozenset[str]
    """The buffers whose traffic includes atomics."""

    @classmethod
    def of(cls, run: Run, operation: Operation) -> Self:
        """An output that starts filled is there to be added to, so atomics on it, or on copies of it, are free."""
        inspection, job, outputs = evidence(run).inspection, evidence(run).job, outputs_of(operation)
        assert inspection
        assert inspection.counters
        assert job
        totals = {name for name, each in outputs.items() if each.fill and name not in operation.inputs}
        traffic, atomic = [], set()
        for each in inspection.traffic:
            if each.verb != "updates":
                traffic.append(each)
            elif not (each.buffer in totals or (totals and each.space == "shared")):
                atomic.add(each.buffer)
                traffic.append(replace(each, verb="writes" if each.buffer in outputs else "reads"))
        sizes = {each.name: each.data_bytes for each in job.buffers}
        threads = sum(each.blocks * each.threads_per_block for each in job.launches)
        needed = frozenset([*(("reads", each) for each in operation.inputs), *(("writes", each) for each in outputs)])
        return cls(inspection.counters, traffic, inspection.longest_thread, threads, sizes, needed, frozenset(atomic))

    def within(self, space: str, verb: str | None = None) -> list[BufferTraffic]:
        return [each for each in self.traffic if each.space == space and verb in (None, each.verb)]

    def on_global_requests(self, limit: float) -> Iterator[str]:
        traffic = self.within("global")
        heavy = _heaviest(traffic, lambda each: each.requests)
        yield from self._atomics(heavy)
        yield from (idle := list(_idle_lanes(heavy)))
        yield from self._repeats(heavy, is_explained=bool(idle))
        narrowest = min(heavy, key=lambda each: each.width)
        needed = (each for each in traffic if (each.verb, each.buffer) in self.needed)
        fewest = sum(self.buffer_bytes[each.buffer] / (WARP * each.width) for each in needed)
        if fewest > limit and narrowest.width < _WIDEST_BYTES:
            yield (
                f"On average a thread {narrowest.verb} {narrowest.width:.0f} bytes of {narrowest.buffer} at a time. "
                f"A float4 or an int4 moves {_WIDEST_BYTES} in one request."
            )

    def on_global_sectors(self) -> Iterator[str]:
        heavy = _heaviest(self.within("global"), lambda each: each.passes)
        yield from self._atomics(heavy)
        yield from (waste := list(self.on_scatter(None)) or list(_idle_lanes(heavy)))
        yield from self._repeats(heavy, is_explained=bool(waste))

    def on_scatter(self, verb: str | None, factor: float = _CLEARLY) -> Iterator[str]:
        for each in _heaviest(self.within("global", verb), lambda each: each.passes - each.ideal)[:1]:
            if each.passes > factor * each.ideal:
                yield (
                    f"A warp {each.verb} {each.buffer} in {each.passes / each.requests:.1f} sectors, where "
                    f"{each.ideal / each.requests:.1f} would do. Let neighbouring threads touch neighbouring "
                    f"addresses, from a multiple of {SECTOR_BYTES} bytes."
                )

    def on_conflicts(self, factor: float = _CLEARLY) -> Iterator[str]:
        for each in _heaviest(self.within("shared"), lambda each: each.passes - each.ideal)[:1]:
            if each.passes > factor * each.ideal:
                yield (
                    f"A warp {each.verb} {each.buffer} in {each.passes / each.requests:.1f} wavefronts on average, "
                    f"where {each.ideal / each.requests:.1f} would do. Spread its accesses over the 32 banks."
                )

    def on_shared_requests(self, limit: float) -> Iterator[str]:
        heavy = _heaviest(self.within("shared"), lambda each: each.requests)
        if not limit:
            yield f"It uses {heavy[0].buffer}, in shared memory. Lanes can read each other's registers by shuffles."
            return
        yield from self._atomics(heavy)
        yield from _idle_lanes(heavy)

    def on_instructions(self) -> Iterator[str]:
        if (active := self.counters.active_lanes) < WARP / 2:
            yield f"On average {active:.0f} of a warp's {WARP} lanes run an instruction. Keep whole warps busy."

    def on_the_longest_thread(self) -> Iterator[str]:
        if self.longest_thread > 2 * (usual := self.counters.thread_instructions / self.threads):
            yield f"The average thread runs {usual:,.0f}, and waits for that one. Share its work among the others."

    def costliest_line(self, count: Callable[[Counters], float]) -> Iterator[str]:
        costs = {line: count(each) for line, each in self.counters.by_line.items()}
        if total := sum(costs.values()):
            line = max(costs, key=costs.__getitem__)
            yield f"Line {line} makes {costs[line] / total:.0%} of them."

    def _atomics(self, heavy: list[BufferTraffic]) -> Iterator[str]:
        if names := sorted({each.buffer for each in heavy} & self.atomic_buffers):
            yield f"Its atomics on {' and '.join(names)} count as the loads and stores that they stand in for."

    def _repeats(self, heavy: list[BufferTraffic], is_explained: bool) -> Iterator[str]:
        """Beside another cause, a value that each block may have fetched just once is not worth a mention."""
        least = max(_CLEARLY, self.counters.blocks_counted * is_explained)
        for each in heavy:
            size = self.buffer_bytes.get(each.buffer)
            # Lanes that ask for one address together pay for it once.
            if size and min(each.nbytes, each.ideal * SECTOR_BYTES) > least * size:
                times = f"{each.nbytes / size:,.1f}".removesuffix(".0")
                yield (
                    f"It {each.verb} each value of {each.buffer} {times} times. "
                    "Keep what is used again in a register, or in shared memory."
                )
                return


def _heaviest(traffic: list[BufferTraffic], cost: Callable[[BufferTraffic], float]) -> list[BufferTraffic]:
    ranked = sorted(traffic, key=cost, reverse=True)
    return ranked[:1] + [each for each in ranked[1:] if cost(each) >= _WORTH_NAMING * sum(map(cost, traffic))]


def _idle_lanes(heavy: list[BufferTraffic]) -> Iterator[str]:
    for each in [each for each in heavy if each.lanes < each.requests * WARP / 2][:1]:
        yield (
            f"When a warp {each.verb} {each.buffer}, on average {each.lanes / each.requests:.0f} of its {WARP} lanes "
            "take part. Give the work to threads that lie side by side, and to more of them."
        )
