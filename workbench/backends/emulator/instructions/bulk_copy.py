"""cp.async.bulk: one thread has the copy engine move a run of bytes, or a box of a tensor.

A copy reads its source at once. One to shared memory lands when its mbarrier is waited on; see `mbarrier.py`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from workbench.backends.emulator.execution import addressing, engines
from workbench.backends.emulator.execution.decoding import Decoding, Step, decodes
from workbench.backends.emulator.execution.engines import PIECE
from workbench.backends.emulator.execution.group import Group
from workbench.backends.emulator.instructions.mbarrier import barrier_site, barriers_at
from workbench.backends.emulator.memory.regions import of_rank
from workbench.backends.emulator.memory.site import Awaited, Site
from workbench.backends.emulator.memory.transactions import BulkCopy
from workbench.backends.emulator.ptx.syntax import Unsupported
from workbench.backends.emulator.ptx.values import spread
from workbench.core.finding import Rejected
from workbench.core.job import Array

_SPACES = ("global", "shared::cta", "shared::cluster")
_MOST_BYTES = 1 << 18


@dataclass(frozen=True)
class Pieces:
    """What the lanes of one instruction copy, each lane's after the last's."""

    askers: Array
    """For each piece, the position of its lane in the group."""
    sources: Array
    targets: Array
    width: int
    is_there: Array
    """False for the pieces of a box that lie outside its tensor."""


Cutter = Callable[[Group], Pieces]


def address_reader(op: Decoding, position: int) -> Callable[[Group], Array]:
    site = Site("reads", None, op.address(position), 1, op.line)
    return lambda group: spread(
        addressing.base_of(group, site).astype(np.int64) + site.address.offset, len(group.lanes)
    )


@decodes("cp", when=r"^cp\.async\.bulk\.(shared|global)")
def copy_run(op: Decoding) -> Step:
    read_target, read_source, read_size = address_reader(op, 0), address_reader(op, 1), op.source(2, "u32")

    def cut(group: Group) -> Pieces:
        sizes = spread(read_size(group), len(group.lanes)).astype(np.int64)
        if (is_ragged := sizes % PIECE != 0).any():
            lane, size = group.lanes[np.argmax(is_ragged)], sizes[np.argmax(is_ragged)]
            message = (
                f"{group.batch.who(lane).capitalize()} asks for a bulk copy of {size:,} bytes, which is {size % PIECE} "
                f"past a multiple of {PIECE}. Pad the rows, or copy the last few elements with ordinary loads."
            )
            raise Rejected(group.batch.finding("misaligned", message, op.line, lane, count=int(is_ragged.sum())))
        counts = np.minimum(sizes, _MOST_BYTES) // PIECE  # that many are out of bounds of shared memory already
        askers = np.repeat(np.arange(len(counts)), counts)
        offsets = (np.arange(len(askers)) - (np.cumsum(counts) - counts)[askers]) * PIECE
        sources, targets = read_source(group)[askers] + offsets, read_target(group)[askers] + offsets
        return Pieces(askers, sources, targets, PIECE, np.ones(len(askers), bool))

    return copying(op, cut, barrier_at=3)


def copying(op: Decoding, cut: Cutter, barrier_at: int) -> Step:
    """The step of a bulk copy whose pieces `cut` finds. Its barrier is that operand, and its multicast the next."""
    to, source = (op.required(*_SPACES).partition("::")[0] for _ in range(2))
    awaited: Awaited = (
        "bulk_group" if op.required("bulk_group", "mbarrier::complete_tx::bytes") == "bulk_group" else "mbarrier"
    )
    op.ignore(r"async|bulk|L2::cache_hint|cta_group::1")
    if (awaited == "bulk_group") != (to == "global"):
        raise Unsupported
    widths, op.touches_memory = (1, 2, 4, 8, PIECE), True
    reads = {width: engines.engine_site("reads", source, op.line, awaited, width) for width in widths}
    writes = {width: engines.engine_site("writes", to, op.line, awaited, width) for width in widths}
    if awaited == "bulk_group":
        op.store = writes[PIECE]
        return lambda group: _store(group, cut(group), reads, writes)
    read_mask = op.source(barrier_at + 1, "u16") if op.flag("multicast::cluster") else None
    barrier, read_barriers = barrier_site(op, barrier_at, arrives=False), address_reader(op, barrier_at)

    def step(group: Group) -> None:
        if not len((pieces := cut(group)).askers):
            return
        data, barriers = _fetched(group, pieces, reads[pieces.width]), read_barriers(group) - barrier.address.offset
        if read_mask is None:
            _start(group, pieces, data, writes[pieces.width], barrier, barriers, np.ones(len(barriers), bool))
            return
        masks = spread(read_mask(group), len(barriers))
        for rank in range(int(masks.max()).bit_length()):
            there = replace(pieces, targets=of_rank(pieces.targets, rank))
            _start(group, there, data, writes[pieces.width], barrier, of_rank(barriers, rank), masks >> rank & 1 == 1)

    return step


def _fetched(group: Group, pieces: Pieces, site: Site) -> Array:
    data = np.zeros((len(pieces.askers), pieces.width), np.uint8)
    there = np.flatnonzero(pieces.is_there)
    if len(there):
        data[there] = engines.read(group, site, group.lanes[pieces.askers[there]], pieces.sources[there])
    return data


def _tell(group: Group, pieces: Pieces, chosen: Array, site: Site) -> None:
    """Tell the observers where the chosen pieces go, and which of those that were read each one is."""
    origins = np.where(pieces.is_there, np.cumsum(pieces.is_there) - 1, -1)[chosen]
    for part in engines.reach(group, site, group.lanes[pieces.askers[chosen]], pieces.targets[chosen]):
        for observer in group.batch.observers:
            observer.bulk_copy_started(part, origins if part.selection is None else origins[part.selection])


def _store(group: Group, pieces: Pieces, reads: dict[int, Site], writes: dict[int, Site]) -> None:
    if (there := pieces.is_there).any():
        data, site = _fetched(group, pieces, reads[pieces.width])[there], writes[pieces.width]
        _tell(group, pieces, there, site)
        engines.write(group, site, group.lanes[pieces.askers[there]], pieces.targets[there], data)


def _start(group: Group, pieces: Pieces, data: Array, site: Site, barrier: Site, barriers: Array, asks: Array) -> None:
    """Put the copies of the lanes that ask on their way."""
    if not asks[pieces.askers].any():
        return
    _tell(group, pieces, asks[pieces.askers], site)
    ends = np.searchsorted(pieces.askers, np.arange(len(asks) + 1))
    for at, each in zip(np.flatnonzero(asks), barriers_at(group.part(asks), barrier, barriers[asks]), strict=True):
        if (own := slice(ends[at], ends[at + 1])).start < own.stop:
            copy = BulkCopy(site, int(group.lanes[at]), pieces.targets[own], data[own])
            group.batch.transactions.copies[each].append(copy)


@decodes("cp", when=r"^cp\.async\.bulk\.(commit_group|wait_group|prefetch)")
def commit_wait_or_prefetch(op: Decoding) -> Step:
    """A copy to global memory is done as it is issued. An observer finds a missing wait."""
    op.ignore(".*")
    return lambda group: None
