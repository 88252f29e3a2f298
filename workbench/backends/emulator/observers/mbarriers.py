"""Finds a warp that uses an mbarrier without waiting for another to set it up.

The emulator runs the first threads first, so where thread 0 sets it up, the result alone would never show it.
"""

import numpy as np

from workbench.backends.emulator.execution.batch import Batch
from workbench.backends.emulator.execution.observer import Observer
from workbench.backends.emulator.memory.access import Access
from workbench.backends.emulator.memory.regions import Region
from workbench.backends.emulator.observers.happens_before import HappensBefore
from workbench.core.job import Array


class Mbarriers(Observer):
    def __init__(self, order: HappensBefore) -> None:
        self._order = order

    def start_batch(self, batch: Batch) -> None:
        self._batch, self._full_barriers = batch, self._order.full_barriers
        self._stamps: dict[Region, Array] = {}
        """For each 8-byte word, the stamp of its mbarrier.init, if that came after the last full barrier."""

    def mbarrier_set_up(self, access: Access, words: Array) -> None:
        stamps, region = self._since_last_barrier(), access.region
        if region not in stamps:
            stamps[region] = np.zeros(len(region.data) // 8, np.int64)
        stamps[region][words] = self._order.stamps(access.pointers.lanes) | 1  # zero stands for none

    def mbarrier_used(self, access: Access, words: Array) -> None:
        if (stamps := self._since_last_barrier().get(access.region)) is None:
            return
        batch, order, set_ups, lanes = self._batch, self._order, stamps[words], access.pointers.lanes
        early = order.unordered(set_ups, lanes, is_read=False, is_signal=True)
        # Within one warp, or between the blocks of a cluster, there are ways to hand one over that the order lacks.
        pairs = set_ups[early], lanes[early]
        if len(early := early[order.in_other_warp(*pairs) & ~order.in_other_block(*pairs)]):
            author = batch.machine.who(*batch.machine.locate(*order.author(int(set_ups[early[0]]))))
            place = batch.machine.naming.element(access.region, access.offset_of(early[0]))
            message = (
                f"{batch.who(lanes[early[0]]).capitalize()} uses {place}, which {author} may not have set up yet. "
                "Put a __syncthreads() between a barrier's init and its first use."
            )
            batch.report("race", message, access.site.line, lanes[early], buffer=access.region.name)

    def _since_last_barrier(self) -> dict[Region, Array]:
        if self._full_barriers != self._order.full_barriers:
            self._full_barriers, self._stamps = self._order.full_barriers, {}
        return self._stamps
