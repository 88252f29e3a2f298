"""Warp collectives: __syncwarp, shuffles, votes, matches and reductions."""

from collections.abc import Sequence

import numpy as np

from workbench.backends.emulator.execution.batch import Batch
from workbench.backends.emulator.execution.decoding import Decoding, Reader, Step, decodes
from workbench.backends.emulator.execution.flow import Block
from workbench.backends.emulator.execution.group import Frame, Group
from workbench.backends.emulator.execution.rendezvous import SyncPoint, Waiters
from workbench.backends.emulator.execution.scheduler import Scheduler
from workbench.backends.emulator.instructions.atomic import REDUCTIONS
from workbench.backends.emulator.ptx.values import spread
from workbench.core.card import WARP
from workbench.core.finding import Severity
from workbench.core.job import Array


def _teams(lanes: Array, *keys: Array) -> Array:
    """Numbers the lanes so that those of one warp that agree in all the keys share a number."""
    teams: Array = lanes // WARP
    for key in keys:
        if len(key) > 1:
            ranks = np.unique(key, return_inverse=True)[1]
            teams = np.unique(teams * len(key) + ranks, return_inverse=True)[1]
    return teams


def _ballot(lanes: Array, teams: Array, votes: Array | bool = True) -> Array:
    """For each lane, the bits of the lanes of its team that vote."""
    return np.bincount(teams, (1 << lanes % WARP) * votes).astype(np.uint32)[teams]


def _tell_of_pooling(batch: Batch, lanes: Array, masks: Array) -> None:
    for observer in batch.observers:
        observer.pooled(lanes, masks)


