"""A first, cheap pass: who writes one element, and which blocks take values from which."""

from collections import defaultdict, deque
from collections.abc import Iterable

import numpy as np

from workbench.backends.emulator.debugging.shadows import UNTOUCHED, Shadow
from workbench.backends.emulator.execution.batch import Batch
from workbench.backends.emulator.execution.observer import Observer
from workbench.backends.emulator.memory.access import Access
from workbench.backends.emulator.memory.regions import Region
from workbench.backends.emulator.memory.site import Site
from workbench.backends.emulator.ptx.values import as_bits, spread
from workbench.core.job import Array, Buffer
from workbench.core.provenance import WRITE

THREAD_BITS = 10
"""A thread's number in the job is its block's number in the job, and then these bits."""
# Of an element that is written more often, the first and the last so many instructions are kept.
_KEPT_AT_EACH_END = 5000


class Writers(Observer):
    def __init__(self, region: Region, buffer: Buffer, index: int) -> None:
        self.region, self._buffer, self._index = region, buffer, index
        self._start, self._size = index * buffer.dtype.itemsize, buffer.dtype.itemsize
        self.launch = self.first_block = self.count = 0
        """Set before each launch: its position, and the number in the job of its first block."""
        self.sites: dict[tuple[int, Site], int] = {}
        self._last_writers: dict[Region, Shadow] = {}
        self._last_sites = Shadow(region, np.int32)
        self._sources = defaultdict[int, set[int]](set)
        self._first, self._last = list[tuple[Array, Array]](), deque[tuple[Array, Array]](maxlen=_KEPT_AT_EACH_END)
        self.threads: set[int] = set()

    def start_batch(self, batch: Batch) -> None:
        blocks = (batch.blocks + self.first_block << THREAD_BITS)[:, None]
        self._threads = (blocks + np.arange(batch.stride)).reshape(-1)

    def accessed(self, access: Access, values: list[Array] | None = None) -> None:
        region, verb = access.region, access.site.verb
        if region.space != "global" or (verb == "reads" and region not in self._last_writers):
            return
        shadow = self._last_writers.get(region) or self._last_writers.setdefault(region, Shadow(region, np.int64))
        cells, threads = shadow.cells(access), self._threads[access.pointers.lanes]
        if verb != "writes":
            self._link(threads, shadow.numbers[cells])
        if verb == "updates":
            order = np.argsort(cells[0], kind="stable")
            follows = np.flatnonzero(np.diff(cells[0][order]) == 0)
            self._link(threads[order[follows + 1]], threads[order[follows]][None])
        if verb != "reads":
            shadow.numbers[cells] = threads
        if verb != "reads" and region is self.region:
            cells = self._last_sites.cells(access)
            self._last_sites.numbers[cells] = self.sites.setdefault((self.launch, access.site), len(self.sites))
            if values and len(hits := self._hits(access)):
                columns = [spread(as_bits(each), len(threads))[hits] for each in values]
                self._keep(access, hits, np.stack(columns, axis=1).view(np.uint8))

    def updated(self, access: Access, found: Array) -> None:
        if access.region is self.region and len(hits := self._hits(access)):
            # What a lane left is what the next at its address found.
            offsets, left = self._offsets(access)[hits], np.empty(len(hits), found.dtype)
            for offset in np.unique(offsets):
                queue, now = offsets == offset, self.region.views[found.itemsize][offset // found.itemsize]
                left[queue] = np.append(found[hits[queue]][1:], now)
            self._keep(access, hits, left[:, None].view(np.uint8))

    def writes(self) -> tuple[Array, Array]:
        """The writes, whose blocks are numbered in the job, and the element after each."""
        kept = [*self._first, *self._last] or [(np.zeros(0, WRITE), np.zeros((0, self._size), np.uint8))]
        writes, raw = map(np.concatenate, zip(*kept, strict=True))
        return writes, raw.view(self._buffer.dtype).reshape(-1)

    def nearest(self) -> tuple[int, Array, Array] | None:
        """The nearest element that was written, with its last write and its value."""
        if not (shadow := self._last_writers.get(self.region)):
            return None
        shape, granule = self._buffer.shape or (1,), shadow.granule
        cells = np.flatnonzero(shadow.numbers[: -(-self._buffer.data_bytes // granule)] != UNTOUCHED)
        if not len(cells):
            return None
        places = zip(
            *(np.unravel_index(each, shape) for each in (cells * granule // self._size, self._index)), strict=True
        )
        cell = int(cells[np.argmin(sum(np.abs(others - own) for others, own in places))])
        index, (block, thread) = cell * granule // self._size, divmod(int(shadow.numbers[cell]), 1 << THREAD_BITS)
        write = np.array([(self._last_sites.within(cell * granule, cell * granule + 1)[0], block, thread)], WRITE)
        return index, write, self._buffer.from_bytes(self.region.data).reshape(-1)[index : index + 1].copy()

    def blocks_needed(self) -> tuple[Array, bool]:
        """The writers' blocks and all that they took values from, and whether any thread took another's."""
        found, pending = set[int](), list({thread >> THREAD_BITS for thread in self.threads})
        while pending:
            if (block := pending.pop()) not in found:
                found.add(block)
                pending += self._sources.get(block, ())
        return np.array(sorted(found), np.int64), any(block in self._sources for block in found)

    def _link(self, readers: Array, writers: Iterable[Array]) -> None:
        for each in writers:
            if (foreign := (each != UNTOUCHED) & (each != readers)).any():
                pairs = readers[foreign] >> THREAD_BITS << 32 | each[foreign] >> THREAD_BITS
                for pair in np.unique(pairs[np.append(True, pairs[1:] != pairs[:-1])]).tolist():
                    self._sources[pair >> 32].add(pair & 0xFFFFFFFF)

    @staticmethod
    def _offsets(access: Access) -> Array:
        return spread(access.pointers.relative, len(access.pointers.lanes)) + access.start

    def _hits(self, access: Access) -> Array:
        offsets = self._offsets(access)
        return np.flatnonzero((offsets < self._start + self._size) & (offsets + access.site.width > self._start))

    def _keep(self, access: Access, hits: Array, stored: Array) -> None:
        """`stored` holds each hit's bytes, which may cover more than the element, or less."""
        within = self._start + np.arange(self._size) - self._offsets(access)[hits, None]
        covered = (within >= 0) & (within < access.site.width)
        after = np.take_along_axis(stored, within * covered, axis=1)
        threads, writes = self._threads[access.pointers.lanes[hits]], np.empty(len(hits), WRITE)
        writes["at"] = self.sites[self.launch, access.site]
        writes["block"], writes["thread"] = np.divmod(threads, 1 << THREAD_BITS)
        kept = writes, np.where(covered, after, self.region.data[self._start : self._start + self._size])
        (self._first if len(self._first) < _KEPT_AT_EACH_END else self._last).append(kept)
        self.count += len(hits)
        self.threads.update(threads.tolist())
