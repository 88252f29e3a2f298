"""Resolves a memory instruction's addresses, checking bounds and alignment for every lane."""

import numpy as np

from workbench.backends.emulator.execution import faults
from workbench.backends.emulator.execution.group import Group
from workbench.backends.emulator.memory.access import NO_BASE, Access, Pointers
from workbench.backends.emulator.memory.address_space import SLACK_BYTES
from workbench.backends.emulator.memory.regions import of_rank, rank_in
from workbench.backends.emulator.memory.site import Site
from workbench.backends.emulator.ptx.values import UNSIGNED, spread
from workbench.core.job import Array


def base_of(group: Group, site: Site) -> Array:
    return group[site.address.base] if site.address.base else NO_BASE


def resolve(group: Group, site: Site, bases: Array | None = None) -> list[Access]:
    """Check an instruction's addresses, and split them by region. `bases` replaces its base register."""
    base = site.address.base
    source = base_of(group, site) if bases is None else bases
    pointers = group.derived.get(base or "")
    if pointers is None or pointers.source is not source:
        pointers = group.derived[base or ""] = Pointers(source, group.lanes)
    if access := _within_one_region(group, site, pointers):
        return [access]
    addresses = spread(pointers.relative, len(group.lanes)) + pointers.lowest
    addresses, owners = _in_the_cluster(group, site, addresses)
    slots = group.batch.memory.slots_of(addresses + site.address.offset)
    accesses = []
    for slot in np.unique(slots):
        selection = np.flatnonzero(slots == slot)
        pointers = Pointers(addresses[selection], group.lanes[selection], None if owners is None else owners[selection])
        access = _within_one_region(group, site, pointers)
        if access:
            access.selection = selection
        elif not (parts := _into_the_slack(group, site, int(slot), addresses, selection)):
            raise faults.memory_fault(group, site, addresses + site.address.offset)
        accesses += [access] if access else parts
    return accesses


def _in_the_cluster(group: Group, site: Site, addresses: Array) -> tuple[Array, Array | None]:
    """Addresses as each block knows its own shared memory, and which block each means if any is another's."""
    batch, size = group.batch, group.batch.machine.clusters.size
    if not batch.machine.maps_addresses or (ranks := rank_in(addresses + site.address.offset)).max() < 0:
        return addresses, None
    if (is_missing := ranks >= size).any():
        raise faults.no_such_rank(group, site, is_missing)
    blocks = group.lanes // batch.stride
    own = of_rank(addresses + site.address.offset, -1) - site.address.offset
    return own, np.where(ranks < 0, blocks, blocks - blocks % size + ranks)


def _into_the_slack(group: Group, site: Site, slot: int, addresses: Array, selection: Array) -> list[Access]:
    """Report a program's small overrun and let it go on, as a card does. The strays get memory of their own."""
    batch, region = group.batch, group.batch.memory.regions.get(slot)
    if not (region and site.may_touch(region) and (slack := batch.memory.slack_of(region))):
        return []
    offsets = addresses[selection] + site.address.offset - region.base
    if (
        (offsets % site.width).any()
        or offsets.min() < -SLACK_BYTES
        or offsets.max() + site.width > region.size + SLACK_BYTES
    ):
        return []
    is_inside = (offsets >= 0) & (offsets + site.width <= region.size)
    (found,) = faults.memory_fault(group.part(selection), site, offsets + region.base, is_survived=True).findings
    batch.machine.findings.add(found)
    strays = np.where(offsets < 0, offsets, offsets - region.size // site.width * site.width) + SLACK_BYTES
    accesses = []
    for chosen, within, places in (
        (is_inside, region, offsets),
        (~is_inside, slack, strays.clip(0, slack.size - site.width)),
    ):
        if chosen.any():
            pointers = Pointers(places[chosen], group.lanes[selection[chosen]])
            accesses.append(Access(site, within, pointers, pointers.lowest, batch.stride, selection[chosen]))
    return accesses


def load(group: Group, site: Site, size: int, bases: Array | None = None) -> list[Array]:
    """The elements of this size that make up each lane's access."""
    accesses, positions = resolve(group, site, bases), range(site.width // size)
    for observer in group.batch.observers:
        for access in accesses:
            observer.accessed(access)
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
        for observer in group.batch.observers:
            observer.accessed(access, shares)
        for position, value in enumerate(shares):
            access.write(value, position)
        access.mark_written()


def _within_one_region(group: Group, site: Site, pointers: Pointers) -> Access | None:
    lowest = pointers.lowest + site.address.offset
    memory = group.batch.memory
    region = memory.regions.get(memory.slot_of(lowest))
    if region is None or (lowest | pointers.varying_bits) & site.width - 1 or not site.may_touch(region):
        return None
    start = lowest - region.base
    if start < 0 or start + pointers.span + site.width > faults.usable_bytes(region, group):
        return None
    return Access(site, region, pointers, start, group.batch.stride)
