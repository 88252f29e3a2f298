"""How a job is to be emulated, and the order in which a launch's blocks run."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from workbench.model.job import Array, Dim3


@dataclass(frozen=True)
class Plan:
    seconds: float
    inspection: float = 0
    """A launch of up to this many thread instructions is inspected whole, a larger one by a sample. Zero is none."""
    needs_results: bool = True
    """If not, as beside a GPU run, blocks that are not inspected are left out."""
    hunts_fault: bool = False
    """The launches share the time, and each runs its edge blocks first, to find where a GPU run went wrong."""
    effort: float = math.inf
    """Where to give up, in the units of `Machine.effort`, which unlike seconds are the same on every machine."""
    counts: bool = True
    """Whether an inspection keeps counters and a trace. Every check runs either way."""


def sample_of(grid: Dim3, about: int) -> Array:
    """The grid's corners and the middles of its sides, where faults hide, and evenly spaced blocks between."""
    x, y, z = np.meshgrid(*([0, size // 2, size - 1] for size in grid))
    edges = np.unique(x + grid[0] * (y + grid[1] * z))
    spaced = np.linspace(0, math.prod(grid), max(0, about - len(edges)) + 1, endpoint=False)[1:]
    return np.union1d(edges, spaced.astype(np.int64))


def batches(total: int, most: int, without: Array) -> Iterator[Array]:
    size = -(-total // -(-total // most))
    for start in range(0, total, size):
        blocks = np.arange(start, min(start + size, total))
        if len(blocks := blocks[~np.isin(blocks, without)]):
            yield blocks
