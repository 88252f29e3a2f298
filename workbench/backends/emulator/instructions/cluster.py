"""The barrier of a cluster, and addresses in its other blocks' shared memory."""

from collections.abc import Sequence

import numpy as np

from workbench.backends.emulator.execution.batch import Batch
from workbench.backends.emulator.execution.decoding import Decoding, Step, decodes
from workbench.backends.emulator.execution.group import Frame, Group
from workbench.backends.emulator.execution.rendezvous import SyncPoint, Waiters
from workbench.backends.emulator.memory.regions import of_rank, rank_in
from workbench.backends.emulator.memory.site import ACQUIRE, RELEASE
from workbench.backends.emulator.ptx.values import spread
from workbench.core.finding import Rejected
from workbench.core.job import Array


@decodes("barrier", when=r"^barrier\.cluster\.arrive")
def arrive(op: Decoding) -> Step:
    op.ignore("cluster|arrive|release|relaxed|aligned")

    def step(group: Group) -> None:
        group.batch.cluster_arrivals[group.lanes] += 1
        for observer in group.batch.observers:
            observer.signalled(RELEASE, group.lanes)

    return step


@decodes("barrier", when=r"^barrier\.cluster\.wait")
class Wait(SyncPoint):
    """A thread that has exited counts as arrived."""

    kind, within_warp, operands = "cluster", False, ()

    def __init__(self, op: Decoding) -> None:
        op.ignore("cluster|wait|acquire|aligned")
        self._instruction = op.instruction

    def can_start(self, batch: Batch, lanes: Array, operands: list[Array]) -> bool:
        return bool(self.complete(batch, lanes, operands).all())

    def complete(self, batch: Batch, lanes: Array, operands: list[Array]) -> Array:
        width = batch.stride * batch.machine.clusters.size
        fewest = np.where(batch.alive, batch.cluster_arrivals, np.iinfo(np.int32).max).reshape(-1, width).min(axis=1)
        all_came: Array = fewest[lanes // width] > batch.cluster_waits[lanes]
        return all_came

    def execute(self, batch: Batch, frame: Frame, lanes: Array, operands: list[Array]) -> Sequence[Array]:
        batch.cluster_waits[lanes] += 1
        for observer in batch.observers:
            observer.signalled(ACQUIRE, lanes)
            observer.barrier(lanes, frame, self._instruction, False)
        return ()

    def report_deadlock(self, batch: Batch, waiters: Waiters) -> None:
        lane = waiters.lanes[0]
        message = (
            f"{batch.who(lane).capitalize()} waits for its cluster, of which some threads wait elsewhere, so none can "
            "go on. Every thread of every block of a cluster must reach its barrier."
        )
        raise Rejected(batch.finding("barrier", message, waiters.block.line, lane, count=len(waiters.lanes)))


@decodes("mapa")
def map_address(op: Decoding) -> Step:
    op.ignore("shared::cluster")
    target, read_address, read_rank = op.writer(op.operands[0]), op.source(1, op.type()), op.source(2, "u32")

    def step(group: Group) -> None:
        batch, addresses, ranks = group.batch, read_address(group), read_rank(group)
        if (is_missing := spread(ranks >= batch.machine.clusters.size, len(group.lanes))).any():
            # Only an access faults, and compilers compute addresses that a branch then leaves unused.
            ranks = np.where(is_missing, batch.machine.clusters.size, ranks)
        group[target] = of_rank(addresses.astype(np.int64), ranks.astype(np.int64)).astype(addresses.dtype)

    return step


@decodes("getctarank")
def rank_of_address(op: Decoding) -> Step:
    op.ignore("shared::cluster")
    target, read = op.writer(op.operands[0]), op.source(1, op.type())

    def step(group: Group) -> None:
        ranks, own = rank_in(read(group).astype(np.int64)), group.lanes // group.batch.stride
        group[target] = np.where(ranks < 0, own % group.batch.machine.clusters.size, ranks).astype(np.uint32)

    return step
