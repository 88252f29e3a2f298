"""Words for the accesses that end a launch: misaligned ones and those out of bounds."""

import numpy as np

from workbench.backends.emulator.execution.group import Group
from workbench.backends.emulator.memory.regions import Region
from workbench.backends.emulator.memory.site import Site
from workbench.compiler.layouts import Layout
from workbench.core.finding import FaultingAccesses, Kind, Rejected
from workbench.core.job import Array

_PLAUSIBLE_UNDERFLOW = 1 << 20


def usable_bytes(region: Region, group: Group) -> int:
    return group.frame.stack_end if region.space == "local" else region.size


def memory_fault(group: Group, site: Site, addresses: Array, is_survived: bool = False) -> Rejected:
    batch, slots = group.batch, group.batch.memory.slots_of(addresses)
    inside = np.zeros(len(addresses), bool)
    for slot in np.unique(slots).tolist():
        if (each := batch.memory.regions.get(slot)) and site.may_touch(each):
            inside |= (
                (addresses >= each.base)
                & (addresses <= each.base + usable_bytes(each, group) - site.width)
                & (slots == slot)
            )
    # The card checks alignment first, so that is what a GPU run of the same kernel reports.
    misaligned = addresses % site.width != 0
    kind: Kind = "misaligned" if misaligned.any() else "out-of-bounds"
    faulty = misaligned if kind == "misaligned" else ~inside
    first = int(np.argmax(faulty))
    lane, address = int(group.lanes[first]), int(addresses[first])
    region = batch.memory.regions.get(batch.memory.slot_of(address))
    if region is None and site.space == "shared":
        # An unsigned index that went below zero has carried the address out of its array's stretch.
        region = batch.memory.regions.get(batch.memory.slot_of(address % 2**32))
    engine = {None: "", "wgmma": "'s wgmma"}.get(site.awaited_by, "'s bulk copy")
    opening = f"{batch.who(lane).capitalize()}{engine} {site.verb} {site.width} byte{'s' * (site.width > 1)} at"
    count = len(np.unique(group.lanes[faulty]))
    if region is None or not site.may_touch(region):
        message = f"{opening} address {address % 2**64:#x}, {_wild(address, site, region)}"
        return Rejected(batch.finding(kind, message, site.line, lane, count=count))

    offset = address - region.base
    place, layout = batch.machine.naming.element(region, offset), batch.machine.naming.layout(region)
    neighbours = (group.lanes // batch.stride == lane // batch.stride) & (slots == slots[first])
    offsets = tuple(np.unique(addresses[neighbours] - region.base).tolist())
    threads, asked = group.lanes[neighbours] % batch.stride, addresses[neighbours] - region.base
    shape, itemsize = (layout.shape, layout.itemsize) if layout else ((), 0)
    size, by_thread = usable_bytes(region, group), tuple(zip(threads.tolist(), asked.tolist(), strict=True))
    accesses = FaultingAccesses(
        site.verb, site.width, offsets, offset, region.base, shape, itemsize, size, by_thread, is_survived
    )
    if kind == "misaligned":
        message = (
            f"{opening} {place}, address {address:#x}, which is {address % site.width} past a multiple "
            f"of {site.width}. {_alignment_advice(region, accesses)}"
        )
    else:
        message = f"{opening} {place}, {_overrun(region, layout, offset, site.width, size)}"
    details = {"buffer": region.name, "count": count, "_cause": accesses}
    if kind != "misaligned" and offset >= 0 and region.variable and region.variable.is_extern:
        advice = " The launch's shared= is in bytes, not elements." if size else " Give its size in bytes as shared=."
        message, details["_for_caller"] = message + advice, advice
    return Rejected(batch.finding(kind, message, site.line, lane, **details))


def no_such_rank(group: Group, site: Site, is_faulty: Array) -> Rejected:
    batch, lanes, size = group.batch, np.unique(group.lanes[is_faulty]), group.batch.machine.clusters.size
    advice = f"Its ranks end at {size - 1}." if size > 1 else "Give the kernel __cluster_dims__."
    message = (
        f"{batch.who(lanes[0]).capitalize()} {site.verb} the shared memory of a block that its cluster lacks. {advice}"
    )
    return Rejected(batch.finding("out-of-bounds", message, site.line, lanes[0], count=len(lanes)))


def _alignment_advice(region: Region, accesses: FaultingAccesses) -> str:
    width = accesses.width
    if accesses.rows_misalign:
        return (
            f"A row of {region.name} is {accesses.shape[-1]:,} × {accesses.itemsize} = {accesses.row_bytes:,} bytes, "
            f"not a multiple of {width}: pad the rows, peel their heads and tails, or use narrower accesses."
        )
    if region.base % width:
        return f"Declare {region.name} with __align__({width})."
    return f"An access of {width} bytes must start on a multiple of {width}: mend the offset or use narrower ones."


def _overrun(region: Region, layout: Layout | None, offset: int, width: int, size: int) -> str:
    if region.is_freed:
        return "which has been freed. Free it only once every thread has finished with it."
    if offset < 0:
        return f"{-offset:,} bytes before its start. Guard the index against going below zero, or overflowing."
    extent = f"{size // layout.itemsize:,} element{'s' * (size != layout.itemsize)}" if layout else f"{size:,} bytes"
    if region.variable and region.variable.is_extern:
        return f"past its {size:,} bytes." if size else "but the launch has no dynamic shared memory."
    if region.variable and layout and len(layout.shape) > 1:
        extent = f"{' × '.join(map(str, layout.shape))} elements"
    if offset < size:
        return f"running {offset + width - size} bytes past its {extent}. Check the access's last element too."
    if layout and 0 < (below_zero := 2**32 - offset // layout.itemsize) < _PLAUSIBLE_UNDERFLOW:
        return (
            f"past its {extent}. That index is -{below_zero} as an unsigned number, which threadIdx and its kin are: "
            "compute it as an int, and guard it against going below zero."
        )
    return f"past its {extent}. Guard the index, or check the sizes that it is computed from."


def _wild(address: int, site: Site, region: Region | None) -> str:
    if region is not None:
        expected = f"not {site.space}" if site.space not in (None, region.space) else "which is read-only"
        return f"in {region.space} memory, {expected}. Check where the pointer came from."
    if 0 <= address < 1 << 20:
        return "through a null pointer. Check that the pointer was set."
    return "far from every buffer. Check the index for overflow, and the pointer for a missing value."
