"""Branches."""

import numpy as np

from workbench.backends.emulator.execution.decoding import Control, Decoding, Reader, decodes
from workbench.backends.emulator.execution.flow import Block
from workbench.backends.emulator.execution.group import Group
from workbench.backends.emulator.execution.scheduler import Scheduler
from workbench.backends.emulator.ptx.syntax import Name, Unsupported


@decodes("bra")
class Branch(Control):
    def __init__(self, op: Decoding) -> None:
        op.flag("uni")
        target, guard = op.operands[0], op.instruction.guard
        if not isinstance(target, Name):
            raise Unsupported
        self.targets, self.falls_through = (target.text,), guard is not None
        self._condition: Reader | None = op.reader(guard, "pred") if guard else None

    def run(self, group: Group, block: Block, scheduler: Scheduler) -> Block | None:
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

    def run(self, group: Group, block: Block, scheduler: Scheduler) -> Block | None:
        choice = self._choice(group)
        if len(cases := np.unique(choice)) == 1:
            return block.successors[int(cases[0])]
        scheduler.split(group, block, ((block.successors[case], group.lanes[choice == case]) for case in cases))
        return None
