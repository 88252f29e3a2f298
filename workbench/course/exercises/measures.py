"""The counts that an exercise may hold an answer to."""

from collections.abc import Callable
from dataclasses import dataclass

from workbench.core.counters import Counters, cost


@dataclass(frozen=True)
class Measure:
    noun: str
    count: Callable[[Counters], float]
    advice: str
    picture: str = "source"
    """The function of wb.plots that shows it."""


def _excess(counters: Counters, stem: str, unit: str) -> float:
    requests, actual, ideal = (getattr(counters, f"{stem}_{each}") for each in ("requests", unit, f"ideal_{unit}"))
    return float(actual - ideal) / max(1, int(requests))


def _excess_wavefronts(counters: Counters) -> float:
    actual, ideal = cost(counters, "shared_wavefronts")
    return actual - ideal


_NEIGHBOURS = "Let neighbouring threads touch neighbouring addresses."
MEASURES = {
    "excess_load_sectors": Measure(
        "needless sectors per load request", lambda c: _excess(c, "global_load", "sectors"), _NEIGHBOURS, "coalescing"
    ),
    "excess_store_sectors": Measure(
        "needless sectors per store request", lambda c: _excess(c, "global_store", "sectors"), _NEIGHBOURS, "coalescing"
    ),
    "excess_wavefronts": Measure(
        "excess shared wavefronts", _excess_wavefronts, "Spread each warp's accesses over the 32 banks.", "banks"
    ),
    "global_requests": Measure(
        "global memory requests",
        lambda c: c.global_load_requests + c.global_store_requests,
        "Load each value once, and keep whole warps busy.",
    ),
    "global_sectors": Measure(
        "global memory sectors",
        lambda c: cost(c, "global_sectors").actual,
        "Fetch each value once, and use all of each sector.",
    ),
    "global_atomics": Measure(
        "atomics on global memory", lambda c: c.global_atomics, "Combine within the block first."
    ),
    "atomics": Measure("atomics", lambda c: c.atomics, "Combine without atomics where you can."),
    "shared_requests": Measure(
        "shared memory requests",
        lambda c: c.shared_load_requests + c.shared_store_requests,
        "Keep more of the work in registers.",
    ),
    "shared_wavefronts": Measure(
        "shared wavefronts",
        lambda c: cost(c, "shared_wavefronts").actual,
        "Keep whole warps busy, and spread each warp's accesses over the 32 banks.",
    ),
    "warp_instructions": Measure(
        "warp instructions", lambda c: c.warp_instructions, "Share the work out evenly, and do none of it twice."
    ),
}
