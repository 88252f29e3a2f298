"""How shared memory's banks serve a warp."""

import numpy as np

from workbench.core.card import BANK_BYTES, BANKS, WARP
from workbench.core.job import Array


def phases_of(lanes: Array, addresses: Array, width: int, pairs: bool) -> tuple[Array, Array, int]:
    """Split a warp into the parts that are served together, as wide accesses need.

    This gives each lane's part, its address in units of the width, and how many such units the banks hold.
    """
    unit = max(width, BANK_BYTES)
    units, slots = addresses // unit, BANKS * BANK_BYTES // unit
    lanes_at_once = slots << _paired(lanes, units) if pairs and slots < WARP else slots
    return lanes // lanes_at_once * lanes_at_once // 8, units, slots


def _paired(lanes: Array, units: Array) -> Array:
    """1 for the lanes of warps in which every lane shares its address with lane ^ 1, or every lane with lane ^ 2."""
    by_lane = np.full(lanes[-1] // WARP * WARP + WARP, -1)
    by_lane[lanes] = units
    paired = np.zeros(len(lanes), np.int64)
    for distance in (1, 2):
        partner = by_lane[lanes ^ distance]
        paired |= np.bincount(lanes // WARP, (partner != units) & (partner >= 0))[lanes // WARP] == 0
    return paired
