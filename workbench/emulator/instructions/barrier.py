"""__syncthreads(), its counting forms, and named barriers. A thread that has exited counts as arrived."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from workbench.emulator.decoding import Decoding, Step, decodes
from workbench.emulator.group import Frame, Group
from workbench.emulator.meeting import Meeting
from workbench.emulator.syntax import Immediate
from workbench.emulator.values import spread
from workbench.model.card import WARP
from workbench.model.finding import Rejected
from workbench.model.job import Array

if TYPE_CHECKING:
    from workbench.emulator.batch import Batch
    from workbench.emulator.rendezvous import Party

NAMED_BARRIERS = 16
_WHOLE_BLOCK = Immediate(0)


def _slots(batch: "Batch", lanes: Array, names: Array) -> Array:
    slots: Array = lanes // batch.stride * NAMED_BARRIERS + names % NAMED_BARRIERS
    return slots


@decodes("bar", "barrier")
class Barrier(Meeting):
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

    def can_start(self, batch: "Batch", lanes: Array, operands: list[Array]) -> bool:
        return self._for_whole_block and len(lanes) == batch.living

    def complete(self, batch: "Batch", lanes: Array, operands: list[Array]) -> Array:
        slots, count = _slots(batch, lanes, operands[0]), operands[1]
        arrived = np.bincount(slots, minlength=len(batch.early_arrivals)) + batch.early_arrivals
        living = batch.count_by_block(batch.living_lanes())[lanes // batch.stride]
        enough: Array = arrived[slots] >= np.where(
            count > 0, np.minimum(count, living + batch.early_arrivals[slots]), living
        )
        return enough

    def hold(self, batch: "Batch", frame: Frame, lanes: Array, operands: list[Array]) -> Sequence[Array]:
        if self._for_whole_block:
            batch.skips.barrier_passed(lanes, frame, self._instruction)
        else:
            batch.early_arrivals[_slots(batch, lanes, operands[0])] = 0
        if batch.inspector:
            batch.inspector.barrier(lanes, self._instruction.line)
        if self._reduction is None:
            return ()
        slots = _slots(batch, lanes, operands[0])
        ayes = np.bincount(slots, spread(operands[2], len(lanes)))[slots].astype(np.uint32)
        return [{"popc": ayes, "or": ayes > 0, "and": ayes == np.bincount(slots)[slots]}[self._reduction]]

    def check_parties(self, batch: "Batch", parties: list["Party"]) -> None:
        if not self._for_whole_block:
            return
        first_seen = np.full(len(batch.blocks), -1)
        for number, party in enumerate(parties):
            owners = party.lanes // batch.stride
            for earlier in np.unique(first_seen[owners]):
                other = parties[earlier]
                if earlier >= 0 and _place_in_source(other) != _place_in_source(party):
                    lanes = party.lanes[first_seen[owners] == earlier]
                    batch.report("barrier", _apart(batch, lanes[0], other), party.block.line, lanes)
            first_seen[owners] = np.where(first_seen[owners] < 0, number, first_seen[owners])

    def report_deadlock(self, batch: "Batch", party: "Party") -> None:
        lane = party.lanes[0]
        message = (
            f"{batch.who(lane).capitalize()} waits here for threads that wait at another barrier, so the block "
            "can never go on. Every thread of a block must reach the same barriers in the same order."
        )
        raise Rejected(batch.finding("barrier", message, party.block.line, lane, count=len(party.lanes)))


def _place_in_source(party: "Party") -> list[object]:
    """Unrolling a loop copies its barrier, and threads that wait at different copies have done nothing wrong."""
    frame, blocks = party.frame, [party.block]
    while frame.caller and frame.call:
        blocks.append(frame.call)
        frame = frame.caller
    return [block.decoded[-1].instruction.origin for block in blocks]


def _apart(batch: "Batch", lane: int, other: "Party") -> str:
    partner = other.lanes[other.lanes // batch.stride == lane // batch.stride][0]
    return (
        f"{batch.who(lane).capitalize()} waits at this barrier while {batch.who(partner)} waits at another, on line "
        f"{other.block.line}. Move __syncthreads() out of the branch, so that every thread reaches the same one."
    )


@decodes("bar", "barrier", when=r"\.arrive")
def arrive(op: Decoding) -> Step:
    op.ignore("cta|aligned|arrive")
    read_name = op.source(0, "u32")

    def step(group: Group) -> None:
        batch = group.batch
        # A warp counts as 32 threads however many of its lanes are left.
        leaders = np.unique(group.lanes // WARP, return_index=True)[1]
        np.add.at(batch.early_arrivals, _slots(batch, group.lanes, read_name(group))[leaders], WARP)

    return step


@decodes("membar", "fence")
def fence(op: Decoding) -> Step:
    """Memory here is always coherent, so a fence matters only to the race checker."""
    within_block = op.flag("cta")
    op.ignore("gl|gpu|sys|sc|acq_rel|acquire|release")

    def step(group: Group) -> None:
        if group.batch.inspector:
            group.batch.inspector.order.fence(group.lanes, within_block)

    return step
