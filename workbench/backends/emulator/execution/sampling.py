"""The order in which a launch's blocks run."""

import math
from collections.abc import Iterator

import numpy as np

from workbench.core.job import Array, Dim3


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
