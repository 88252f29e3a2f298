"""What a memory instruction costs: sectors in global memory and wavefronts in shared memory."""

import numpy as np

from workbench.backends.emulator.memory.access import Access
from workbench.backends.emulator.ptx.values import spread
from workbench.core.banks import phases_of
from workbench.core.card import BANK_BYTES, SECTOR_BYTES, WARP
from workbench.core.job import Array

_ADDRESS_BITS = 42


def distinct_of(keys: Array) -> Array:
    """The distinct keys, sorted. Most kernels' nearly are already, which suits a merge sort."""
    if descents := np.count_nonzero(keys[1:] < keys[:-1]):
        keys = np.sort(keys, kind="stable" if descents < 64 else None)
    is_new = np.concatenate(([True], keys[1:] != keys[:-1]))
    return keys if is_new.all() else keys[is_new]


def _changes(sorted_keys: Array) -> int:
    return 1 + int(np.count_nonzero(sorted_keys[1:] != sorted_keys[:-1]))


def sectors(access: Access) -> tuple[int, int, int]:
    """Requests, the sectors that they touch, and the fewest that could hold the same bytes."""
    pointers, width = access.pointers, access.site.width
    if len(pointers.lanes) == 1:
        return 1, 1, 1  # an aligned access never straddles two sectors
    if ("sectors", width) not in pointers.derived:
        keys = distinct_of(pointers.lanes >> 5 << _ADDRESS_BITS | pointers.relative)
        ends = np.flatnonzero(np.diff(keys >> _ADDRESS_BITS, append=-1))
        ideal = -(-np.diff(ends, prepend=-1) * width // SECTOR_BYTES)
        pointers.derived["sectors", width] = keys, len(ends), int(ideal.sum())
    keys, requests, fewest = pointers.derived["sectors", width]
    return requests, _changes(keys + (access.region.base + access.start) % SECTOR_BYTES >> 5), fewest


def wavefronts(access: Access) -> tuple[int, int, int]:
    """Requests, the passes that the banks need to serve them, and the passes with no conflict."""
    site, pointers = access.site, access.pointers
    # Moving every address by whole words only renames the banks.
    shift = (access.region.base + access.start) % BANK_BYTES
    pairs = site.verb == "reads" and site.lanes_can_pair
    key = "wavefronts", site.width, shift, pairs
    if key not in pointers.derived:
        lanes = pointers.lanes
        phases, units, slots = phases_of(lanes, spread(pointers.relative + shift, len(lanes)), site.width, pairs)
        distinct = distinct_of(phases << _ADDRESS_BITS | units)
        queues = (distinct >> _ADDRESS_BITS) * slots + distinct % slots
        longest = np.bincount(queues, minlength=(int(phases[-1]) + 1) * slots).reshape(-1, slots).max(axis=1)
        pointers.derived[key] = _changes(lanes // WARP), int(longest.sum()), int(np.count_nonzero(longest))
    counts: tuple[int, int, int] = pointers.derived[key]
    return counts
