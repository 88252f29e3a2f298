"""Which of a thread's accesses it has handed over to others, by a fence and then a signal.

A thread's moment is its block's count of barriers, and below that its own clock. A fence covers the accesses at earlier
moments, and a signal publishes what is covered by then. So a write between the fence and the signal is not handed over.
"""

import numpy as np

from workbench.core.card import WARP
from workbench.core.job import Array

_NEVER = np.iinfo(np.int64).max


class Releases:
    """Within a block each thread has its own record. Other blocks know only a warp's, which outlives its batch."""

    def __init__(self) -> None:
        self._time = 0
        self._block_signalled = np.zeros(0, np.int64)
        self._published_afar = np.zeros(0, np.int64)
        """By warp of the launch. It grows only once there is a fence."""

    def start_batch(self, blocks: int, stride: int) -> None:
        self._first, self._stride, self._width = len(self._block_signalled), stride, blocks * stride
        self._block_signalled = np.append(self._block_signalled, np.full(blocks, _NEVER))
        self._acquired = np.zeros(self._width, np.int64)
        self._signalled = np.full(self._width, _NEVER)
        self._fenced, self._published = np.zeros((2, self._width), np.int64)
        self._fenced_afar = np.zeros((blocks, stride // WARP), np.int64)
        self._stands_alone = np.zeros(self._width, bool)
        """Whether a fence of the thread's warp was an instruction of its own, and not part of a signal."""
        self.any_fence = False

    def acquire(self, lanes: Array) -> None:
        self._time += 1
        self._acquired[lanes] = self._time

    def share_acquired(self, members: Array, starts: Array, team: Array) -> None:
        """The lanes of each team meet at a __syncwarp."""
        self._acquired[members] = np.maximum.reduceat(self._acquired[members], starts)[team]

    def fence(self, warps: Array, known: Array, block_moments: Array, within_block: bool, stands_alone: bool) -> None:
        """`known` has, for each lane of these warps, the moment up to which the fencing lanes know its accesses."""
        self.any_fence = True
        by_warp = self._fenced.reshape(-1, WARP)
        by_warp[warps] = np.maximum(by_warp[warps], known)
        self._stands_alone.reshape(-1, WARP)[warps] |= stands_alone
        if not within_block:
            self._fenced_afar.reshape(-1)[warps] = by_warp[warps].max(axis=1)
            blocks = np.unique(warps * WARP // self._stride)
            self._fenced_afar[blocks] = np.maximum(self._fenced_afar[blocks], self._received(blocks, block_moments))

    def signal(self, warps: Array, known: Array, block_moments: Array) -> None:
        """Lanes of these warps write a flag or a counter. `known` is as for `fence`."""
        self._time += 1
        published, signalled = self._published.reshape(-1, WARP), self._signalled.reshape(-1, WARP)
        covered = np.minimum(self._fenced.reshape(-1, WARP)[warps], known)
        published[warps] = np.maximum(published[warps], covered)
        signalled[warps] = np.minimum(signalled[warps], np.where(covered > 0, self._time, _NEVER))
        blocks, rows = np.unique(warps * WARP // self._stride, return_inverse=True)
        fenced, per_block = self._fenced_afar[blocks], self._stride // WARP
        afar = np.minimum(fenced, self._received(blocks, block_moments))
        afar[rows, warps % per_block] = fenced[rows, warps % per_block]
        if afar.any():
            missing = len(self._block_signalled) * per_block - len(self._published_afar)
            self._published_afar = np.pad(self._published_afar, (0, missing)) if missing else self._published_afar
            by_block = self._published_afar.reshape(-1, per_block)
            by_block[self._first + blocks] = np.maximum(by_block[self._first + blocks], afar)
            signalling = self._first + blocks[afar.any(axis=1)]
            self._block_signalled[signalling] = np.minimum(self._block_signalled[signalling], self._time)

    def within_block(self, authors: Array, moments: Array, lanes: Array, needs_fence: Array, is_read: bool) -> Array:
        """Whether each lane has been handed its author's access. One that needs no fence needs only a signal."""
        is_covered = ~needs_fence | (moments < self._published[authors]) | is_read & self._stands_alone[authors]
        handed: Array = is_covered & (self._signalled[authors] <= self._acquired[lanes])
        return handed

    def between_blocks(self, blocks: Array, threads: Array, moments: Array, lanes: Array, needs_fence: Array) -> Array:
        """The same, where the authors are threads of other blocks, which are numbered in the order that they ran."""
        acquired = self._acquired.reshape(-1, self._stride).max(axis=1)[lanes // self._stride]
        handed: Array = self._block_signalled[blocks] <= acquired
        if handed.any():
            published = self._published_afar.take((blocks * self._stride + threads) // WARP, mode="clip")
            handed &= ~needs_fence | (moments < published)
        return handed

    def _received(self, blocks: Array, block_moments: Array) -> Array:
        """For each warp of these blocks, the moment up to which the others may know it: by barriers, or its signals."""
        published = self._published.reshape(-1, self._stride // WARP, WARP)[blocks].max(axis=2)
        received: Array = np.maximum(published, block_moments[blocks, None])
        return received
