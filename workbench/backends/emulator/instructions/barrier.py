"""__syncthreads(), its counting forms, and named barriers. A thread that has exited counts as arrived."""

from collections.abc import Sequence

import numpy as np

from workbench.backends.emulator.execution.batch import NAMED_BARRIERS, Batch
from workbench.backends.emulator.execution.decoding import Decoding, Step, decodes
from workbench.backends.emulator.execution.group import Frame, Group
from workbench.backends.emulator.execution.rendezvous import SyncPoint, Waiters
from workbench.backends.emulator.ptx.syntax import Immediate
from workbench.backends.emulator.ptx.values import spread
from workbench.core.card import WARP
from workbench.core.finding import Rejected
from workbench.core.job import Array

_WHOLE_BLOCK = Immediate(0)


def _slots(batch: Batch, lanes: Array, names: Array) -> Array:
    slots: Array = lanes // batch.stride * NAMED_BARRIERS + names % NAMED_BARRIERS
    return slots


@decodes("bar", "barrier")
class Barrier(SyncPoint):
    within_warp = False

    def __init__(self, op: Decoding) -> None:
        op.ignore("cta|aligned")
        self._instruction, self._reduction = op.instruction, None
        operands = list(op.operands)
        votes = []
        if op.required("sync", "red") == "red":
            self._reduction = op.required("popc", "and", "or")
            op.type()
            self.results, votes = [op.writer(operands.pop(0))], [op.reader(operands.pop(), "pred")]
        name, count, *_ = *operands, _WHOLE_BLOCK
        self._for_whole_block = count == _WHOLE_BLOCK
        self.operands = [op.reader(name, "u32"), op.reader(count, "u32"), *votes]
        self.kind = f"barrier {self._reduction}"

    def can_start(self, batch: Batch, lanes: Array, operands: list[Array]) -> bool:
        return self._for_whole_block and len(lanes) == batch.living

    def complete(self, batch: Batch, lanes: Array, operands: list[Array]) -> Array:
        slots, count = _slots(batch, lanes, operands[0]), operands[1]
        arrived = np.bincount(slots, minlength=len(batch.early_arrivals)) + batch.early_arrivals
        living = batch.count_by_block(batch.living_lanes())[lanes // batch.stride]
        enough: Array = arrived[slots] >= np.where(
            count > 0, np.minimum(count, living + batch.early_arrivals[slots]), living
        )
        return enough

    def execute(self, batch: Batch, frame: Frame, lanes: Array, operands: list[Array]) -> Sequence[Array]:
        if not self._for_whole_block:
            batch.early_arrivals[_slots(batch, lanes, operands[0])] = 0
        for observer in batch.observers:
            observer.barrier(lanes, frame, self._instruction, self._for_whole_block)
        if self._reduction is None:
            return ()
        for observer in batch.observers:
            observer.pooled(lanes, None)
        slots = _slots(batch, lanes, operands[0])
        ayes = np.bincount(slots, spread(operands[2], len(lanes)))[slots].astype(np.uint32)
        return [{"popc": ayes, "or": ayes > 0, "and": ayes == np.bincount(slots)[slots]}[self._reduction]]

    def check_origins(self, batch: Batch, queue: list[Waiters]) -> None:
        if not self._for_whole_block:
            return
        first_seen = np.full(len(batch.blocks), -1)
        for number, waiters in enumerate(queue):
            owners = waiters.lanes // batch.stride
            for earlier in np.unique(first_seen[owners]):
                other = queue[earlier]
                if earlier >= 0 and _place_in_source(other) != _place_in_source(waiters):
                    lanes = waiters.lanes[first_seen[owners] == earlier]
                    batch.report("barrier", _apart(batch, lanes[0], other), waiters.block.line, lanes)
            first_seen[owners] = np.where(first_seen[owners] < 0, number, first_seen[owners])

    def report_deadlock(self, batch: Batch, waiters: Waiters) -> None:
        lane = waiters.lanes[0]
        message = (
            f"{batch.who(lane).capitalize()} waits here for threads that wait at another barrier, so the block "
            "can never go on. Every thread of a block must reach the same barriers in the same order."
        )
        raise Rejected(batch.finding("barrier", message, waiters.block.line, lane, count=len(waiters.lanes)))


def _place_in_source(waiters: Waiters) -> list[object]:
    """Where in the source they wait. An unrolled loop's copies of a barrier count as one."""
    frame, blocks = waiters.frame, [waiters.block]
    while frame.caller and frame.call:
        blocks.append(frame.call)
        frame = frame.caller
    return [block.decoded[-1].instruction.origin for block in blocks]


def _apart(batch: Batch, lane: int, other: Waiters) -> str:
    partner = other.lanes[other.lanes // batch.stride == lane // batch.stride][0]
    return (
        f"{batch.who(lane).capitalize()} waits at this barrier while {batch.who(partner)} waits at another, on line "
        f"{other.block.line}. Move __syncthreads() out of the branch, so that every thread reaches the same one."
    )


@decodes("bar", "barrier", when=r"(?<!cluster)\.arrive")
def arrive(op: Decoding) -> Step:
    op.ignore("cta|aligned|arrive")
    read_name = op.source(0, "u32")

    def step(group: Group) -> None:
        batch = group.batch
        # A warp counts as 32 threads however many of its lanes are left.
        leaders = np.unique(group.lanes // WARP, return_index=True)[1]
        np.add.at(batch.early_arrivals, _slots(batch, group.lanes, read_name(group))[leaders], WARP)

    return step


@decodes("fence", when=r"^fence\.proxy\.")
def proxy_fence(op: Decoding) -> Step:
    """It orders no threads, only a thread's stores and the copy engine. An observer finds one that is missing."""
    op.ignore(".*")
    return lambda group: None


@decodes("membar", "fence")
def fence(op: Decoding) -> Step:
    """Tell the observers of a fence. Memory here is always coherent, so it does nothing else."""
    within_block = op.flag("cta")
    op.ignore("gl|gpu|sys|cluster|sc|acq_rel|acquire|release|mbarrier_init")

    def step(group: Group) -> None:
        for observer in group.batch.observers:
            observer.fence(group.lanes, within_block)

    return step
