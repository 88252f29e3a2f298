"""Notes which bytes of global and constant memory a launch reads, and which it writes."""

import numpy as np

from workbench.backends.emulator.execution.observer import Observer
from workbench.backends.emulator.memory.access import Access
from workbench.backends.emulator.memory.regions import Region
from workbench.backends.emulator.ptx.values import UNSIGNED
from workbench.core.job import Array


class Footprints(Observer):
    def __init__(self, is_exact: bool) -> None:
        """Unless it is to be exact, it keeps only the first and the last byte."""
        self._is_exact = is_exact
        self.hulls: dict[tuple[Region, str], tuple[int, int]] = {}
        """By the region and the verb."""
        self._marks: dict[tuple[Region, str], Array] = {}

    def accessed(self, access: Access, values: list[Array] | None = None) -> None:
        if (region := access.region).space not in ("global", "const"):
            return
        width = access.site.width
        start, end = access.start, access.start + access.pointers.span + width
        low, high = self.hulls.get(key := (region, access.site.verb), (start, end))
        self.hulls[key] = min(low, start), max(high, end)
        if self._is_exact:
            if key not in self._marks:
                self._marks[key] = np.zeros(region.stride, np.uint8)
            size = min(width, 8)
            for position in range(width // size):
                marks = self._marks[key].view(UNSIGNED[size])[start // size + position :]
                marks[access.indices(size)] = (1 << 8 * size) - 1

    def intervals(self, region: Region, verb: str) -> Array:
        start, end = self.hulls[region, verb]
        if not self._is_exact:
            return np.array([[start, end]])
        is_touched = self._marks[region, verb][start:end] > 0
        return start + np.flatnonzero(np.diff(is_touched, prepend=False, append=False)).reshape(-1, 2)
