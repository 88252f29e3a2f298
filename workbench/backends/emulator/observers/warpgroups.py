"""Finds a wgmma that lacks its fence or part of its warpgroup, and sums that are used before their wait.

The assembler may mend a missing fence or wait by itself, at the cost of all overlap. So those two are warnings.
"""

import functools
from collections.abc import Iterable

import numpy as np

from workbench.backends.emulator.execution.batch import Batch
from workbench.backends.emulator.execution.decoding import Decoding, Step
from workbench.backends.emulator.execution.flow import Routine
from workbench.backends.emulator.execution.group import Group
from workbench.backends.emulator.execution.observer import Observer
from workbench.core.card import WARP, WARPGROUP
from workbench.core.job import Array


def _is_product(op: Decoding) -> bool:
    return op.instruction.spelling.startswith("wgmma.mma_async")


class Warpgroups(Observer):
    def __init__(self, routines: Iterable[Routine]) -> None:
        self.breakpoints = []
        for routine in routines:
            sums = _holding_sums([op for block in routine.blocks for op in block.decoded])
            for block in routine.blocks:
                hooks = ((at, self._hook(op, sums)) for at, op in enumerate(block.decoded))
                self.breakpoints += [(block, at, hook) for at, hook in hooks if hook]

    def _hook(self, op: Decoding, sums: set[str]) -> Step | None:
        if _is_product(op):
            return functools.partial(self._issue, op)
        if op.name == "wgmma":
            action = op.instruction.spelling.split(".")[1]
            newest_left = int(getattr(op.operands[0], "value", 0)) if op.operands else 0
            return {"fence": self._fence, "commit_group": self._commit}.get(action) or functools.partial(
                self._wait, newest_left
            )
        return None if sums.isdisjoint(op.reads | op.writes) else functools.partial(self._use, op)

    def start_batch(self, batch: Batch) -> None:
        self._batch = batch
        self._issued, self._commits, self._done, self._fences = np.zeros((4, batch.width), np.int32)
        self._groups: dict[tuple[object, str], Array] = {}
        """For each register and lane, the group of the product that it comes from, counted from one."""
        self._line: int | None = None

    def finish_batch(self) -> None:
        batch = self._batch
        whole = batch.stride - batch.stride % WARPGROUP
        lanes = np.arange(batch.width).reshape(-1, batch.stride)[:, :whole:WARP].reshape(-1, WARPGROUP // WARP)
        issued = self._issued[lanes]
        if len(absent := lanes[issued < issued.max(axis=1, keepdims=True)]):
            message = (
                f"The warp of {batch.who(absent[0])} misses a wgmma that others of its warpgroup run. All "
                f"{WARPGROUP} threads must run each one, so make the branch the same for a whole warpgroup."
            )
            batch.report("barrier", message, self._line, absent)

    def _issue(self, op: Decoding, group: Group) -> None:
        batch, lanes, self._line = self._batch, group.lanes, op.line
        if len(unfenced := lanes[self._fences[lanes] == 0]):
            message = (
                f"{batch.who(unfenced[0]).capitalize()} starts its first wgmma with no wgmma.fence before it, so the "
                "product may not see what its registers were last given. Put one before each run of products."
            )
            batch.report("race", message, op.line, unfenced, "warning", place="wgmma.fence")
        self._fences[lanes] = 1
        self._issued[lanes] += 1
        self._set(group, op.writes, self._commits[lanes] + 1)

    def _set(self, group: Group, names: Iterable[str], groups: Array | int) -> None:
        for key in ((group.frame, name) for name in names):
            if key not in self._groups:
                self._groups[key] = np.zeros(self._batch.width, np.int32)
            self._groups[key][group.lanes] = groups

    def _use(self, op: Decoding, group: Group) -> None:
        if not self._groups:
            return
        batch, lanes = self._batch, group.lanes
        known = [self._groups[key][lanes] for name in op.reads if (key := (group.frame, name)) in self._groups]
        newest = functools.reduce(np.maximum, known, np.zeros(len(lanes), np.int32))
        if op.name != "mov" and len(early := lanes[newest > self._done[lanes]]):
            message = (
                f"{batch.who(early[0]).capitalize()} uses a sum that wgmma may not have finished, which is undefined. "
                "Run wgmma.commit_group and wgmma.wait_group first, and then keep the compiler from moving the use "
                'above them, with asm volatile("" : "+f"(sum)) for each sum.'
            )
            batch.report("race", message, op.line, early, "warning", place="wgmma.wait_group")
        if op.name == "mov":
            self._set(group, op.writes, newest)
        else:
            self._set(group, [name for name in op.writes if (group.frame, name) in self._groups], 0)

    def _fence(self, group: Group) -> None:
        self._fences[group.lanes] = 1

    def _commit(self, group: Group) -> None:
        self._commits[group.lanes] += 1

    def _wait(self, newest_left: int, group: Group) -> None:
        self._done[group.lanes] = np.maximum(self._done[group.lanes], self._commits[group.lanes] - newest_left)


def _holding_sums(ops: list[Decoding]) -> set[str]:
    """The registers that a product writes, and those that they are moved to."""
    found = {name for op in ops if _is_product(op) for name in op.writes}
    moves = [op for op in ops if op.name == "mov"]
    while more := {name for op in moves if op.reads & found for name in op.writes} - found:
        found |= more
    return found
