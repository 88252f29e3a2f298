"""Threads that wait at barriers for the rest of their block."""

from typing import TYPE_CHECKING, NoReturn

import numpy as np

from workbench.emulator.group import Frame, Group
from workbench.model.finding import Rejected
from workbench.model.job import Array

if TYPE_CHECKING:
    from workbench.emulator.flow import Block
    from workbench.emulator.scheduler import Scheduler


class Rendezvous:
    def __init__(self, scheduler: "Scheduler") -> None:
        self._scheduler, self._batch = scheduler, scheduler.batch
        self.waiting: dict[tuple[Frame, Block], Array] = {}

    def wait(self, group: Group, block: "Block") -> None:
        group.save(block.live_out)
        key = group.frame, block
        self.waiting[key] = np.union1d(self.waiting.get(key, group.lanes), group.lanes)

    def release(self) -> bool:
        batch, released = self._batch, False
        living = batch.count_by_block(batch.living_lanes())
        for (frame, block), lanes in list(self.waiting.items()):
            go = (batch.count_by_block(lanes) == living)[lanes // batch.stride]
            if go.any():
                released = True
                self._scheduler.enqueue(frame, block.successors[0], lanes[go])
                self.waiting[frame, block] = lanes[~go]
                if go.all():
                    del self.waiting[frame, block]
        return released

    def explain_deadlock(self) -> NoReturn:
        (_, block), lanes = next(iter(self.waiting.items()))
        raise Rejected(
            self._batch.finding("barrier", "Threads of one block wait at different barriers.", block.line, lanes[0])
        )
