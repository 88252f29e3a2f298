"""Which blocks are sampled, and how many each stands for."""

import math
from dataclasses import dataclass

import numpy as np

from workbench.core.job import Array, Dim3, unflattened

_FEWEST_SPREAD = 3
# Irrational steps keep blocks out of each other's rows and columns, and off any period of the grid's.
_STEPS = (0.8191725, 0.6710436, 0.5497005)


@dataclass(frozen=True)
class Sample:
    blocks: Array
    weights: Array
    spread: Array
    """The places in `blocks` of those that lie all over the grid."""
    neighbours: dict[int, tuple[int, int]]
    """By axis, the places of two blocks that are next to each other."""


def choose(grid: Dim3, count: int, is_in_order: bool) -> Sample:
    """Blocks that wait for each other must start in order. Otherwise the first and the last stand for themselves."""
    total, strides = math.prod(grid), (1, grid[0], grid[0] * grid[1])
    if total <= count + 4 or is_in_order:
        blocks = np.arange(total if total <= count + 4 else count)
        pairs = {axis: (0, strides[axis]) for axis in range(3) if grid[axis] > 1 and strides[axis] < len(blocks)}
        return Sample(blocks, np.full(len(blocks), total / len(blocks)), np.arange(len(blocks)), pairs)
    axes = sorted((axis for axis in range(3) if grid[axis] > 1), key=lambda axis: -grid[axis])
    # Two past a multiple of eight, narrow blocks share their sectors with the next, as most do.
    corner = [min(size // 2 // 8 * 8 + 2, max(0, size - 2)) for size in grid]
    base = int(np.dot(corner, strides))
    own = {0, total - 1, base, *(base + strides[axis] for axis in axes)}
    turns = np.arange(wanted := max(_FEWEST_SPREAD, count - len(own)))
    shares = [(turns + 0.5) / wanted, *((0.5 + turns * step) % 1 for step in _STEPS[1:])]
    places = [(share * grid[axis]).astype(int) * strides[axis] for axis, share in zip(axes, shares, strict=False)]
    spread = {_off_the_beat(int(each), grid) for each in np.sum(places, axis=0)}
    blocks = np.array(sorted(own | spread))
    is_spread = np.isin(blocks, list(spread))
    weights = np.where(is_spread, (total - len(own - spread)) / len(spread), 1.0)
    place = {int(each): at for at, each in enumerate(blocks)}
    return Sample(
        blocks, weights, np.flatnonzero(is_spread), {a: (place[base], place[base + strides[a]]) for a in axes}
    )


def _off_the_beat(block: int, grid: Dim3) -> int:
    """Even spacing would always meet the same column of a problem that is laid out along one axis."""
    x = unflattened(block, grid)[0]
    return block - x + min(grid[0] - 1, x + (x * 2654435761 >> 7) % max(1, min(grid[0] // 64, 257)))
