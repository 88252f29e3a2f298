"""Times from counts. The tuner ranks with them, and the catalogue chooses its tiles."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from workbench.core.card import WARP, Card
from workbench.core.counters import Counters, cost
from workbench.core.job import Launch

_CYCLES_PER_US, _BYTES_PER_US, _LANES = 1900, 3e6, 128
_FIRST_LAUNCH_US, _LAUNCH_US = 3.0, 1.5
# In cycles: what a multiprocessor spends on each of these,
_INSTRUCTION, _SECTOR, _WAVEFRONT, _SHARED_ATOMIC, _BLOCK = 0.25, 1.0, 1.0, 2.0, 100
# and how long a warp is held up by each.
_LATENCY, _WAIT = 4, 400
# In microseconds: each of these, and filling the pipeline of a block on tensor cores.
_GLOBAL_ATOMIC, _MMA, _WGMMA, _STAGED, _SUMMED = 5e-4, 3e-6, 0.9 / (128 * 128 * 32), 1e-4, 3e-6
_MMA_FILL, _WGMMA_FILL, _SUM_FILL = 3.0, 4.0, 0.5


@dataclass(frozen=True)
class LaunchCounts:
    """What one launch does: counted by the emulator, or worked out from a tiled product's sizes."""

    blocks: int = 0
    threads_per_block: int = 0
    counters: Counters | None = None
    mma: int = 0
    """A block's multiply-adds on tensor cores, as is `wgmma`."""
    wgmma: int = 0
    staged: int = 0
    """The operands that a block moves through shared memory for `mma`."""
    summed: int = 0
    """The partial results of a split product that the whole launch adds up."""


@dataclass(frozen=True)
class Estimate:
    us: float
    low_us: float
    high_us: float
    parts: Mapping[str, float]
    """The time that each resource would take alone."""


class TimeModel(Protocol):
    version: int
    """Raised when estimates change, so that cached ones are made again."""

    def estimate(self, launches: Sequence[LaunchCounts], nbytes: int, card: Card) -> Estimate:
        """The time of launches in a row, which must move `nbytes` between them."""


class WaveModel:
    """Blocks run in whole waves, each as slow as its busiest resource. The rates are an H100's, and serve to rank."""

    version = 1

    def estimate(self, launches: Sequence[LaunchCounts], nbytes: int, card: Card) -> Estimate:
        own, parts = [dict(_parts(each, card)) for each in launches], {"DRAM": nbytes / _BYTES_PER_US}
        us = _FIRST_LAUNCH_US + max(sum(_LAUNCH_US + max(each.values(), default=0) for each in own), parts["DRAM"])
        parts["launch"] = _FIRST_LAUNCH_US + _LAUNCH_US * len(own)
        for name, time in (pair for each in own for pair in each.items()):
            parts[name] = parts.get(name, 0) + time
        # The range runs from every resource overlapping with the others to none doing so.
        return Estimate(us, us, max(us, sum(parts.values())), parts)


TIME_MODEL: TimeModel = WaveModel()


def waves(blocks: int, card: Card) -> int:
    return -(-blocks // card.multiprocessors)


def least_us(launches: Sequence[Launch], flops: int, nbytes: int, card: Card) -> float:
    """About the best that these launches could do, given how much of the card they occupy."""
    threads = sum(each.blocks * min(each.threads_per_block, _LANES) for each in launches)
    lanes = max(1, min(threads, card.multiprocessors * _LANES))
    return _FIRST_LAUNCH_US + max(flops / 2 / lanes / _CYCLES_PER_US, nbytes / _BYTES_PER_US)


def _parts(launch: LaunchCounts, card: Card) -> Iterator[tuple[str, float]]:
    blocks = waves(launch.blocks, card)
    if launch.mma:
        yield "tensor cores", blocks * (_MMA_FILL + _MMA * launch.mma + _STAGED * launch.staged)
    if launch.wgmma:
        yield "tensor cores", blocks * (_WGMMA_FILL + _WGMMA * launch.wgmma)
    if launch.summed:
        yield "memory", _SUM_FILL + _SUMMED * launch.summed
    if (counted := launch.counters) and counted.blocks_counted:
        warps, per_block = -(-launch.threads_per_block // WARP), 1 / counted.blocks_counted / _CYCLES_PER_US
        at_once = min(card.blocks_per_multiprocessor, card.threads_per_multiprocessor // WARP // warps)
        memory = (
            _SECTOR * cost(counted, "global_sectors").actual + _WAVEFRONT * cost(counted, "shared_wavefronts").actual
        )
        waiting = (_LATENCY * counted.warp_instructions + _WAIT * counted.global_load_waits) / warps
        yield "issue", blocks * _INSTRUCTION * counted.warp_instructions * per_block
        yield "memory", blocks * (memory + _SHARED_ATOMIC * (counted.atomics - counted.global_atomics)) * per_block
        yield "scheduling", blocks * _BLOCK / _CYCLES_PER_US
        yield "latency", -(-blocks // at_once) * waiting * per_block
        yield "atomics", _GLOBAL_ATOMIC * counted.global_atomics * launch.blocks / counted.blocks_counted
