"""Which of two accesses by different threads is known to come first.

An access is stamped with one integer. From the top: its block, how many barriers that block had passed, its warp, the
lane's count of __syncwarp since the barrier, its lane, and its site.
"""

import numpy as np

from workbench.backends.emulator.execution.batch import Batch
from workbench.backends.emulator.execution.group import Frame
from workbench.backends.emulator.execution.observer import Observer
from workbench.backends.emulator.memory.site import Site
from workbench.backends.emulator.ptx.syntax import Instruction
from workbench.backends.emulator.ptx.values import spread
from workbench.core.card import WARP
from workbench.core.job import Array

_LANE, _CLOCK, _WARP, _EPOCH, _TOP = 10, 15, 26, 31, 63
SITE_MASK = (1 << _LANE) - 1
_LAST_CLOCK = (1 << _WARP - _CLOCK) - 1
_THREAD_MASK = 31 << _WARP | 31 << _LANE
_NEVER = np.iinfo(np.int64).max


class HappensBefore(Observer):
    def __init__(self, most_blocks: int) -> None:
        self._block_shift = _TOP - most_blocks.bit_length()
        self._last_epoch = (1 << self._block_shift - _EPOCH) - 1
        self.flip = (1 << _TOP) - (1 << self._block_shift) | _THREAD_MASK
        """Turns a stamp into one by which the lowest block and thread sort highest, and back."""
        self._blocks = np.zeros(0, np.int64)
        self._block_released = np.zeros(0, np.int64)
        self._time = 0
        self.full_barriers = 0
        """Each one orders all that came before it within the batch's shared memory."""

    def start_batch(self, batch: Batch) -> None:
        self._batch, self._first = batch, len(self._blocks)
        self._blocks = np.append(self._blocks, batch.blocks)
        self._block_released = np.append(self._block_released, np.full(len(batch.blocks), _NEVER))
        block, thread = np.divmod(np.arange(batch.width), batch.stride)
        self._identity = self._first + block << self._block_shift | thread // WARP << _WARP | thread % WARP << _LANE
        self._epochs = np.zeros(len(batch.blocks), np.int64)
        self._seen: Array | None = None
        """[lane, another lane of its warp]: the other's accesses with a lower clock come first."""
        self._stamps: tuple[Array, Array] | None = None
        self._fenced = np.zeros(batch.width, bool)
        self._fenced_for_other_blocks = np.zeros(batch.width, bool)
        self._released = np.full(batch.width, _NEVER)
        self._acquired = np.zeros(batch.width, np.int64)
        self._any_fence = False

    def stamps(self, lanes: Array) -> Array:
        """The lanes' present stamps, without a site."""
        if self._stamps is None or self._stamps[0] is not lanes:
            stamps = self._identity | (self._epochs << _EPOCH).repeat(self._batch.stride)
            stamps = stamps if len(lanes) == len(stamps) else stamps[lanes]
            if self._seen is not None:
                stamps |= self._seen[lanes, lanes % WARP].astype(np.int64) << _CLOCK
            self._stamps = lanes, stamps
        return self._stamps[1]

    def barrier(self, lanes: Array, frame: Frame, instruction: Instruction, for_whole_block: bool) -> None:
        everyone = len(lanes) == self._batch.living
        passed = np.ones(len(self._epochs), bool) if everyone else self._batch.count_by_block(lanes) > 0
        self._epochs = np.minimum(self._epochs + passed, self._last_epoch)
        self.full_barriers += everyone
        self._stamps = None
        if everyone:
            self._seen = None
        elif self._seen is not None:
            self._seen[passed.repeat(self._batch.stride)] = 0

    def warp_sync(self, lanes: Array, masks: Array) -> None:
        if self._seen is None:
            self._seen = np.zeros((self._batch.width, WARP), np.uint16)
        for mask in np.unique(masks):
            members = lanes[spread(masks, len(lanes)) == mask]
            _, starts, team = np.unique(members // WARP, return_index=True, return_inverse=True)
            known = np.maximum.reduceat(self._seen[members], starts)
            # Lanes of the mask that have exited count as arrived.
            named = int(mask) >> np.arange(WARP) & 1 == 1
            known[:, named] = np.minimum(known.max(axis=1, keepdims=True) + 1, _LAST_CLOCK)
            self._seen[members] = known[team]
            if self._any_fence:
                self._acquired[members] = np.maximum.reduceat(self._acquired[members], starts)[team]
        self._stamps = None

    def fence(self, lanes: Array, within_block: bool = False) -> None:
        self._fenced[lanes] = self._any_fence = True
        self._fenced_for_other_blocks[lanes] |= not within_block

    def signalled(self, site: Site, lanes: Array) -> None:
        """Note an atomic or volatile access. A read acquires, and a write after a fence releases."""
        self._time += 1
        if site.releases:
            self.fence(lanes)
        if site.verb != "writes":
            self._acquired[lanes] = self._time
        if site.verb != "reads" and self._any_fence:
            releasing = lanes[self._fenced[lanes]]
            np.minimum.at(self._released, releasing, self._time)
            if self._seen is not None:
                # One lane may signal for those that it has met at a __syncwarp.
                positions, met = np.nonzero(self._seen[releasing])
                np.minimum.at(self._released, releasing[positions] // WARP * WARP + met, self._time)
            blocks = releasing[self._fenced_for_other_blocks[releasing]] // self._batch.stride
            np.minimum.at(self._block_released, self._first + blocks, self._time)

    def unordered(self, earlier: Array, lanes: Array) -> Array:
        """The positions at which an earlier access may in fact come after the lane's present one."""
        differences = earlier ^ self.stamps(lanes)
        other_block = differences >= 1 << self._block_shift
        same_epoch = (differences < 1 << _EPOCH) & (differences & _THREAD_MASK != 0)
        positions = np.flatnonzero((other_block | same_epoch) & (earlier != 0))
        if not len(positions):
            return positions
        earlier, lanes, other_block = earlier[positions], lanes[positions], other_block[positions]
        # Counters that have run out cannot tell, and a missed race is better than a false alarm.
        ordered = earlier >> _EPOCH & self._last_epoch == self._last_epoch
        if self._seen is not None:
            seen = self._seen[lanes, earlier >> _LANE & 31]
            same_warp = differences[positions] >> _WARP == 0
            ordered |= same_warp & ((seen > earlier >> _CLOCK & _LAST_CLOCK) | (seen == _LAST_CLOCK))
        stride = self._batch.stride
        ordered |= self._released[lanes - lanes % stride + self._thread(earlier)] <= self._acquired[lanes]
        block_acquired = self._acquired.reshape(-1, stride).max(axis=1)[lanes // stride]
        handed_over = self._block_released[earlier >> self._block_shift] <= block_acquired
        return np.compress(~np.where(other_block, handed_over, ordered), positions)

    def in_other_warp(self, earlier: Array, lanes: Array) -> Array:
        apart: Array = (earlier ^ self._identity[lanes]) & self.flip >= 1 << _WARP
        return apart

    def author(self, stamp: int) -> tuple[int, int]:
        """A stamp's block and thread, each flattened."""
        return int(self._blocks[stamp >> self._block_shift]), int(self._thread(np.array(stamp)))

    def barriers_passed(self, stamp: int) -> int:
        return stamp >> _EPOCH & self._last_epoch

    @staticmethod
    def _thread(stamps: Array) -> Array:
        threads: Array = (stamps >> _WARP & 31) * WARP + (stamps >> _LANE & 31)
        return threads
