"""Which of two accesses by different threads is known to come first.

An access is stamped with one integer. From the top: its block, how many barriers that block had passed, its warp, the
lane's count of __syncwarp and fences since the barrier, its lane, and its site.
"""

import numpy as np

from workbench.backends.emulator.execution.batch import Batch
from workbench.backends.emulator.execution.group import Frame
from workbench.backends.emulator.execution.observer import Observer
from workbench.backends.emulator.memory.site import Site
from workbench.backends.emulator.observers.releases import Releases
from workbench.backends.emulator.ptx.syntax import Instruction
from workbench.backends.emulator.ptx.values import spread
from workbench.core.card import WARP
from workbench.core.job import Array

_LANE, _CLOCK, _WARP, _EPOCH, _TOP = 10, 15, 26, 31, 63
SITE_MASK = (1 << _LANE) - 1
_CLOCK_BITS = _WARP - _CLOCK
_LAST_CLOCK = (1 << _CLOCK_BITS) - 1
_THREAD_MASK = 31 << _WARP | 31 << _LANE


class HappensBefore(Observer):
    def __init__(self, most_blocks: int) -> None:
        self._block_shift = _TOP - most_blocks.bit_length()
        self._last_epoch = (1 << self._block_shift - _EPOCH) - 1
        self.flip = (1 << _TOP) - (1 << self._block_shift) | _THREAD_MASK
        """Turns a stamp into one by which the lowest block and thread sort highest, and back."""
        self._blocks = np.zeros(0, np.int64)
        self._releases = Releases()
        self.full_barriers = 0
        """Each one orders all that came before it within the batch's shared memory."""

    def start_batch(self, batch: Batch) -> None:
        self._batch, self._first = batch, len(self._blocks)
        self._has_clusters = batch.machine.clusters.size > 1
        self._blocks = np.append(self._blocks, batch.blocks)
        self._releases.start_batch(len(batch.blocks), batch.stride)
        block, thread = np.divmod(np.arange(batch.width), batch.stride)
        self._identity = self._first + block << self._block_shift | thread // WARP << _WARP | thread % WARP << _LANE
        self._epochs = np.zeros(len(batch.blocks), np.int64)
        self._seen: Array | None = None
        """[lane, another lane of its warp]: the other's accesses with a lower clock come first."""
        self._stamps: tuple[Array, Array] | None = None

    def stamps(self, lanes: Array) -> Array:
        """The lanes' present stamps, without a site."""
        if self._stamps is None or self._stamps[0] is not lanes:
            stamps = self._identity | (self._epochs << _EPOCH).repeat(self._batch.stride)
            stamps = stamps[lanes]
            if self._seen is not None:
                stamps |= self._seen[lanes, lanes % WARP].astype(np.int64) << _CLOCK
            self._stamps = lanes, stamps
        return self._stamps[1]

    def barrier(self, lanes: Array, frame: Frame, instruction: Instruction, for_whole_block: bool) -> None:
        everyone = len(lanes) == self._batch.living
        passed = np.ones(len(self._epochs), bool) if everyone else self._batch.count_by_block(lanes) > 0
        self._epochs = np.minimum(self._epochs + passed, self._last_epoch)
        self.full_barriers += everyone and (not self._has_clusters or "cluster" in instruction.spelling)
        self._stamps = None
        if everyone:
            self._seen = None
        elif self._seen is not None:
            self._seen[passed.repeat(self._batch.stride)] = 0

    def warp_sync(self, lanes: Array, masks: Array) -> None:
        seen = self._clocks()
        for mask in np.unique(masks):
            members = lanes[spread(masks, len(lanes)) == mask]
            _, starts, team = np.unique(members // WARP, return_index=True, return_inverse=True)
            known = np.maximum.reduceat(seen[members], starts)
            # Lanes of the mask that have exited count as arrived.
            named = int(mask) >> np.arange(WARP) & 1 == 1
            known[:, named] = np.minimum(known.max(axis=1, keepdims=True) + 1, _LAST_CLOCK)
            seen[members] = known[team]
            if self._releases.any_fence:
                self._releases.share_acquired(members, starts, team)
        self._stamps = None

    def fence(self, lanes: Array, within_block: bool = False) -> None:
        self._fence(lanes, within_block, stands_alone=True)

    def signalled(self, site: Site, lanes: Array, within_block: bool = True) -> None:
        """Note an atomic or volatile access. A read acquires, and a write after a fence releases."""
        if site.releases:
            self._fence(lanes, within_block and not self._has_clusters, stands_alone=False)
        if site.verb != "reads" and self._releases.any_fence:
            self._releases.signal(*self._known_to(lanes), self._epochs << _CLOCK_BITS)
        if site.verb != "writes":
            self._releases.acquire(lanes)

    def unordered(self, earlier: Array, lanes: Array, is_read: bool, is_signal: Array | bool = False) -> Array:
        """The positions at which an earlier access may in fact come after the lane's present one.

        A signal follows its own fence. A read is done once its value is there, so a fence before it is forgiven.
        """
        differences = earlier ^ self.stamps(lanes)
        other_block = differences >= 1 << self._block_shift
        same_epoch = (differences < 1 << _EPOCH) & (differences & _THREAD_MASK != 0)
        positions = np.flatnonzero((other_block | same_epoch) & (earlier != 0))
        if not len(positions):
            return positions
        needs_fence = ~np.broadcast_to(is_signal, len(lanes))[positions]
        earlier, lanes, other_block = earlier[positions], lanes[positions], other_block[positions]
        epochs, clocks = earlier >> _EPOCH & self._last_epoch, earlier >> _CLOCK & _LAST_CLOCK
        # Counters that have run out cannot tell, and a missed race is better than a false alarm.
        ordered = epochs == self._last_epoch
        needs_fence &= ~ordered & (clocks < _LAST_CLOCK)
        if self._seen is not None:
            seen = self._seen[lanes, earlier >> _LANE & 31]
            same_warp = differences[positions] >> _WARP == 0
            ordered |= same_warp & ((seen > clocks) | (seen == _LAST_CLOCK))
        threads, moments, releases = self._thread(earlier), epochs << _CLOCK_BITS | clocks, self._releases
        authors = lanes - lanes % self._batch.stride + threads
        ordered |= releases.within_block(authors, moments, lanes, needs_fence, is_read)
        blocks = earlier >> self._block_shift
        needs_fence &= self._has_clusters or not is_read  # a cluster's signals all have one
        handed_over = releases.between_blocks(blocks, threads, moments, lanes, needs_fence)
        return np.compress(~np.where(other_block, handed_over, ordered), positions)

    def lacks_only_a_fence(self, earlier: int, lane: int) -> bool:
        """Whether an unordered access would be in order, had it come before its author's fence and signal."""
        return not len(self.unordered(np.array([earlier]), np.array([lane]), is_read=False, is_signal=True))

    def in_other_block(self, earlier: Array, lanes: Array) -> Array:
        apart: Array = earlier ^ self._identity[lanes] >= 1 << self._block_shift
        return apart

    def in_other_warp(self, earlier: Array, lanes: Array) -> Array:
        apart: Array = (earlier ^ self._identity[lanes]) & self.flip >= 1 << _WARP
        return apart

    def author(self, stamp: int) -> tuple[int, int]:
        """A stamp's block and thread, each flattened."""
        return int(self._blocks[stamp >> self._block_shift]), int(self._thread(np.array(stamp)))

    def barriers_passed(self, stamp: int) -> int:
        return stamp >> _EPOCH & self._last_epoch

    def _clocks(self) -> Array:
        if self._seen is None:
            self._seen = np.zeros((self._batch.width, WARP), np.uint16)
        return self._seen

    def _fence(self, lanes: Array, within_block: bool, stands_alone: bool) -> None:
        seen, own = self._clocks(), lanes % WARP
        seen[lanes, own] = np.minimum(seen[lanes, own] + 1, _LAST_CLOCK)
        self._stamps = None
        self._releases.fence(*self._known_to(lanes), self._epochs << _CLOCK_BITS, within_block, stands_alone)

    def _known_to(self, lanes: Array) -> tuple[Array, Array]:
        """The lanes' warps, and for each lane of those, the moment up to which one of these has seen its accesses."""
        starts = np.flatnonzero(np.diff(lanes // WARP, prepend=-1))
        clocks = np.maximum.reduceat(self._clocks()[lanes], starts)
        return lanes[starts] // WARP, self._epochs[lanes[starts] // self._batch.stride, None] << _CLOCK_BITS | clocks

    @staticmethod
    def _thread(stamps: Array) -> Array:
        threads: Array = (stamps >> _WARP & 31) * WARP + (stamps >> _LANE & 31)
        return threads
