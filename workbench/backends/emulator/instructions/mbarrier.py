"""Barriers kept in shared memory, behind cuda::barrier and a block's cuda::pipeline.

The format of such a barrier's eight bytes is the card's own. Ours holds, from the bottom, the arrivals still pending,
the arrivals expected in each phase, and the phase.
"""

import numpy as np

from workbench.backends.emulator.execution import addressing
from workbench.backends.emulator.execution.decoding import Decoding, Step, decodes
from workbench.backends.emulator.execution.group import Group
from workbench.backends.emulator.instructions.async_copy import complete_copies
from workbench.backends.emulator.memory.access import Access
from workbench.backends.emulator.memory.site import Site
from workbench.backends.emulator.ptx.syntax import Immediate
from workbench.backends.emulator.ptx.values import spread
from workbench.core.finding import Rejected
from workbench.core.job import Array

_EXPECTED, _PHASE = 20, 40
_COUNT_MASK = (1 << _EXPECTED) - 1
_ONE = Immediate(1)


def _site(op: Decoding, position: int, arrives: bool) -> Site:
    op.ignore("shared(::cta)?|b64|cta|release|acquire")
    return Site("writes" if arrives else "reads", "shared", op.address(position), 8, op.line, True, releases=arrives)


def _barriers(group: Group, site: Site) -> list[Access]:
    parts = addressing.resolve(group, site)
    batch = group.batch
    for part in parts:
        # No count is that large, but shared memory starts with every bit set.
        if (unset := part.read(8, 0) >> 63 == 1).any():
            lane = part.pointers.lanes[np.argmax(unset)]
            message = (
                f"{batch.who(lane).capitalize()} uses a barrier that has not been set up. Let one thread call init(), "
                "then __syncthreads()."
            )
            raise Rejected(batch.finding("barrier", message, site.line, lane, buffer=part.region.name))
    for observer in batch.observers:
        observer.signalled(site, group.lanes)
    return parts


def _arrive(group: Group, site: Site, counts: Array, drops: bool = False) -> Array:
    """Count the lanes' arrivals, and give the state that each found."""
    found = np.empty(len(group.lanes), np.uint64)
    for part in _barriers(group, site):
        cells, lanes = part.region.views[8][part.start // 8 :], len(part.pointers.lanes)
        states = []
        arrivals = zip(
            spread(part.indices(8), lanes).tolist(), spread(part.share_of(counts), lanes).tolist(), strict=True
        )
        for index, count in arrivals:
            states.append(state := cells.item(index))
            phase, expected = state >> _PHASE, max(0, (state >> _EXPECTED & _COUNT_MASK) - count * drops)
            if (pending := (state & _COUNT_MASK) - count) <= 0:
                phase, pending = phase + 1 & _COUNT_MASK, expected
            cells[index] = phase << _PHASE | expected << _EXPECTED | pending
        found[slice(None) if part.selection is None else part.selection] = states
    return found


@decodes("mbarrier", when=r"\.(init|inval)\b")
def set_up(op: Decoding) -> Step:
    read_count = op.source(1, "u32") if op.required("init", "inval") == "init" else None
    site = _site(op, 0, arrives=True)

    def step(group: Group) -> None:
        state = ~np.zeros(1, np.uint64)
        if read_count:
            state = (read_count(group) & _COUNT_MASK).astype(np.uint64) * (1 << _EXPECTED | 1)
        for part in addressing.resolve(group, site):
            part.write(part.share_of(state), 0)
            part.mark_written()

    return step


@decodes("mbarrier", when=r"\.arrive")
def arrive(op: Decoding) -> Step:
    drops = op.required("arrive", "arrive_drop") == "arrive_drop"
    op.flag("noComplete")
    target, site = op.writer(op.operands[0]), _site(op, 1, arrives=True)
    read_count = op.reader((*op.operands, _ONE)[2], "u32")

    def step(group: Group) -> None:
        group[target] = _arrive(group, site, read_count(group), drops)

    return step


@decodes("mbarrier", when=r"\.test_wait")
def has_phase_ended(op: Decoding) -> Step:
    op.flag("test_wait")
    by_parity, op.polls = op.flag("parity"), True
    target, site = op.writer(op.operands[0]), _site(op, 1, arrives=False)
    read_awaited = op.source(2, "u32" if by_parity else "u64")

    def step(group: Group) -> None:
        phases = np.empty(len(group.lanes), np.uint64)
        for part in _barriers(group, site):
            phases[slice(None) if part.selection is None else part.selection] = part.read(8, 0) >> _PHASE
        group[target] = (phases ^ read_awaited(group) >> (0 if by_parity else _PHASE)) & 1 == 1

    return step


@decodes("cp", when=r"^cp\.async\.mbarrier\.arrive")
def arrive_after_copies(op: Decoding) -> Step:
    """Complete the copies at once, and arrive. A read that does not wait still races."""
    op.ignore("async|mbarrier|arrive")
    counts = np.array([op.flag("noinc")], np.uint32)
    site = _site(op, 0, arrives=True)

    def step(group: Group) -> None:
        complete_copies(group, newest_left=-1)
        if counts[0]:
            _arrive(group, site, counts)

    return step
