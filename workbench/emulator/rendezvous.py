"""Threads that wait for others: for their block at a barrier, or for lanes of their warp at a collective."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from workbench.emulator.group import Frame, Group
from workbench.emulator.values import spread
from workbench.model.job import Array

if TYPE_CHECKING:
    from workbench.emulator.flow import Block
    from workbench.emulator.meeting import Meeting
    from workbench.emulator.scheduler import Scheduler


@dataclass(eq=False)
class Party:
    """Lanes that have reached one instruction, with the operands that they bring."""

    meeting: "Meeting"
    frame: Frame
    block: "Block"
    lanes: Array
    operands: list[Array]

    def only(self, chosen: Array) -> "Party":
        return Party(self.meeting, self.frame, self.block, self.lanes[chosen], [each[chosen] for each in self.operands])


class Rendezvous:
    def __init__(self, scheduler: "Scheduler") -> None:
        self._scheduler, self._batch = scheduler, scheduler.batch
        self.waiting: dict[str, list[Party]] = {}
        """By kind of meeting. Instructions of one kind complete each other, wherever they are in the code."""

    def wait(self, group: Group, block: "Block", meeting: "Meeting", operands: list[Array]) -> None:
        group.save(block.live_out)
        spread_operands = [spread(each, len(group.lanes)) for each in operands]
        self.waiting.setdefault(meeting.kind, []).append(
            Party(meeting, group.frame, block, group.lanes, spread_operands)
        )

    def blocks_at_barriers(self) -> Array:
        """For each block, whether some of its threads are waiting at a barrier."""
        found = np.zeros(len(self._batch.blocks), bool)
        for parties in self.waiting.values():
            for party in parties if not parties[0].meeting.within_warp else ():
                found[party.lanes // self._batch.stride] = True
        return found

    def release(self) -> bool:
        """Lets go everyone whose meeting is complete, and says whether there was anyone."""
        released = False
        for kind, parties in list(self.waiting.items()):
            lanes, operands = _joined(parties)
            complete = parties[0].meeting.complete(self._batch, lanes, operands)
            if complete.any():
                released = True
                self._let_go(kind, np.split(complete, np.cumsum([len(each.lanes) for each in parties[:-1]])))
        return released

    def break_deadlock(self) -> None:
        """Nobody can go on. The warp collective that is furthest behind runs with the lanes that it has."""
        everyone = [party for parties in self.waiting.values() for party in parties]
        first = min(everyone, key=lambda party: (not party.meeting.within_warp, *party.frame.path, party.block.rank))
        first.meeting.report_deadlock(self._batch, first)
        kind = first.meeting.kind
        self._let_go(kind, [np.full(len(party.lanes), party is first) for party in self.waiting[kind]])

    def _let_go(self, kind: str, choices: list[Array]) -> None:
        pairs = list(zip(self.waiting.pop(kind), choices, strict=True))
        leaving = [party.only(chosen) for party, chosen in pairs if chosen.any()]
        if staying := [party.only(~chosen) for party, chosen in pairs if not chosen.all()]:
            self.waiting[kind] = staying
        lanes, operands = _joined(leaving)
        meeting, order = leaving[0].meeting, np.argsort(lanes, kind="stable")
        meeting.check_parties(self._batch, leaving)
        results = meeting.hold(self._batch, leaving[0].frame, lanes[order], [each[order] for each in operands])
        places, start = np.argsort(order), 0
        for party in leaving:
            group, mine = Group(self._batch, party.frame, party.lanes), places[start : start + len(party.lanes)]
            for name, result in zip(party.meeting.results, results, strict=False):
                group.save_as(party.frame, name, spread(result, len(lanes))[mine])
            self._scheduler.enqueue(party.frame, party.block.successors[0], party.lanes)
            start += len(party.lanes)


def _joined(parties: list[Party]) -> tuple[Array, list[Array]]:
    columns = zip(*(party.operands for party in parties), strict=True)
    return np.concatenate([party.lanes for party in parties]), [np.concatenate(column) for column in columns]
