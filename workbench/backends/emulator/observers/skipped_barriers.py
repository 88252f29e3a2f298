"""Finds threads that go round a barrier and then touch memory.

Leaving before a barrier is sound, even after a last store. So what counts is an access on a later line than the
barrier's, in a function that leads to both, by a thread that then exits without ever arriving. The compiler may merge
the accesses before a `return` with those after the barrier, so where there are any, only shared loads count.
"""

import re

import numpy as np

from workbench.backends.emulator.execution.batch import Batch
from workbench.backends.emulator.execution.flow import Block
from workbench.backends.emulator.execution.group import Frame, Group
from workbench.backends.emulator.execution.observer import Observer
from workbench.backends.emulator.ptx.syntax import CallPath, Instruction
from workbench.compiler.source.text import without_comments
from workbench.core.job import Array

_FUNCTION = re.compile(r"__global__|__device__")
_RETURN_AFTER_WORK = re.compile(r"[;}]\s*return\s*;")
_RETURN_OF_WORK = re.compile(r"[;}]\s*return\b|\breturn\b[^;]*[\[(*]")


def call_path(frame: Frame, instruction: Instruction) -> CallPath:
    """The instruction's path, after those of the calls that were not inlined."""
    path = instruction.path
    while frame.caller and frame.call:
        path, frame = frame.call.decoded[-1].instruction.path + path, frame.caller
    return path


def _parting(first: CallPath, second: CallPath) -> int | None:
    """The depth of the function in which `second` is on a later line than `first`, if it is known to be."""
    for depth, (one, other) in enumerate(zip(first, second, strict=False)):
        if one != other or not one[0]:
            return depth if 0 < one[0] < other[0] else None
    return None


class SkippedBarriers(Observer):
    def start_batch(self, batch: Batch) -> None:
        self._batch = batch
        self._numbers: dict[CallPath, int] = {(): 0}
        """The arrays below hold paths by these numbers."""
        self._touched = np.zeros(batch.width, np.int32)
        self._loaded = np.zeros(batch.width, np.int32)
        self._last_barrier = np.zeros(len(batch.blocks), np.int32)
        self._others_waited = np.zeros(batch.width, bool)
        self._any_touched = False

    def executed(self, group: Group, block: Block) -> None:
        if not block.last_access or len(group.lanes) == self._batch.living:
            return
        waiting_blocks = self._batch.scheduler.rendezvous.blocks_at_barriers()
        self._touched[group.lanes] = self._number(group.frame, block.last_access)
        if block.last_shared_load:
            self._loaded[group.lanes] = self._number(group.frame, block.last_shared_load)
        self._others_waited[group.lanes] = (
            waiting_blocks[group.lanes // self._batch.stride] if waiting_blocks.any() else False
        )
        self._any_touched = True

    def barrier(self, lanes: Array, frame: Frame, instruction: Instruction, for_whole_block: bool) -> None:
        if not for_whole_block:
            return
        batch, number = self._batch, self._number(frame, instruction)
        passed = np.ones(len(batch.blocks), bool) if len(lanes) == batch.width else batch.count_by_block(lanes) > 0
        if self._any_touched:
            concerned = passed.repeat(batch.stride)
            gone = np.flatnonzero(concerned & ~batch.alive & (self._touched > 0))
            if len(gone):
                self._report_skippers(gone, number, instruction.line)
            self._touched[concerned] = self._loaded[concerned] = 0
            self._any_touched = not passed.all()
        self._last_barrier[passed] = number

    def _report_skippers(self, gone: Array, number: int, line: int | None) -> None:
        batch, paths = self._batch, list(self._numbers)
        barrier = paths[number]
        depths = [_parting(barrier, each) for each in paths]
        is_later = np.array([depth is not None for depth in depths])
        is_earlier = np.array([not each or _parting(each, barrier) is not None for each in paths])
        # In a loop, a later line may belong to the round before, unless the others were already waiting.
        after_it = self._others_waited[gone] | is_earlier[self._last_barrier[gone // batch.stride]]
        gone = gone[is_later[self._touched[gone]] & after_it]
        if not len(gone):
            return
        merging = {at for at in set(depths) if at is not None and self._works_and_returns(barrier[at][0], at)}
        may_be_merged = np.array([at in merging for at in depths])
        if len(skippers := gone[~may_be_merged[self._touched[gone]] | is_later[self._loaded[gone]]]):
            access = self._touched[skippers[0]]
            message = (
                f"{batch.who(skippers[0]).capitalize()} skips this barrier and goes on to touch memory on line "
                f"{paths[access][depths[access]][0]}. Move __syncthreads() out of the branch or loop, so that "
                "every thread reaches it."
            )
            batch.report("barrier", message, line, skippers)

    def _number(self, frame: Frame, instruction: Instruction) -> int:
        return self._numbers.setdefault(call_path(frame, instruction), len(self._numbers))

    def _works_and_returns(self, line: int, depth: int) -> bool:
        """Whether a function does so above this line. A kernel returns no value, so such a return is a lambda's."""
        above = "\n".join(without_comments(self._batch.machine.launch.program.text).split("\n")[:line])
        body = _FUNCTION.split(above)[-1] if depth else above.rpartition("__global__")[2]
        return bool((_RETURN_OF_WORK if depth else _RETURN_AFTER_WORK).search(body))
