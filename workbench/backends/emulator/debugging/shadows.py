"""A number beside each piece of memory."""

import math

import numpy as np
from numpy.typing import DTypeLike

from workbench.backends.emulator.memory.access import Access
from workbench.backends.emulator.memory.regions import Region
from workbench.core.job import Array

UNTOUCHED = -1


def natural_granule(region: Region) -> int:
    return math.gcd(region.itemsize or 4, 8)


def cells_of(access: Access, granule: int) -> Array:
    """The pieces of this size that an access covers, by [piece, lane]."""
    first = np.broadcast_to(access.indices(granule), access.pointers.lanes.shape)
    pieces: Array = first + np.arange(access.start // granule, (access.start + access.site.width) // granule)[:, None]
    return pieces


class Shadow:
    """Its pieces are as large as the region's elements, until a narrower access splits them."""

    def __init__(self, region: Region, dtype: DTypeLike) -> None:
        self.granule = natural_granule(region)
        self.numbers = np.full(len(region.data) // self.granule, UNTOUCHED, dtype)

    def cells(self, access: Access, finest: int = 8) -> Array:
        if (granule := min(self.granule, finest, access.site.width)) < self.granule:
            self.numbers, self.granule = self.numbers.repeat(self.granule // granule), granule
        return cells_of(access, granule)

    def within(self, start: int, stop: int) -> Array:
        return self.numbers[start // self.granule : -(-stop // self.granule)]
