"""What L1 and L2 would hold of the addresses that a sample touched, and so the traffic that the whole grid sends on."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workbench.backends.emulator.memory.regions import Region
from workbench.backends.emulator.metering.choosing import Sample
from workbench.backends.emulator.metering.meter import BLOCK_SHIFT, Meter, Touch
from workbench.backends.emulator.metering.requests import distinct
from workbench.core.card import SECTOR_BYTES
from workbench.core.job import Array, Dim3
from workbench.core.profile import Profile
from workbench.core.tally import Tally
from workbench.core.workload import Work

_LINE_BYTES, _ADDRESS = 128, (1 << BLOCK_SHIFT) - 1
# What L2 can keep for reuse, since each half holds copies of the other's lines.
_KEEPS = 0.6


@dataclass
class _Use:
    """Of one buffer. The arrays have an entry for each sector of each block of each touch that was logged."""

    region: Region
    touches: list[Touch]
    keys: Array
    touch: Array
    """The entry's place in `touches`."""
    weights: Array
    ages: Array
    """In lines that its block has touched since it last touched this sector."""
    unlogged: float
    """The factor by which the log falls short."""
    block_bytes: float = 0
    footprint: float = 0
    granule: float = 1
    """DRAM moves two sectors at a time. This is what that multiplies the bytes by."""
    sharing: tuple[float, ...] = (0, 0, 0)


