"""The counts that an exercise may hold an answer to."""

import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from workbench.core.counters import Counters, cost
from workbench.course.exercises.workload import Workload

_OTHERWISE = "No one waste stands out, so look for a method that needs fewer."


@dataclass(frozen=True)
class Measure:
    noun: str
    count: Callable[[Workload], float]
    causes: Callable[[Workload, float], Iterable[str]]
    """Sentences on what the answer did to exceed a limit."""
    of_line: Callable[[Counters], float]
    """A line's part in it. The costliest is named where no cause stands out."""
    picture: str = "source"
    """The function of wb.plots that shows it."""

    def advice(self, work: Workload, limit: float) -> str:
        return " ".join(self.causes(work, limit)) or " ".join([*work.costliest_line(self.of_line), _OTHERWISE])


def _excess_sectors(noun: str, verb: str) -> Measure:
    def count(work: Workload) -> float:
        traffic = work.within("global", verb)
        return sum(each.passes - each.ideal for each in traffic) / max(1, sum(each.requests for each in traffic))

    return Measure(noun, count, lambda w, _: w.on_scatter(verb, factor=1), _sectors, "coalescing")


def _sectors(line: Counters) -> float:
    return cost(line, "global_sectors").actual


def _wavefronts(line: Counters) -> float:
    return cost(line, "shared_wavefronts").actual


def _line_and(advice: str, count: Callable[[Counters], float]) -> Callable[[Workload, float], Iterable[str]]:
    return lambda work, _: [*work.costliest_line(count), advice]


MEASURES = {
    "excess_load_sectors": _excess_sectors("needless sectors per load request", "reads"),
    "excess_store_sectors": _excess_sectors("needless sectors per store request", "writes"),
    "excess_wavefronts": Measure(
        "excess shared wavefronts",
        lambda w: sum(each.passes - each.ideal for each in w.within("shared")),
        lambda w, _: w.on_conflicts(factor=1),
        _wavefronts,
        "banks",
    ),
    "global_requests": Measure(
        "global memory requests",
        lambda w: sum(each.requests for each in w.within("global")),
        Workload.on_global_requests,
        lambda c: c.global_load_requests + c.global_store_requests,
    ),
    "global_sectors": Measure(
        "global memory sectors",
        lambda w: sum(each.passes for each in w.within("global")),
        lambda w, _: w.on_global_sectors(),
        _sectors,
    ),
    "global_atomics": Measure(
        "atomics on global memory",
        lambda w: w.counters.global_atomics,
        _line_and("Combine within the block first.", lambda c: c.global_atomics),
        lambda c: c.global_atomics,
    ),
    "atomics": Measure(
        "atomics",
        lambda w: w.counters.atomics,
        _line_and("Combine without atomics where you can.", lambda c: c.atomics),
        lambda c: c.atomics,
    ),
    "shared_requests": Measure(
        "shared memory requests",
        lambda w: sum(each.requests for each in w.within("shared")),
        Workload.on_shared_requests,
        lambda c: c.shared_load_requests + c.shared_store_requests,
    ),
    "shared_wavefronts": Measure(
        "shared wavefronts",
        lambda w: sum(each.passes for each in w.within("shared")),
        lambda w, limit: itertools.chain(w.on_conflicts(), w.on_shared_requests(limit)),
        _wavefronts,
    ),
    "warp_instructions": Measure(
        "warp instructions",
        lambda w: w.counters.warp_instructions,
        lambda w, _: w.on_instructions(),
        lambda c: c.warp_instructions,
    ),
    "partial_barriers": Measure(
        "barriers that only part of a block reaches",
        lambda w: w.counters.partial_barriers,
        _line_and("Put it where every thread of the block reaches it.", lambda c: c.partial_barriers),
        lambda c: c.partial_barriers,
        "divergence",
    ),
    "longest_thread": Measure(
        "instructions in the busiest thread",
        lambda w: w.longest_thread,
        lambda w, _: w.on_the_longest_thread(),
        lambda c: c.warp_instructions,
        "divergence",
    ),
}
