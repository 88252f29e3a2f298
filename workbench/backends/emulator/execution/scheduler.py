"""Runs one batch of blocks to its end, always choosing the lanes that are furthest behind."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from workbench.backends.emulator.execution.decoding import Step
from workbench.backends.emulator.execution.group import Frame, Group
from workbench.backends.emulator.execution.rendezvous import Rendezvous
from workbench.core.job import Array

if TYPE_CHECKING:
    from workbench.backends.emulator.execution.batch import Batch
    from workbench.backends.emulator.execution.flow import Block

_EFFORT_PER_INSTRUCTION = 1000


@dataclass
class _Ready:
    frame: Frame
    block: "Block"
    parts: list[Array]


class Scheduler:
    def __init__(self, batch: "Batch") -> None:
        self.batch = batch
        self.rendezvous = Rendezvous(self)
        self._ready: dict[tuple[tuple[int, ...], int], _Ready] = {}
        self._spinning: list[tuple[Frame, Block, Array]] = []
        self._steps: dict[Block, list[tuple[Step, tuple[str, ...]]]] = {}
        """Of the blocks that have breakpoints, with those put in."""
        points = [each for observer in batch.observers for each in observer.breakpoints]
        for block, position, call in sorted(points, key=lambda each: -each[1]):
            steps = self._steps.setdefault(block, list(block.steps))
            steps.insert(position, (call, steps[position - 1][1] if position else ()))
            if position:
                steps[position - 1] = steps[position - 1][0], ()

    @property
    def others_can_run(self) -> bool:
        return bool(self._ready or self._spinning or self.rendezvous.waiting)

    def run(self) -> None:
        kernel = self.batch.machine.kernel
        self.enqueue(Frame(kernel), kernel.entry, self.batch.living_lanes())
        while self.batch.living:
            if not self._ready:
                self._wake()
                continue
            entry = self._ready.pop(min(self._ready))
            lanes = entry.parts[0] if len(entry.parts) == 1 else np.sort(np.concatenate(entry.parts), kind="stable")
            self._run_group(Group(self.batch, entry.frame, lanes), entry.block)

    def enqueue(self, frame: Frame, block: "Block", lanes: Array) -> None:
        if block.only_exits and frame.caller is None:
            self.batch.retire(lanes)
        else:
            key = (*frame.path, block.rank), id(frame)
            self._ready.setdefault(key, _Ready(frame, block, [])).parts.append(lanes)

    def split(self, group: Group, block: "Block", ways: Iterable[tuple["Block", Array]]) -> None:
        group.save(block.live_out)
        for target, lanes in ways:
            self.enqueue(group.frame, target, lanes)

    def set_aside(self, group: Group, block: "Block") -> None:
        """Park a spinning group until nothing else can run."""
        group.save(block.live_in)
        self._spinning.append((group.frame, block, group.lanes))

    def _run_group(self, group: Group, start: "Block") -> None:
        ready, path, forget = self._ready, group.frame.path, group.pop
        machine, observers, steps_of = self.batch.machine, self.batch.observers, self._steps.get
        effort = len(group.lanes) + _EFFORT_PER_INSTRUCTION

        block: Block | None = start
        while block is not None:
            machine.effort += effort * len(block.decoded)
            for observer in observers:
                observer.executed(group, block)
            for step, dead in steps_of(block, block.steps):
                step(group)
                for name in dead:
                    forget(name, None)
            block = block.control.run(group, block, self) if block.control else block.successors[0]
            if block is not None and ready and min(ready)[0] <= (*path, block.rank):
                group.save(block.live_in)
                self.enqueue(group.frame, block, group.lanes)
                return

    def _wake(self) -> None:
        if self.rendezvous.release():
            return
        if not self._spinning:
            self.rendezvous.break_deadlock()
        spinning, self._spinning = self._spinning, []
        for frame, block, lanes in spinning:
            self.enqueue(frame, block, lanes)
