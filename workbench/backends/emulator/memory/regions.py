"""Everything that a kernel can address.

All spaces share one range of addresses, so converting to or from a generic pointer changes nothing. Each
allocation sits far from the next, so a stray address still shows which one it strayed from.
"""

import sys
from dataclasses import dataclass, field

import numpy as np

from workbench.backends.emulator.ptx.syntax import Variable
from workbench.backends.emulator.ptx.values import UNSIGNED
from workbench.core.job import POISON, Array

# Shared and local addresses must fit 32-bit registers; everything else lies beyond them.
NEAR_SPACING, NEAR_SLOTS = 1 << 24, 127
FAR_SPACING = 1 << 40
# macOS keeps much of what lies below 448 GiB for its libraries, its heap and its own GPU.
PACKED = range(*((448 << 30, 512 << 30) if sys.platform == "darwin" else (8 << 30, 256 << 30)), NEAR_SPACING)
"""Addresses for a whole program's small allocations, of which there may be thousands that the host must map too."""
_BANK_ROW = 128
SHARED_WINDOW = 1 << 18
"""Holds any block's shared memory. An address in another block of its cluster has that one's rank, plus one, above."""
_RANKS = 16

UNWRITTEN, ARRIVING, ARRIVING_IN_BULK = 1, 2, 3


@dataclass(eq=False)
class Region:
    """One allocation. A shared one has a copy per block, a local one a copy per lane, `stride` bytes apart."""

    name: str
    space: str
    base: int
    size: int
    shape: tuple[int, ...] = ()
    itemsize: int = 0
    """Like `shape`, of a job's buffer only."""
    variable: Variable | None = None
    starts_written: bool = True
    changed: bool = False
    is_freed: bool = False
    key: str = ""
    """What a whole program's session calls it."""
    views: dict[int, Array] = field(default_factory=dict)
    """The contents as unsigned integers, by their size."""
    unwritten: Array | None = None
    """While inspecting, for each byte: zero, UNWRITTEN, or one of the two marks of an asynchronous copy."""
    _is_whole: bool | None = False

    @property
    def stride(self) -> int:
        granule = 16 if self.space == "local" else _BANK_ROW
        return max(granule, self.size + -self.size % granule)

    @property
    def data(self) -> Array:
        return self.views[1]

    def allocate(self, copies: int = 1) -> None:
        nbytes = copies * self.stride
        data = np.zeros(nbytes, np.uint8) if self.starts_written else np.full(nbytes, POISON, np.uint8)
        self.views = {size: data.view(dtype) for size, dtype in UNSIGNED.items()}

    def track_writes(self, wanted: bool) -> None:
        self.unwritten, self._is_whole = None, False
        if wanted and not self.starts_written:
            self.unwritten = np.zeros(len(self.data), np.uint8)
            self.unwritten.reshape(-1, self.stride)[:, : self.size] = UNWRITTEN

    def marks_changed(self, only_to_written: bool) -> None:
        self._is_whole = (self._is_whole or None) if only_to_written else False

    def is_known_whole(self, cheaply_for_lanes: int) -> bool:
        """Whether every byte is written. It looks only if that costs less than checking the lanes one by one."""
        if self._is_whole is None and self.unwritten is not None and len(self.unwritten) <= 64 * cheaply_for_lanes:
            self._is_whole = not self.unwritten.any()
        return bool(self._is_whole)

    def fill(self, raw: Array | bytes) -> None:
        self.allocate()
        self.data[: len(raw)] = np.frombuffer(raw, np.uint8) if isinstance(raw, bytes) else raw


def rank_in(addresses: Array) -> Array:
    """The rank of the block whose shared memory each address names, or -1 if it names none."""
    ranks = addresses % NEAR_SPACING // SHARED_WINDOW - 1
    return np.where((ranks < _RANKS) & (addresses >= 0) & (addresses < NEAR_SPACING * NEAR_SLOTS), ranks, -1)


def of_rank(addresses: Array, ranks: Array | int) -> Array:
    """The same places in the shared memory of other blocks. A rank of -1 gives the thread's own."""
    moved: Array = addresses + (ranks - rank_in(addresses)) * SHARED_WINDOW
    return moved


def slot_of(address: int) -> int:
    """The middle of the stretch of addresses that this one lies in."""
    spacing = NEAR_SPACING if 0 <= address < PACKED.stop else FAR_SPACING
    return (address + spacing // 2) // spacing * spacing


def slots_of(addresses: Array) -> Array:
    spacing = np.where((addresses >= 0) & (addresses < PACKED.stop), NEAR_SPACING, FAR_SPACING)
    slots: Array = (addresses + spacing // 2) // spacing * spacing
    return slots
