"""One instruction's lanes, as addresses in one region."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.backends.emulator.memory.regions import Region
from workbench.backends.emulator.memory.site import Site
from workbench.backends.emulator.ptx.values import UNSIGNED
from workbench.core.job import Array

NO_BASE = np.zeros(1, np.int64)


class Pointers:
    """A base register's value, analysed once for all the instructions that add a constant to it."""

    __slots__ = ("_indices", "derived", "lanes", "lowest", "owners", "relative", "source", "span", "varying_bits")

    def __init__(self, source: Array, lanes: Array, owners: Array | None = None) -> None:
        """`owners` are the blocks of the batch whose shared memory is meant, if not the lanes' own."""
        self.source, self.lanes, self.owners = source, lanes, owners
        addresses = source.view(np.int64) if source.itemsize == 8 else source.view(UNSIGNED[source.itemsize])
        if len(addresses) == 1:
            self.lowest, self.relative, self.span, self.varying_bits = addresses.item(), NO_BASE, 0, 0
        else:
            lowest = addresses.min()
            self.lowest, self.span = int(lowest), int(addresses.max()) - int(lowest)
            self.relative = (addresses - lowest).astype(np.int64, copy=False)
            self.varying_bits = int(np.bitwise_or.reduce(self.relative))
        self._indices: dict[tuple[Region, int], Array] = {}
        self.derived: dict[object, Any] = {}

    def indices(self, region: Region, size: int, lanes_per_block: int) -> Array:
        """Each lane's element of this size, counted from the lowest address in the first copy."""
        found = self._indices.get((region, size))
        if found is None:
            offsets = self.relative
            if region.space == "shared":
                offsets = (
                    offsets + (self.lanes // lanes_per_block if self.owners is None else self.owners) * region.stride
                )
            elif region.space == "local":
                offsets = offsets + self.lanes * region.stride
            found = self._indices[region, size] = offsets >> size.bit_length() - 1
        return found


@dataclass(slots=True, eq=False)
class Access:
    """The part of an instruction that falls in one region. It is in bounds and aligned."""

    site: Site
    region: Region
    pointers: Pointers
    start: int
    """The lowest address, as an offset into the region."""
    lanes_per_block: int
    selection: Array | None = None
    """Which of the group's lanes take part, where not all do."""

    def indices(self, size: int) -> Array:
        return self.pointers.indices(self.region, size, self.lanes_per_block)

    def read(self, size: int, position: int) -> Array:
        return self.region.views[size][self.start // size + position :].take(self.indices(size))

    def write(self, value: Array, position: int) -> None:
        size = value.itemsize
        indices = self.indices(size)
        self.region.views[size][self.start // size + position :][indices] = value[-len(indices) :]

    def mark_written(self) -> None:
        self.region.changed = True
        self.mark(0)

    def mark(self, state: int) -> None:
        """Sets the accessed bytes' entries in `Region.unwritten`, if it is kept."""
        if (unwritten := self.region.unwritten) is not None:
            size = min(self.site.width, 8)
            marks, pattern = unwritten.view(UNSIGNED[size]), int.from_bytes(bytes([state]) * size, "little")
            for position in range(self.site.width // size):
                marks[self.start // size + position :][self.indices(size)] = pattern
            self.region.marks_changed(only_to_written=not state)

    def offset_of(self, position: int) -> int:
        """The byte offset of the lane at this position among those that take part."""
        return self.start + int(self.pointers.relative[position % len(self.pointers.relative)])

    def share_of(self, value: Array) -> Array:
        return value if self.selection is None or len(value) == 1 else value[self.selection]