class Caches:
    def __init__(
        self, meter: Meter, sample: Sample, grid: Dim3, profile: Profile, resident: int, l1_bytes: float, warm: set[str]
    ) -> None:
        """Adds to the meter's work, and gives each touch its latency. `warm` are the buffers that L2 holds already."""
        self._meter, self._sample, self._grid, self._profile, self._warm = meter, sample, grid, profile, warm
        self._blocks, self._resident, self._l1_bytes = math.prod(grid), resident, l1_bytes
        self._clock = self._times()
        by_region = defaultdict[Region, list[int]](list)
        for at, each in enumerate(meter.touches):
            by_region[each.region].append(at)
        self.uses = [use for each in by_region.items() if (use := self._use_of(*each))]
        self._window = self._widest_window()
        ages, distances = self._stack_distances()
        for use in self.uses:
            crowding = np.interp(use.ages, ages, distances) * _LINE_BYTES * resident / l1_bytes
            self._charge(use, np.where(np.isinf(use.ages), 1, np.clip(2 * crowding - 1.5, 0, 1)))
            self._find_the_hottest_line(use)

    def left_in_l2(self) -> set[str]:
        fits = sum(each.footprint for each in self.uses) <= _KEEPS * self._profile.rates.l2_bytes
        return {each.region.key for each in self.uses if fits} | (self._warm if fits else set())

    def charge_evictions(self) -> None:
        """Add the lines that were written before the job, and must go to DRAM to make room for its own."""
        rates, traffic = self._profile.rates, self._meter.work[Work.DRAM_BYTES]
        nbytes, whole = (
            rates.dirty_bytes * min(1, sum(each.footprint for each in self.uses) / rates.l2_bytes),
            traffic.total(),
        )
        traffic.add({line: nbytes * each / whole for line, each in traffic.items() if whole})

    def charge_local_memory(self, block_bytes: int) -> None:
        """Add the accesses to threads' own arrays that miss, where those of the running blocks outgrow a cache."""
        held, card = max(1, block_bytes * self._resident), self._profile.card
        past_l1 = max(0, 1 - self._l1_bytes / held)
        past_l2 = max(0, 1 - _KEEPS * self._profile.rates.l2_bytes / held / min(self._blocks, card.multiprocessors))
        for work, share in ((Work.READ_SECTORS, past_l1 / SECTOR_BYTES), (Work.DRAM_BYTES, past_l2)):
            self._meter.work[work].add({line: share * each for line, each in self._meter.local_bytes.items()})

    def _times(self) -> Array:
        """When each touch comes, by a clock that counts one block's lines, those of the rounds leapt over too."""
        steps = np.zeros(len(self._meter.touches) + 1)
        for at, each in enumerate(self._meter.touches):
            if each.sectors is not None and not each.skips_l1:
                steps[at] = len(distinct(each.sectors >> 2)) / len(distinct(each.sectors >> BLOCK_SHIFT))
        for start, end, times in self._meter.leaps:
            steps[max(0, end - 1)] += steps[start:end].sum() * times
        # A warp makes the accesses of a basic block one after another, with no others' between them.
        counts = np.array([len(each.touches) for each in self._meter.visits], int)
        return np.take(np.cumsum(steps) - steps, np.repeat(np.cumsum(counts) - counts, counts))

    def _use_of(self, region: Region, places: list[int]) -> _Use | None:
        touches = [self._meter.touches[at] for at in places]
        logged = [each.sectors for each in touches if each.sectors is not None]
        if not logged:
            return None
        keys, touch = np.concatenate(logged), np.repeat(np.arange(len(logged)), [len(each) for each in logged])
        weights = np.array([each.weight for each in touches])[touch] * self._sample.weights[keys >> BLOCK_SHIFT]
        sizes = [each.weight * each.requests * each.spread for each in touches]
        ages = _ages(keys, self._clock[places][touch])
        use = _Use(region, touches, keys, touch, weights, ages, sum(sizes) / sum(sizes[: len(logged)]))
        own = np.sort(keys[np.isinf(ages)])
        sectors = distinct(own & _ADDRESS)
        use.granule = 2 * len(distinct(own >> 1)) / len(own)
        total = weights[np.isinf(ages)].sum() * use.unlogged * SECTOR_BYTES * use.granule
        span = (sectors[-1] - sectors[0] + 1) * SECTOR_BYTES if use.unlogged == 1 else region.size
        use.block_bytes, use.footprint = total / self._blocks, min(total, max(span, 2 * SECTOR_BYTES))
        spread = own[np.isin(own >> BLOCK_SHIFT, self._sample.spread)]
        if len(spread) and (fresh := len(distinct(spread & _ADDRESS)) / len(spread)) < 0.6:
            use.footprint = min(use.footprint, use.block_bytes * len(self._sample.spread) * fresh)
        use.sharing = tuple(_shared(own, self._sample.neighbours.get(axis)) for axis in range(3))
        return use

    def _stack_distances(self) -> tuple[Array, Array]:
        """For some ages, the distinct lines that a block touches in that time: the mean of each touch's age, capped."""
        ages, weights = [np.array([np.inf])], [np.array([1e-9])]
        for use in self.uses:
            is_first = np.diff(use.keys >> 2, prepend=-1).astype(bool) | np.diff(use.touch, prepend=-1).astype(bool)
            places = np.flatnonzero(is_first)
            clock = self._clock[[at for at, each in enumerate(self._meter.touches) if each.region is use.region]]
            ages.append(_ages(use.keys[places] >> 2, clock[use.touch[places]]))
            weights.append(use.weights[places])
        steps = np.concatenate([[0], np.geomspace(1, 1e9, 91)])
        bins = np.bincount(np.searchsorted(steps, np.concatenate(ages)), np.concatenate(weights), len(steps) + 1)
        older = 1 - np.cumsum(bins)[: len(steps) - 1] / bins.sum()
        return steps, np.concatenate([[0], np.cumsum(older * np.diff(steps))])

    def _bytes_of(self, use: _Use, blocks: float) -> float:
        """What so many blocks in a row touch of a buffer."""
        nbytes, left = use.block_bytes, blocks
        for size, shared in zip(self._grid, use.sharing, strict=True):
            nbytes, left = nbytes * (1 + (min(size, left) - 1) * (1 - shared)), max(1, left / size)
        return min(max(nbytes, use.footprint * blocks / self._blocks), use.footprint)

    def _widest_window(self) -> float:
        """The most blocks in a row that share through L2: those whose data fits, and always those that run at once."""
        at_once = min(self._blocks, self._resident * self._profile.card.multiprocessors)
        room = _KEEPS * self._profile.rates.l2_bytes
        sizes = np.geomspace(self._blocks, at_once, 24)
        return next((n for n in sizes if sum(self._bytes_of(each, n) for each in self.uses) <= room), at_once)

    def _charge(self, use: _Use, misses: Array) -> None:
        rates, count = self._profile.rates, len(use.touches)
        verbs = np.array([("reads", "writes", "updates").index(each.verb) for each in use.touches])[use.touch]
        skips = np.array([each.skips_l1 for each in use.touches])[use.touch]
        is_first, is_read = np.isinf(use.ages), verbs == 0
        # What a multiprocessor's earlier blocks fetched may still be there.
        sharers = self._profile.card.multiprocessors * use.footprint / max(1, use.block_bytes * self._blocks)
        kept = min(1, self._l1_bytes / 2 / use.footprint) * (1 - min(1, sharers))
        misses = np.where(skips, 1, misses * (1 - kept))
        is_new_line = np.diff(use.keys >> 2, prepend=-1).astype(bool) | np.diff(use.touch, prepend=-1).astype(bool)
        lines = np.maximum.reduceat(misses, starts := np.flatnonzero(is_new_line)) * use.weights[starts]
        sectors = np.bincount(use.touch, misses * use.weights, count)
        requests = np.bincount(use.touch[starts], lines, count)
        asked = np.bincount(use.touch, use.weights, count)
        fetched = self._dram_bytes(use, float(use.weights[is_first & (verbs != 1)].sum() / use.weights[is_first].sum()))
        refetched = float((misses * use.weights)[is_read & ~is_first].sum()) * SECTOR_BYTES * self._overflow
        fetched += refetched * use.granule * use.unlogged
        from_l2 = max(1e-9, float((misses * use.weights)[verbs != 1].sum()) * use.unlogged * SECTOR_BYTES * use.granule)
        # Blocks that want the same line at once all wait for the one fetch.
        waves = math.ceil(self._blocks / (self._resident * self._profile.card.multiprocessors))
        once = (
            min(1, use.block_bytes * self._blocks / from_l2) / waves
            if use.footprint < 64 * use.block_bytes * waves
            else 0
        )
        cold = min(1, max(fetched / from_l2, once * bool(fetched)))
        shares: dict[object, float] = {}
        for at, each in enumerate(use.touches):
            share = shares[each.op] = sectors[at] / asked[at] if asked[at] else shares.get(each.op, 1)
            is_far = 1 - (1 - min(1, share)) ** each.spread
            is_cold = 1 - (1 - cold) ** max(1, each.spread / 4)
            far = rates.l2_latency + is_cold * (rates.dram_latency - rates.l2_latency)
            each.latency = rates.l1_latency + is_far * (far - rates.l1_latency)
            if each.verb == "reads":
                self._meter.work[Work.READ_SECTORS][each.op.line] += sectors[at] * use.unlogged
                self._meter.work[Work.READ_REQUESTS][each.op.line] += requests[at] * use.unlogged
        self._charge_dram(use, fetched, sectors)

    @property
    def _overflow(self) -> float:
        """The share of what the running blocks have touched that L2 has lost again."""
        running = sum(self._bytes_of(each, self._window) for each in self.uses)
        return max(0, 1 - _KEEPS * self._profile.rates.l2_bytes / max(1, running))

    def _dram_bytes(self, use: _Use, share: float) -> float:
        again = self._bytes_of(use, self._window) * self._blocks / self._window - use.footprint
        lost = max(0, 1 - _KEEPS * self._profile.rates.l2_bytes / 2 / sum(each.footprint for each in self.uses))
        is_at_random = not any(use.sharing) and use.block_bytes * self._blocks > 2 * use.footprint
        if is_at_random:  # then a line is kept by chance, however the blocks are ordered
            room = _KEEPS * self._profile.rates.l2_bytes
            again, lost = use.block_bytes * self._blocks - use.footprint, max(0, 1 - room / use.footprint)
        return share * (use.footprint * (use.region.key not in self._warm) + max(0, again) * lost)

    def _charge_dram(self, use: _Use, fetched: float, sectors: Array) -> None:
        stores = [each for each in use.touches if each.verb != "reads"]
        written = min(
            self._dram_bytes(use, 1), sum(e.weight * e.requests * e.spread for e in stores) * SECTOR_BYTES * use.granule
        )
        if sum(each.weight * each.nbytes for each in stores) * use.granule < written / 2 and not fetched:
            fetched = written  # to fill in the rest of each sector
        # Writes stay in L2 until others push them out.
        written *= max(0, 1 - _KEEPS * self._profile.rates.l2_bytes / sum(each.footprint for each in self.uses))
        lines = Tally[int | None]()
        loads = [(each, amount) for each, amount in zip(use.touches, sectors, strict=True) if each.verb != "writes"]
        for nbytes, payers in (
            (fetched, loads or [(e, 1) for e in stores]),
            (written, [(e, e.weight) for e in stores]),
        ):
            whole = sum(amount for _, amount in payers)
            for each, amount in payers if whole else ():
                lines[each.op.line] += nbytes * amount / whole
        wanted = sum(each.weight * each.nbytes for each in use.touches)
        unused = max(0, 1 - wanted / max(1, lines.total()))
        is_at_random = _is_disordered(use.touches)
        for work, share in (
            (Work.DRAM_BYTES, 1),
            (Work.UNUSED_DRAM_BYTES, unused),
            (Work.SCATTERED_DRAM_BYTES, is_at_random),
        ):
            self._meter.work[work].add({line: share * each for line, each in lines.items()})

    def _find_the_hottest_line(self, use: _Use) -> None:
        """L2 takes the atomics on one line in turn. A line that the sample's blocks share is shared by all."""
        updates = [
            (at, each.passes)
            for at, each in enumerate(use.touches)
            if each.passes is not None and each.sectors is not None
        ]
        if not updates:
            return
        chosen = np.isin(use.touch, [at for at, _ in updates])
        keys, counts = use.keys[chosen], np.concatenate([each for _, each in updates]) * use.weights[chosen]
        lines, line = np.unique((keys & _ADDRESS) >> 2, return_inverse=True)
        visitors = np.bincount(distinct(line << 12 | keys >> BLOCK_SHIFT) >> 12, minlength=len(lines))
        totals, alone = np.bincount(line, counts), np.bincount(line, counts / self._sample.weights[keys >> BLOCK_SHIFT])
        is_common = visitors >= max(2, len(self._sample.spread) / 2)
        evenly = counts.sum() / max(1, use.footprint / _LINE_BYTES)
        hottest = max(evenly, float(np.where(is_common, totals, alone).max())) * use.unlogged
        known = self._meter.work[Work.HOTTEST_LINE]
        if hottest > known.total():
            known.clear()
            known[max((use.touches[at] for at, _ in updates), key=lambda each: each.weight * each.nbytes).op.line] = (
                hottest
            )


def _ages(keys: Array, times: Array) -> Array:
    """For each key, the time since the same came before, or infinity."""
    order = np.argsort(keys, kind="stable")
    ages = np.empty(len(keys))
    ages[order] = np.where(np.diff(keys[order], prepend=-1), np.inf, np.diff(times[order], prepend=0))
    return ages


def _shared(keys: Array, pair: tuple[int, int] | None) -> float:
    """The share of one block's pairs of sectors that its neighbour touches too."""
    if pair is None:
        return 0
    first, second = (distinct((keys[keys >> BLOCK_SHIFT == each] & _ADDRESS) >> 1) for each in pair)
    share = float(np.isin(second, first).mean()) if len(second) else 0
    return share if share > 0.05 else 0


def _is_disordered(touches: Sequence[Touch]) -> bool:
    """Whether a block's sectors lie far apart, so that each opens a row of DRAM for itself."""
    busiest = max((each for each in touches if each.sectors is not None), key=lambda each: each.weight * each.spread)
    assert busiest.sectors is not None
    return busiest.spread > 8 and float(np.median(np.abs(np.diff(busiest.sectors)))) > 32
