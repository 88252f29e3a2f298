"""Finds accesses to the shared memory of another block of a cluster that may not have started, or may have ended."""

import numpy as np

from workbench.backends.emulator.execution.batch import Batch
from workbench.backends.emulator.execution.observer import Observer
from workbench.backends.emulator.memory.access import Access
from workbench.backends.emulator.memory.site import RELEASE, Site
from workbench.core.job import Array


class RemoteMemory(Observer):
    def start_batch(self, batch: Batch) -> None:
        self._batch = batch
        self._visits: dict[tuple[int, int], tuple[int, int, Access]] = {}
        """By the visiting and the visited block, the last visit: its lane, that lane's arrivals by then, and itself."""

    def accessed(self, access: Access, values: list[Array] | None = None) -> None:
        batch, lanes, owners = self._batch, access.pointers.lanes, access.pointers.owners
        if owners is None or access.site.awaited_by or not (is_remote := owners != lanes // batch.stride).any():
            return
        lanes, owners = lanes[is_remote], owners[is_remote]
        if len(early := lanes[batch.cluster_waits[lanes] == 0]):
            message = (
                f"{batch.who(early[0]).capitalize()} {access.site.verb} {access.region.name} of another block, which "
                "may not have started yet. Synchronize the cluster first: __syncthreads() holds only one block."
            )
            batch.report("barrier", message, access.site.line, early, buffer=access.region.name)
        for at in np.unique(lanes // batch.stride * len(batch.blocks) + owners, return_index=True)[1]:
            lane = int(lanes[at])
            self._visits[lane // batch.stride, int(owners[at])] = lane, int(batch.cluster_arrivals[lane]), access

    def signalled(self, site: Site, lanes: Array) -> None:
        """An arrival at an mbarrier may be what the visited block waits for."""
        if site.releases and site is not RELEASE:
            blocks = set((lanes // self._batch.stride).tolist())
            self._visits = {pair: visit for pair, visit in self._visits.items() if pair[0] not in blocks}

    def finish_batch(self) -> None:
        batch = self._batch
        waits = batch.cluster_waits.reshape(len(batch.blocks), -1).max(axis=1)
        for (_, owner), (lane, arrivals, access) in self._visits.items():
            if arrivals and waits[owner] <= arrivals:
                message = (
                    f"{batch.who(lane).capitalize()} {access.site.verb} {access.region.name} of another block, which "
                    "may have ended by then, and its shared memory with it. Synchronize the cluster before any ends."
                )
                batch.report("barrier", message, access.site.line, np.array([lane]), buffer=access.region.name)
