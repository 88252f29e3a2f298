"""Finds threads that go round a barrier and then touch memory.

Leaving before a barrier is sound, even after a last store. So what counts is an access on a later line of the
kernel than the barrier's, by a thread that then exits without ever arriving. The compiler may merge a store before
a `return` with one after the barrier, so where the kernel can return early only loads count.
"""

import re
from typing import TYPE_CHECKING

import numpy as np

from workbench.compiler.text import without_comments
from workbench.emulator.group import Frame, Group
from workbench.emulator.syntax import Instruction
from workbench.model.job import Array

if TYPE_CHECKING:
    from workbench.emulator.batch import Batch
    from workbench.emulator.flow import Block


def _kernel_line(frame: Frame, instruction: Instruction | None) -> int:
    if instruction is None:
        return 0
    while frame.caller and frame.call:
        instruction, frame = frame.call.decoded[-1].instruction, frame.caller
    return instruction.outer_line or 0


class Skips:
    def __init__(self, batch: "Batch") -> None:
        self._batch = batch
        self._touched_line = np.zeros(batch.width, np.int32)
        self._loaded_line = np.zeros(batch.width, np.int32)
        self._others_waited = np.zeros(batch.width, bool)
        self._last_barrier_line = np.zeros(len(batch.blocks), np.int32)
        self._any_touched = False

    def touched(self, group: Group, block: "Block", waiting_blocks: Array) -> None:
        """Some of the living lanes have touched memory."""
        self._touched_line[group.lanes] = _kernel_line(group.frame, block.last_access)
        if block.last_load:
            self._loaded_line[group.lanes] = _kernel_line(group.frame, block.last_load)
        self._others_waited[group.lanes] = (
            waiting_blocks[group.lanes // self._batch.stride] if waiting_blocks.any() else False
        )
        self._any_touched = True

    def barrier_passed(self, lanes: Array, frame: Frame, barrier: Instruction) -> None:
        batch, line = self._batch, _kernel_line(frame, barrier)
        passed = np.ones(len(batch.blocks), bool) if len(lanes) == batch.width else batch.count_by_block(lanes) > 0
        if self._any_touched:
            concerned = passed.repeat(batch.stride)
            # In a loop, a later line may belong to the round before, unless the others were already waiting.
            after_it = self._others_waited | (self._last_barrier_line < line).repeat(batch.stride)
            skippers = np.flatnonzero(concerned & ~batch.alive & (self._touched_line > line) & after_it)
            if len(skippers) and self._can_return_before(line):
                skippers = skippers[self._loaded_line[skippers] > line]
            if line and len(skippers):
                message = (
                    f"{batch.who(skippers[0]).capitalize()} skips this barrier and goes on to touch memory on line "
                    f"{self._touched_line[skippers[0]]}. Move __syncthreads() out of the branch or loop, so that "
                    "every thread reaches it."
                )
                batch.report("barrier", message, barrier.line, skippers)
            self._touched_line[concerned] = self._loaded_line[concerned] = 0
            self._any_touched = not passed.all()
        self._last_barrier_line[passed] = line

    def _can_return_before(self, line: int) -> bool:
        above = "\n".join(without_comments(self._batch.machine.launch.program.text).split("\n")[:line])
        return bool(re.search(r"\breturn\b", above.rpartition("__global__")[2]))
