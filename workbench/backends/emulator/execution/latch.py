"""The instruction that `flow` adds at the end of every loop."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from workbench.backends.emulator.execution.decoding import Control, Decoding
from workbench.backends.emulator.execution.group import Group

if TYPE_CHECKING:
    from workbench.backends.emulator.execution.flow import Block
    from workbench.backends.emulator.execution.scheduler import Scheduler

_ROUNDS_BEFORE_YIELDING = 4
_CROWDED_ROUNDS, _COMPETING_LANES = 64, 512


@dataclass
class LoopCounts:
    rounds: int = 0
    crowded_rounds: int = 0
    lanes_before: int = 0


class Latch(Control):
    """The end of a loop's round: the place to watch the clock, and to let others run if the loop waits."""

    def __init__(self, line: int | None, body: list[Decoding]) -> None:
        self._line = line
        used = {name for op in body for name in op.reads}
        self.polls = any(op.polls and not used.isdisjoint(op.writes) for op in body)
        self._swaps = any(".cas" in op.instruction.spelling for op in body)

    def run(self, group: Group, block: "Block", scheduler: "Scheduler") -> "Block | None":
        group.batch.check_clock(self._line, group.lanes)
        loop = group.batch.machine.loops[self]
        # A compare-and-swap loop that lanes keep leaving waits for nobody, and its warps should leave it together.
        advances, loop.lanes_before = self._swaps and len(group.lanes) < loop.lanes_before, len(group.lanes)
        if advances:
            return self._thinned(loop, group, block, scheduler)
        if self.polls and scheduler.others_can_run:
            loop.rounds += 1
            if loop.rounds % _ROUNDS_BEFORE_YIELDING == 0:
                scheduler.set_aside(group, block.successors[0])
                return None
        return block.successors[0]

    def _thinned(self, loop: LoopCounts, group: Group, block: "Block", scheduler: "Scheduler") -> "Block | None":
        """Let a few blocks at a time compete: where one lane wins each round, the work is quadratic."""
        loop.crowded_rounds += len(group.lanes) > 2 * _COMPETING_LANES
        if loop.crowded_rounds > _CROWDED_ROUNDS and len(group.lanes) > 2 * _COMPETING_LANES:
            blocks = group.lanes // group.batch.stride
            if (waits := blocks > blocks[_COMPETING_LANES - 1]).any():
                scheduler.split(group, block, [(block.successors[0], group.lanes[~waits])])
                scheduler.set_aside(group.part(waits), block.successors[0])
                return None
        return block.successors[0]
