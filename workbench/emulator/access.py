"""Resolves a memory instruction's addresses, checking bounds and alignment for every lane."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.emulator import faults
from workbench.emulator.group import Group
from workbench.emulator.memory import Region, slot_of, slots_of
from workbench.emulator.site import Site
from workbench.emulator.values import UNSIGNED, spread
from workbench.model.job import Array

_NO_BASE = np.zeros(1, np.int64)


class Pointers:
    """A base register's value, analysed once for all the instructions that add a constant to it."""

    __slots__ = ("_indices", "derived", "lanes", "lowest", "relative", "source", "span", "varying_bits")

    def __init__(self, source: Array, lanes: Array) -> None:
        self.source, self.lanes = source, lanes
        addresses = source.view(np.int64) if source.itemsize == 8 else source.view(UNSIGNED[source.itemsize])
        if len(addresses) == 1:
            self.lowest, self.relative, self.span, self.varying_bits = addresses.item(), _NO_BASE, 0, 0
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
                offsets = offsets + self.lanes // lanes_per_block * region.stride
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
        """Of the lane at this position among those that take part."""
        return self.start + int(self.pointers.relative[position % len(self.pointers.relative)])

    def share_of(self, value: Array) -> Array:
        return value if self.selection is None or len(value) == 1 else value[self.selection]


def base_of(group: Group, site: Site) -> Array:
    return group[site.address.base] if site.address.base else _NO_BASE


def resolve(group: Group, site: Site, bases: Array | None = None) -> list[Access]:
    """`bases` stands in for the instruction's base register."""
    base = site.address.base
    source = base_of(group, site) if bases is None else bases
    pointers = group.derived.get(base or "")
    if pointers is None or pointers.source is not source:
        pointers = group.derived[base or ""] = Pointers(source, group.lanes)
    if access := _within_one_region(group, site, pointers):
        return [access]
    addresses = spread(pointers.relative, len(group.lanes)) + pointers.lowest
    slots = slots_of(addresses + site.address.offset)
    accesses = []
    for slot in np.unique(slots):
        selection = np.flatnonzero(slots == slot)
        access = _within_one_region(group, site, Pointers(addresses[selection], group.lanes[selection]))
        if access is None:
            raise faults.memory_fault(group, site, addresses + site.address.offset)
        access.selection = selection
        accesses.append(access)
    return accesses


def load(group: Group, site: Site, size: int, bases: Array | None = None) -> list[Array]:
    """The elements of this size that make up each lane's access."""
    accesses, positions = resolve(group, site, bases), range(site.width // size)
    if inspector := group.batch.inspector:
        for access in accesses:
            inspector.accessed(access)
    if accesses[0].selection is None:
        return [accesses[0].read(size, position) for position in positions]
    values = [np.empty(len(group.lanes), UNSIGNED[size]) for _ in positions]
    for access in accesses:
        for position in positions:
            values[position][access.selection] = access.read(size, position)
    return values


def store(group: Group, site: Site, values: list[Array], bases: Array | None = None) -> None:
    for access in resolve(group, site, bases):
        shares = [access.share_of(value) for value in values]
        if group.batch.inspector:
            group.batch.inspector.accessed(access, shares)
        for position, value in enumerate(shares):
            access.write(value, position)
        access.mark_written()


def _within_one_region(group: Group, site: Site, pointers: Pointers) -> Access | None:
    lowest = pointers.lowest + site.address.offset
    region = group.batch.memory.regions.get(slot_of(lowest))
    if region is None or (lowest | pointers.varying_bits) & site.width - 1 or not site.may_touch(region):
        return None
    start = lowest - region.base
    if start < 0 or start + pointers.span + site.width > faults.usable_bytes(region, group):
        return None
    return Access(site, region, pointers, start, group.batch.stride)
