"""A memory instruction's cost for each warp, since the blocks of a sample do not all count the same."""

import numpy as np

from workbench.backends.emulator.memory.access import Access
from workbench.backends.emulator.observers.traffic import distinct_of as distinct
from workbench.backends.emulator.ptx.values import spread
from workbench.core.banks import phases_of
from workbench.core.card import BANK_BYTES, BANKS, SECTOR_BYTES, WARP
from workbench.core.job import Array

__all__ = ["bank_passes", "distinct", "in_sectors", "pile_ups", "pile_ups_by_sector", "sectors_by_warp"]

_SHIFT = 42


def _offsets(access: Access) -> Array:
    return spread(access.pointers.relative + access.start, len(access.pointers.lanes))


def sectors_by_warp(access: Access) -> Array:
    """Each warp's distinct sectors of the region, sorted, with the warp in the high bits."""
    return distinct(access.pointers.lanes // WARP << _SHIFT | _offsets(access) // SECTOR_BYTES)


def in_sectors(keys: Array) -> Array:
    return keys & (1 << _SHIFT) - 1


def bank_passes(access: Access, width: int, weights: Array) -> tuple[float, float]:
    """The passes that the banks need, and would with no conflict, each warp's times its weight."""
    site, pointers = access.site, access.pointers
    shift, pairs = (access.region.base + access.start) % BANK_BYTES, site.verb == "reads" and site.lanes_can_pair
    if (key := ("#passes", width, shift, pairs)) not in pointers.derived:
        phases, units, slots = phases_of(
            pointers.lanes, spread(pointers.relative + shift, len(pointers.lanes)), width, pairs
        )
        keys = distinct(phases << _SHIFT | units)
        queues = np.bincount((keys >> _SHIFT) * slots + keys % slots, minlength=(int(phases[-1]) + 1) * slots)
        longest = queues.reshape(-1, slots).max(axis=1)
        by_phase = weights[np.arange(len(longest)) // 4]
        pointers.derived[key] = float(by_phase @ longest), float(by_phase @ (longest > 0))
    counts: tuple[float, float] = pointers.derived[key]
    return counts


def pile_ups(access: Access, warps: int, merges: bool) -> Array:
    """For each warp, the most lanes that a shared atomic sends to one bank. With `merges`, to different words of it."""
    keys = access.pointers.lanes // WARP << _SHIFT | _offsets(access) // BANK_BYTES
    keys = distinct(keys) if merges else keys
    by_bank = np.bincount((keys >> _SHIFT) * BANKS + keys % BANKS, minlength=warps * BANKS)
    return np.asarray(by_bank.reshape(-1, BANKS).max(axis=1))


def pile_ups_by_sector(access: Access, sectors: Array) -> Array:
    """For each of `sectors_by_warp`, the most lanes that update one word of it."""
    words, counts = np.unique(access.pointers.lanes // WARP << _SHIFT | _offsets(access), return_counts=True)
    holders = words >> _SHIFT << _SHIFT | in_sectors(words) // SECTOR_BYTES
    most: Array = np.maximum.reduceat(counts, np.searchsorted(holders, sectors))
    return most
