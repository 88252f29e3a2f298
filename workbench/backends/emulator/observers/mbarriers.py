"""Finds a warp that uses an mbarrier without waiting for another to set it up.

The emulator runs the first threads first, so where thread 0 sets it up, the result alone would never show it.
"""

from workbench.backends.emulator.execution.batch import Batch
from workbench.backends.emulator.execution.observer import Observer
from workbench.backends.emulator.memory.access import Access
from workbench.backends.emulator.memory.regions import Region
from workbench.backends.emulator.observers.happens_before import HappensBefore
from workbench.backends.emulator.observers.shadow_memory import ShadowMemory


class Mbarriers(Observer):
    def __init__(self, order: HappensBefore) -> None:
        self._order = order

    def start_batch(self, batch: Batch) -> None:
        self._batch, self._full_barriers = batch, self._order.full_barriers
        self._histories: dict[Region, ShadowMemory] = {}
        """Of each mbarrier.init since the last full barrier."""

    def mbarrier_set_up(self, access: Access) -> None:
        history = self._since_last_barrier().setdefault(access.region, ShadowMemory(access.region, self._order.flip))
        history.add(access, self._order.stamps(access.pointers.lanes), 1)

    def mbarrier_used(self, access: Access) -> None:
        history = self._since_last_barrier().get(access.region)
        if history is None or (set_ups := next(history.earlier(access), None)) is None:
            return
        batch, order, lanes = self._batch, self._order, access.pointers.lanes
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

    def _since_last_barrier(self) -> dict[Region, ShadowMemory]:
        if self._full_barriers != self._order.full_barriers:
            self._full_barriers, self._histories = self._order.full_barriers, {}
        return self._histories
