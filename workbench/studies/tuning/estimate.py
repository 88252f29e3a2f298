"""A time on an H100, guessed from what the emulator counted. It is meant for ranking."""

from collections.abc import Sequence

from workbench.model.card import H100, WARP, Card
from workbench.model.job import Launch
from workbench.model.outcome import Workload
from workbench.model.run import Run

MODEL = 1
"""Raise it when estimates change, so that cached ones are made again."""

_CYCLES_PER_US, _BYTES_PER_US, _LANES = 1900, 3e6, 128
_FIRST_LAUNCH_US, _LAUNCH_US = 3.0, 1.5
# In cycles: what a multiprocessor spends on each of these,
_INSTRUCTION, _SECTOR, _WAVEFRONT, _SHARED_ATOMIC, _BLOCK = 0.25, 1.0, 1.0, 2.0, 100
# and how long a warp is held up by each.
_LATENCY, _WAIT = 4, 400
_GLOBAL_ATOMIC_US = 5e-4


def estimate_us(run: Run) -> float | None:
    is_counted = run.ok and len(run._workloads) == len(run._launches)
    return job_us(run._launches, run._workloads, run._bytes) if is_counted else None


def job_us(launches: Sequence[Launch], workloads: Sequence[Workload], nbytes: int) -> float:
    """A sample of a launch's blocks stands for them all."""
    each_alone = sum(_LAUNCH_US + _launch_us(*each) for each in zip(launches, workloads, strict=True))
    return _FIRST_LAUNCH_US + max(each_alone, nbytes / _BYTES_PER_US)


def _launch_us(launch: Launch, work: Workload) -> float:
    """A multiprocessor's blocks take the longer of what its units can do and what one warp waits for."""
    warps, blocks = -(-launch.threads_per_block // WARP), -(-launch.blocks // H100.multiprocessors)
    at_once = min(H100.blocks_per_multiprocessor, H100.threads_per_multiprocessor // WARP // warps)
    busy = max(
        _INSTRUCTION * work.instructions,
        _SECTOR * work.sectors + _WAVEFRONT * work.wavefronts + _SHARED_ATOMIC * work.shared_atomics,
        _BLOCK * work.blocks,
    )
    waiting = (_LATENCY * work.instructions + _WAIT * work.waits) / warps
    cycles = max(blocks * busy, -(-blocks // at_once) * waiting) / max(1, work.blocks)
    return max(cycles / _CYCLES_PER_US, _GLOBAL_ATOMIC_US * work.global_atomics * launch.blocks / max(1, work.blocks))


def least_us(launches: Sequence[Launch], flops: int, nbytes: int, card: Card) -> float:
    """About the best that these launches could do, given how much of the card they occupy."""
    threads = sum(each.blocks * min(each.threads_per_block, _LANES) for each in launches)
    lanes = max(1, min(threads, card.multiprocessors * _LANES))
    return _FIRST_LAUNCH_US + max(flops / 2 / lanes / _CYCLES_PER_US, nbytes / _BYTES_PER_US)
