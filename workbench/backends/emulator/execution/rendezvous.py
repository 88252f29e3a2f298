"""Threads that wait for others: for their block at a barrier, or for lanes of their warp at a collective."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from workbench.backends.emulator.execution.decoding import Control, Reader
from workbench.backends.emulator.execution.group import Frame, Group
from workbench.backends.emulator.ptx.values import spread
from workbench.core.job import Array

if TYPE_CHECKING:
    from workbench.backends.emulator.execution.batch import Batch
    from workbench.backends.emulator.execution.flow import Block
    from workbench.backends.emulator.execution.scheduler import Scheduler


class SyncPoint(Control):
    """A barrier or a warp collective: an instruction that runs once all its threads have arrived."""

    kind: str
    within_warp: bool
    operands: Sequence[Reader]
    results: Sequence[str] = ()

    def run(self, group: Group, block: "Block", scheduler: "Scheduler") -> "Block | None":
        batch, lanes = group.batch, group.lanes
        operands = [read(group) for read in self.operands]
        if self.can_start(batch, lanes, operands):
            group.update(zip(self.results, self.execute(batch, group.frame, lanes, operands), strict=False))
            return block.successors[0]
        scheduler.rendezvous.wait(group, block, self, operands)
        return None

    @abstractmethod
    def can_start(self, batch: "Batch", lanes: Array, operands: list[Array]) -> bool:
        """Whether these lanes need nobody else."""

    @abstractmethod
    def complete(self, batch: "Batch", lanes: Array, operands: list[Array]) -> Array:
        """For each of the waiting lanes, whether everyone that it waits for is among them or has exited."""

    @abstractmethod
    def execute(self, batch: "Batch", frame: Frame, lanes: Array, operands: list[Array]) -> Sequence[Array]:
        """Runs the instruction for these lanes, which are in order, and gives its results."""

    @abstractmethod
    def report_deadlock(self, batch: "Batch", waiters: "Waiters") -> None: ...

    def check_origins(self, batch: "Batch", queue: list["Waiters"]) -> None:
        """Check lanes that are about to be released together from different places in the code."""


@dataclass(eq=False)
class Waiters:
    """Lanes that have reached one instruction, with the operands that they bring."""

    point: SyncPoint
    frame: Frame
    block: "Block"
    lanes: Array
    operands: list[Array]

    def only(self, chosen: Array) -> "Waiters":
        return Waiters(self.point, self.frame, self.block, self.lanes[chosen], [each[chosen] for each in self.operands])


class Rendezvous:
    def __init__(self, scheduler: "Scheduler") -> None:
        self._scheduler, self._batch = scheduler, scheduler.batch
        self.waiting: dict[str, list[Waiters]] = {}
        """By kind. Instructions of one kind complete each other, wherever they are in the code."""

    def wait(self, group: Group, block: "Block", point: SyncPoint, operands: list[Array]) -> None:
        group.save(block.live_out)
        spread_operands = [spread(each, len(group.lanes)) for each in operands]
        self.waiting.setdefault(point.kind, []).append(Waiters(point, group.frame, block, group.lanes, spread_operands))

    def blocks_at_barriers(self) -> Array:
        """For each block, whether some of its threads are waiting at a barrier."""
        found = np.zeros(len(self._batch.blocks), bool)
        for queue in self.waiting.values():
            for waiters in queue if not queue[0].point.within_warp else ():
                found[waiters.lanes // self._batch.stride] = True
        return found

    def release(self) -> bool:
        """Lets go the lanes whose partners have all arrived, and says whether there was anyone."""
        released = False
        for kind, queue in list(self.waiting.items()):
            lanes, operands = _joined(queue)
            complete = queue[0].point.complete(self._batch, lanes, operands)
            if complete.any():
                released = True
                self._let_go(kind, np.split(complete, np.cumsum([len(each.lanes) for each in queue[:-1]])))
        return released

    def break_deadlock(self) -> None:
        """Run the warp collective that is furthest behind with the lanes that it has."""
        everyone = [waiters for queue in self.waiting.values() for waiters in queue]
        first = min(
            everyone, key=lambda waiters: (not waiters.point.within_warp, *waiters.frame.path, waiters.block.rank)
        )
        first.point.report_deadlock(self._batch, first)
        kind = first.point.kind
        self._let_go(kind, [np.full(len(waiters.lanes), waiters is first) for waiters in self.waiting[kind]])

    def _let_go(self, kind: str, choices: list[Array]) -> None:
        pairs = list(zip(self.waiting.pop(kind), choices, strict=True))
        leaving = [waiters.only(chosen) for waiters, chosen in pairs if chosen.any()]
        if staying := [waiters.only(~chosen) for waiters, chosen in pairs if not chosen.all()]:
            self.waiting[kind] = staying
        lanes, operands = _joined(leaving)
        point, order = leaving[0].point, np.argsort(lanes, kind="stable")
        point.check_origins(self._batch, leaving)
        results = point.execute(self._batch, leaving[0].frame, lanes[order], [each[order] for each in operands])
        places, start = np.argsort(order), 0
        for waiters in leaving:
            group, mine = Group(self._batch, waiters.frame, waiters.lanes), places[start : start + len(waiters.lanes)]
            for name, result in zip(waiters.point.results, results, strict=False):
                group.save_as(waiters.frame, name, spread(result, len(lanes))[mine])
            self._scheduler.enqueue(waiters.frame, waiters.block.successors[0], waiters.lanes)
            start += len(waiters.lanes)


def _joined(queue: list[Waiters]) -> tuple[Array, list[Array]]:
    columns = zip(*(waiters.operands for waiters in queue), strict=True)
    return np.concatenate([waiters.lanes for waiters in queue]), [np.concatenate(column) for column in columns]
