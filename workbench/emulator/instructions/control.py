"""Branches and loops."""

from typing import TYPE_CHECKING

import numpy as np

from workbench.emulator.decoding import Control, Decoding, Reader, decodes
from workbench.emulator.group import Group
from workbench.emulator.syntax import Name, Unsupported

if TYPE_CHECKING:
    from workbench.emulator.flow import Block
    from workbench.emulator.scheduler import Scheduler

_ROUNDS_BEFORE_YIELDING = 4
_CROWDED_ROUNDS, _COMPETING_LANES = 64, 512


@decodes("bra")
class Branch(Control):
    def __init__(self, op: Decoding) -> None:
        op.flag("uni")
        target, guard = op.operands[0], op.instruction.guard
        if not isinstance(target, Name):
            raise Unsupported
        self.targets, self.falls_through = (target.text,), guard is not None
        self._condition: Reader | None = op.reader(guard, "pred") if guard else None

    def run(self, group: Group, block: "Block", scheduler: "Scheduler") -> "Block | None":
        if self._condition is None:
            return block.successors[0]
        taken = self._condition(group)
        count = np.count_nonzero(taken)
        if count in (0, len(taken)):
            return block.successors[0 if count else 1]
        scheduler.split(group, block, zip(block.successors, (group.lanes[taken], group.lanes[~taken]), strict=True))
        return None


@decodes("brx")
class Switch(Control):
    falls_through = False

    def __init__(self, op: Decoding) -> None:
        op.ignore("idx|uni")
        table = op.operands[1]
        if not isinstance(table, Name) or table.text not in op.function.branch_tables:
            raise Unsupported
        self.targets, self._choice = op.function.branch_tables[table.text], op.source(0, "u32")

    def run(self, group: Group, block: "Block", scheduler: "Scheduler") -> "Block | None":
        choice = self._choice(group)
        if len(cases := np.unique(choice)) == 1:
            return block.successors[int(cases[0])]
        scheduler.split(group, block, ((block.successors[case], group.lanes[choice == case]) for case in cases))
        return None


class Latch(Control):
    """The end of a loop's round: the place to watch the clock, and to let others run if the loop waits."""

    def __init__(self, line: int | None, body: list[Decoding]) -> None:
        self._line = line
        used = {name for op in body for name in op.reads}
        self.polls = any(op.polls and not used.isdisjoint(op.writes) for op in body)
        self._swaps = any(".cas" in op.instruction.spelling for op in body)
        self._rounds = self._crowded_rounds = self._lanes_before = 0

    def run(self, group: Group, block: "Block", scheduler: "Scheduler") -> "Block | None":
        group.batch.check_clock(self._line, group.lanes)
        # A compare-and-swap loop that lanes keep leaving waits for nobody, and its warps should leave it together.
        advances, self._lanes_before = self._swaps and len(group.lanes) < self._lanes_before, len(group.lanes)
        if advances:
            return self._thinned(group, block, scheduler)
        if self.polls and scheduler.others_can_run:
            self._rounds += 1
            if self._rounds % _ROUNDS_BEFORE_YIELDING == 0:
                scheduler.set_aside(group, block.successors[0])
                return None
        return block.successors[0]

    def _thinned(self, group: Group, block: "Block", scheduler: "Scheduler") -> "Block | None":
        """Where one lane wins each round, the work is quadratic in the lanes. So let a few blocks at a time compete."""
        self._crowded_rounds += len(group.lanes) > 2 * _COMPETING_LANES
        if self._crowded_rounds > _CROWDED_ROUNDS and len(group.lanes) > 2 * _COMPETING_LANES:
            blocks = group.lanes // group.batch.stride
            if (waits := blocks > blocks[_COMPETING_LANES - 1]).any():
                scheduler.split(group, block, [(block.successors[0], group.lanes[~waits])])
                scheduler.set_aside(group.part(waits), block.successors[0])
                return None
        return block.successors[0]