class _Collective(SyncPoint):
    """An instruction that a warp's lanes run together. Its first operand is their mask."""

    within_warp = True
    severity_without_caller: Severity = "warning"

    def __init__(self, op: Decoding, *operands: Reader) -> None:
        op.required("sync")
        self.kind, self.line = op.instruction.spelling, op.line
        self.operands = [op.reader(op.operands[-1], "b32"), *operands]
        if operands:
            self.results = [op.writer(each) for each in op.elements(0)]

    def run(self, group: Group, block: Block, scheduler: Scheduler) -> Block | None:
        masks = self.operands[0](group)
        if np.count_nonzero(~masks) and (outside := masks >> group.lanes % WARP & 1 == 0).any():
            first = int(np.argmax(outside))
            message = (
                f"{group.batch.who(group.lanes[first]).capitalize()} gives the mask "
                f"{int(masks[first % len(masks)]):#010x}, which leaves out its own lane, {group.lanes[first] % WARP}, "
                "so what the call does is undefined. The mask must name every lane that makes the call: widen it, or "
                "let only the lanes that it names make the call."
            )
            group.batch.report("barrier", message, self.line, group.lanes[outside], self.severity_without_caller)
        return super().run(group, block, scheduler)

    def can_start(self, batch: Batch, lanes: Array, operands: list[Array]) -> bool:
        return len(lanes) == batch.living or bool(self.complete(batch, lanes, operands).all())

    def complete(self, batch: Batch, lanes: Array, operands: list[Array]) -> Array:
        living = np.packbits(batch.alive, bitorder="little").view(np.uint32)[lanes // WARP]
        arrived: Array = operands[0] & living & ~_ballot(lanes, _teams(lanes, operands[0])) == 0
        return arrived

    def report_deadlock(self, batch: Batch, waiters: Waiters) -> None:
        message = (
            f"{batch.who(waiters.lanes[0]).capitalize()} gives the mask {int(waiters.operands[0][0]):#010x}, which "
            "names lanes that are waiting elsewhere; a GPU may hang. Take the mask from __ballot_sync before the "
            "branch."
        )
        batch.report("barrier", message, self.line, waiters.lanes, severity="warning")


@decodes("bar", when=r"\.warp")
class SyncWarp(_Collective):
    severity_without_caller = "error"  # it is called only for the order that it then fails to give

    def __init__(self, op: Decoding) -> None:
        op.required("warp")
        super().__init__(op)

    def execute(self, batch: Batch, frame: Frame, lanes: Array, operands: list[Array]) -> Sequence[Array]:
        for observer in batch.observers:
            observer.warp_sync(lanes, operands[0])
        return ()


@decodes("shfl")
class Shuffle(_Collective):
    def __init__(self, op: Decoding) -> None:
        self._mode = op.required("up", "down", "bfly", "idx")
        super().__init__(op, op.source(1, op.type()), op.source(2, "s32"), op.source(3, "s32"))

    def execute(self, batch: Batch, frame: Frame, lanes: Array, operands: list[Array]) -> Sequence[Array]:
        mask, value, distance, bounds = operands
        own, distance, segment_bits = lanes & 31, distance & 31, bounds >> 8 & 31
        limit = own & segment_bits | bounds & 31 & ~segment_bits
        if self._mode == "idx":
            source = own & segment_bits | distance & ~segment_bits
        elif self._mode == "bfly":
            source = own ^ distance
        else:
            source = own - distance if self._mode == "up" else own + distance
        in_range = source >= limit if self._mode == "up" else source <= limit
        source = np.where(in_range, source, own)
        values, present = np.zeros(batch.width, np.uint32), np.zeros(batch.width, bool)
        values[lanes], present[lanes] = value, True
        absent = ~present[lanes - own + source] | (mask >> source & 1 == 0)
        if absent.any():
            first = int(np.argmax(absent))
            message = (
                f"{batch.who(lanes[first]).capitalize()} shuffles from lane {source[first]}, which takes no part, so "
                "the value is undefined. Let the whole warp shuffle, with a neutral value in the spare lanes."
            )
            batch.report("barrier", message, self.line, lanes[absent], severity="warning")
        for observer in batch.observers:
            observer.shuffled(lanes, lanes - own + source)
        return values[lanes - own + source], in_range


@decodes("vote")
class Vote(_Collective):
    def __init__(self, op: Decoding) -> None:
        self._mode = op.required("all", "any", "uni", "ballot")
        op.type()
        super().__init__(op, op.source(1, "pred"))

    def execute(self, batch: Batch, frame: Frame, lanes: Array, operands: list[Array]) -> Sequence[Array]:
        mask, votes = operands
        _tell_of_pooling(batch, lanes, mask)
        ayes = _ballot(lanes, lanes // WARP, votes) & mask
        if self._mode == "ballot":
            return [ayes]
        unanimous = ayes == _ballot(lanes, lanes // WARP) & mask
        return [{"all": unanimous, "any": ayes != 0, "uni": unanimous | (ayes == 0)}[self._mode]]


@decodes("match")
class Match(_Collective):
    def __init__(self, op: Decoding) -> None:
        self._wants_all = op.required("any", "all") == "all"
        super().__init__(op, op.source(1, op.type()))

    def execute(self, batch: Batch, frame: Frame, lanes: Array, operands: list[Array]) -> Sequence[Array]:
        mask, value = operands
        _tell_of_pooling(batch, lanes, mask)
        alike = _ballot(lanes, _teams(lanes, value)) & mask
        if not self._wants_all:
            return [alike]
        unanimous = alike == _ballot(lanes, lanes // WARP) & mask
        return alike * unanimous, unanimous


@decodes("redux")
class Reduce(_Collective):
    def __init__(self, op: Decoding) -> None:
        self._combine = REDUCTIONS[op.required(*REDUCTIONS)]
        super().__init__(op, op.source(1, op.required("s32", "u32", "b32")))

    def execute(self, batch: Batch, frame: Frame, lanes: Array, operands: list[Array]) -> Sequence[Array]:
        _tell_of_pooling(batch, lanes, operands[0])
        teams, values = _teams(lanes, operands[0]), spread(operands[1], len(lanes))
        order = np.argsort(teams, kind="stable")
        numbers, starts = np.unique(teams[order], return_index=True)
        return [self._combine.reduceat(values[order], starts, dtype=values.dtype)[np.searchsorted(numbers, teams)]]


@decodes("activemask")
def active_mask(op: Decoding) -> Step:
    op.type()
    target = op.writer(op.operands[0])

    def step(group: Group) -> None:
        group[target] = _ballot(group.lanes, group.lanes // WARP)

    return step


@decodes("elect")
class Elect(_Collective):
    """Chooses the lowest lane."""

    def __init__(self, op: Decoding) -> None:
        super().__init__(op)
        self.results = [op.writer(each) for each in op.elements(0)]

    def execute(self, batch: Batch, frame: Frame, lanes: Array, operands: list[Array]) -> Sequence[Array]:
        _, firsts, teams = np.unique(_teams(lanes, operands[0]), return_index=True, return_inverse=True)
        chosen = lanes[firsts][teams]
        return (chosen % WARP).astype(np.uint32), chosen == lanes
