"""The earlier accesses of one kind to one region, as much of them as a later access could race with."""

from collections.abc import Iterator

import numpy as np

from workbench.backends.emulator.memory.access import Access
from workbench.backends.emulator.memory.regions import Region
from workbench.backends.emulator.ptx.values import spread
from workbench.core.job import Array

_LONGEST_LOG = 160
_WIDEST_CELL = 16


class ShadowMemory:
    """Each cell keeps two stamps: of the highest and of the lowest thread among its latest accesses.

    Whoever comes next differs from at least one of them, if anyone else has been there. Accesses are only logged at
    first, since a barrier often makes them irrelevant before any write asks.
    """

    def __init__(self, region: Region, flip: int) -> None:
        self._region, self._flip = region, flip
        self._log: list[tuple[Access, Array, int]] = []
        self._cell = _WIDEST_CELL
        self._stamps: Array | None = None
        self.is_current = False

    def add(self, access: Access, stamps: Array, site_number: int) -> None:
        self._log.append((access, stamps, site_number))
        self.is_current = True
        if len(self._log) > _LONGEST_LOG:
            self._fold()

    def outdate(self) -> None:
        self._log.clear()
        self.is_current = False

    def earlier(self, access: Access) -> Iterator[Array]:
        """Stamps, one per lane at a time, of accesses to the same bytes. Zero stands for none."""
        kept = self._fold(access.site.width)
        for cells in self._cells(access):
            highest = kept[0].take(cells)
            if highest.any():
                yield highest
                lowest = kept[1].take(cells)
                lowest = np.where(lowest, lowest ^ self._flip, 0)
                if (lowest != highest).any():
                    yield lowest

    def _fold(self, width: int = _WIDEST_CELL) -> Array:
        cell = min([self._cell, width, *(access.site.width for access, _, _ in self._log)])
        if self._stamps is None:
            self._stamps = np.zeros((2, len(self._region.data) // cell), np.int64)
        elif cell < self._cell:
            self._stamps = self._stamps.repeat(self._cell // cell, axis=1)
        self._cell = cell
        for access, stamps, site_number in self._log:
            stamps = stamps | site_number
            for cells in self._cells(access):
                np.maximum.at(self._stamps[0], cells, stamps)
                np.maximum.at(self._stamps[1], cells, stamps ^ self._flip)
        self._log.clear()
        return self._stamps

    def _cells(self, access: Access) -> Iterator[Array]:
        indices = spread(access.indices(self._cell), len(access.pointers.lanes))
        for position in range(access.site.width // self._cell):
            yield indices + (access.start // self._cell + position)
