"""Barriers kept in shared memory, behind cuda::barrier, a block's cuda::pipeline, and Hopper's bulk copies.

The format of such a barrier's eight bytes is the card's own. Ours holds, from the bottom, the arrivals still pending,
the arrivals expected in each phase, and the phase. A bulk copy lands only when a thread waits for the phase that it
ends, so that a missing wait or a wrong phase shows.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from workbench.backends.emulator.execution import addressing, engines
from workbench.backends.emulator.execution.decoding import Decoding, Step, decodes
from workbench.backends.emulator.execution.group import Group
from workbench.backends.emulator.instructions.async_copy import complete_copies
from workbench.backends.emulator.memory.access import Access
from workbench.backends.emulator.memory.site import RELEASE, Site
from workbench.backends.emulator.memory.transactions import Barrier, BulkCopy
from workbench.backends.emulator.ptx.syntax import Immediate
from workbench.backends.emulator.ptx.values import spread
from workbench.core.finding import Rejected
from workbench.core.job import Array

_EXPECTED, _PHASE = 20, 40
_COUNT_MASK = (1 << _EXPECTED) - 1
_ONE = Immediate(1)
_VAIN_WAITS_OF_A_DEADLOCK = 64


def barrier_site(op: Decoding, position: int, arrives: bool) -> Site:
    op.ignore("shared(::cta|::cluster)?|b64|cta|cluster|release|acquire|relaxed")
    return Site("writes" if arrives else "reads", "shared", op.address(position), 8, op.line, True, releases=arrives)


def barriers_at(group: Group, site: Site, addresses: Array | None = None) -> list[Barrier]:
    """Each lane's barrier."""
    found: dict[int, Barrier] = {}
    for part in _resolved(group, site, addresses):
        positions = range(len(group.lanes)) if part.selection is None else part.selection.tolist()
        found |= {at: (part.region, word) for at, word in zip(positions, _words(part).tolist(), strict=True)}
    return [found[position] for position in range(len(group.lanes))]


def _words(part: Access) -> Array:
    return spread(part.indices(8), len(part.pointers.lanes)) + part.start // 8


def _resolved(group: Group, site: Site, addresses: Array | None = None) -> list[Access]:
    parts, batch = addressing.resolve(group, site, addresses), group.batch
    for part in parts:
        # No count is that large, but shared memory starts with every bit set.
        if (unset := part.read(8, 0) >> 63 == 1).any():
            lane = part.pointers.lanes[np.argmax(unset)]
            sync = "__syncthreads()" if part.pointers.owners is None else "synchronize the cluster"
            message = (
                f"{batch.who(lane).capitalize()} uses a barrier that has not been set up. Let one thread call init(), "
                f"then {sync}."
            )
            raise Rejected(batch.finding("barrier", message, site.line, lane, buffer=part.region.name))
        for observer in batch.observers:
            observer.mbarrier_used(part)
    return parts


def _tell(group: Group, site: Site, lanes: Array) -> None:
    for observer in group.batch.observers:
        observer.signalled(site, lanes)


def _state(barrier: Barrier) -> int:
    return int(barrier[0].views[8].item(barrier[1]))


def _arrived(barrier: Barrier) -> int:
    """The arrivals of the present phase."""
    return (_state(barrier) >> _EXPECTED & _COUNT_MASK) - (_state(barrier) & _COUNT_MASK)


def _count(group: Group, barrier: Barrier, arrivals: int, drops: bool = False) -> int:
    """Count arrivals, and end the phase if nothing is left to come. Gives the state before."""
    state = _state(barrier)
    phase, expected = state >> _PHASE, max(0, (state >> _EXPECTED & _COUNT_MASK) - arrivals * drops)
    pending = max(0, (state & _COUNT_MASK) - arrivals)
    if not pending and not group.batch.transactions.expected_bytes[barrier]:
        phase, pending = phase + 1 & _COUNT_MASK, expected
    barrier[0].views[8][barrier[1]] = phase << _PHASE | expected << _EXPECTED | pending
    return state


def _arrive(group: Group, site: Site, counts: Array, drops: bool = False, nbytes: Array | None = None) -> Array:
    """Count the lanes' arrivals, and give the state that each found."""
    barriers, transactions = barriers_at(group, site), group.batch.transactions
    if transactions.copies:  # those of a phase that nobody has waited for
        _land(group, dict.fromkeys(barriers))
    _tell(group, site, group.lanes)
    transactions.note_progress()
    sizes = spread(np.zeros(1, int) if nbytes is None else nbytes, len(barriers)).tolist()
    states = []
    for barrier, count, size in zip(barriers, spread(counts, len(barriers)).tolist(), sizes, strict=True):
        if size:
            transactions.expected_bytes[barrier] += size
        states.append(_count(group, barrier, count, drops))
    return np.array(states, np.uint64)


def _land(group: Group, barriers: Iterable[Barrier]) -> None:
    """Store the copies that alone keep these barriers from ending their phases."""
    by_site = defaultdict[Site, list[BulkCopy]](list)
    for barrier in barriers:
        for copy in _last_to_come(group, barrier):
            by_site[copy.site].append(copy)
    for site, copies in by_site.items():
        copies.sort(key=lambda each: each.lane)
        lanes = np.repeat([each.lane for each in copies], [len(each.addresses) for each in copies])
        addresses, pieces = zip(*((each.addresses, each.pieces) for each in copies), strict=True)
        engines.write(group, site, lanes, np.concatenate(addresses), np.concatenate(pieces))
        _tell(group, RELEASE, np.unique(lanes))
        group.batch.transactions.note_progress()


def _last_to_come(group: Group, barrier: Barrier) -> Iterator[BulkCopy]:
    batch, transactions = group.batch, group.batch.transactions
    while not _state(barrier) & _COUNT_MASK and barrier in transactions.copies:
        copy, expected = transactions.copies[barrier].popleft(), transactions.expected_bytes[barrier]
        if not transactions.copies[barrier]:
            del transactions.copies[barrier]
        if copy.pieces.nbytes > expected:
            message = (
                f"{batch.who(copy.lane).capitalize()} copies {copy.pieces.nbytes:,} bytes, but {_name(group, barrier)} "
                f"expects only {expected:,} more, so its phase ends too early or never. Give expect_tx the bytes, not "
                "the elements, of all the phase's copies."
            )
            raise Rejected(batch.finding("barrier", message, copy.site.line, copy.lane, buffer=barrier[0].name))
        transactions.expected_bytes[barrier] -= copy.pieces.nbytes
        _count(group, barrier, 0)
        yield copy


def _name(group: Group, barrier: Barrier) -> str:
    region, word = barrier
    return group.batch.machine.naming.element(region, 8 * word % region.stride)


@decodes("mbarrier", when=r"\.(init|inval)\b")
def set_up(op: Decoding) -> Step:
    read_count = op.source(1, "u32") if op.required("init", "inval") == "init" else None
    site = barrier_site(op, 0, arrives=True)

    def step(group: Group) -> None:
        state = ~np.zeros(1, np.uint64)
        if read_count:
            state = (read_count(group) & _COUNT_MASK).astype(np.uint64) * (1 << _EXPECTED | 1)
        for part in addressing.resolve(group, site):
            part.write(part.share_of(state), 0)
            part.mark_written()
            for observer in group.batch.observers if read_count else ():
                observer.mbarrier_set_up(part)

    return step


@decodes("mbarrier", when=r"\.arrive")
def arrive(op: Decoding) -> Step:
    drops = op.required("arrive", "arrive_drop") == "arrive_drop"
    op.flag("noComplete")
    read_bytes = op.source(2, "u32") if op.flag("expect_tx") else None
    target, site = op.writer(op.operands[0]), barrier_site(op, 1, arrives=True)
    read_count = op.reader(_ONE if read_bytes else (*op.operands, _ONE)[2], "u32")

    def step(group: Group) -> None:
        group[target] = _arrive(group, site, read_count(group), drops, read_bytes(group) if read_bytes else None)

    return step


@decodes("mbarrier", when=r"^mbarrier\.expect_tx")
def expect_bytes(op: Decoding) -> Step:
    op.flag("expect_tx")
    site, read_bytes = barrier_site(op, 0, arrives=False), op.source(1, "u32")

    def step(group: Group) -> None:
        _land(group, dict.fromkeys(barriers := barriers_at(group, site)))
        for barrier, size in zip(barriers, spread(read_bytes(group), len(barriers)).tolist(), strict=True):
            group.batch.transactions.expected_bytes[barrier] += size

    return step


@decodes("mbarrier", when=r"\.(test|try)_wait")
def has_phase_ended(op: Decoding) -> Step:
    blocks, by_parity, op.polls = op.required("test_wait", "try_wait") == "try_wait", op.flag("parity"), True
    target, site = op.writer(op.operands[0]), barrier_site(op, 1, arrives=False)
    read_awaited = op.source(2, "u32" if by_parity else "u64")

    def step(group: Group) -> None:
        parts, transactions = _resolved(group, site), group.batch.transactions
        awaited = read_awaited(group) >> (0 if by_parity else _PHASE)
        ended = np.empty(len(group.lanes), bool)
        for part in parts:
            if transactions.copies:
                waits = spread((part.read(8, 0) >> _PHASE ^ part.share_of(awaited)) & 1 == 0, len(part.pointers.lanes))
                _land(group, [(part.region, word) for word in np.unique(_words(part)[waits]).tolist()])
            phases = part.read(8, 0) >> _PHASE
            ended[slice(None) if part.selection is None else part.selection] = (phases ^ part.share_of(awaited)) & 1
        _tell(group, site, group.lanes)
        group[target] = ended
        if blocks:
            vain = transactions.vain_waits[group.lanes] = (transactions.vain_waits[group.lanes] + 1) * ~ended
            longest = int(np.argmax(vain))
            if vain[longest] == _VAIN_WAITS_OF_A_DEADLOCK:
                transactions.stalled[barriers_at(group, site)[longest]] = group.lanes[longest], site.line
            elif vain[longest] > 2 * _VAIN_WAITS_OF_A_DEADLOCK and transactions.stalled:
                _report_any_deadlock(group)

    return step


def _report_any_deadlock(group: Group) -> None:
    """Raises Rejected if every thread that is left waits, and so none can end a phase."""
    batch = group.batch
    is_stuck = ~batch.alive | (batch.transactions.vain_waits > _VAIN_WAITS_OF_A_DEADLOCK)
    for waiters in (each for queue in batch.scheduler.rendezvous.waiting.values() for each in queue):
        is_stuck[waiters.lanes] = True
    if not is_stuck.all():
        return
    # A phase that has begun and cannot end is the cause. Barriers that nobody reaches follow from it.
    barrier = max(batch.transactions.stalled, key=_arrived)
    lane, line = batch.transactions.stalled[barrier]
    state, nbytes = _state(barrier), batch.transactions.expected_bytes[barrier]
    pending, expected = state & _COUNT_MASK, state >> _EXPECTED & _COUNT_MASK
    if not pending:
        cause = f"it expects {nbytes:,} more bytes than its copies bring. Give expect_tx exactly their bytes."
    elif pending < expected:
        cause = f"only {expected - pending} of its {expected} arrivals come. Check the count that it was set up with."
    else:
        cause = (
            f"nobody arrives in its phase {state >> _PHASE}. Check the parity: a barrier's first phase is awaited "
            "with 0, its second with 1, and so on in turn."
        )
    message = f"{batch.who(lane).capitalize()} waits at {_name(group, barrier)} for ever: {cause}"
    raise Rejected(batch.finding("barrier", message, line, lane, buffer=barrier[0].name))


@decodes("cp", when=r"^cp\.async\.mbarrier\.arrive")
def arrive_after_copies(op: Decoding) -> Step:
    """Complete the copies at once, and arrive. A read that does not wait still races."""
    op.ignore("async|mbarrier|arrive")
    counts = np.array([op.flag("noinc")], np.uint32)
    site = barrier_site(op, 0, arrives=True)

    def step(group: Group) -> None:
        complete_copies(group, newest_left=-1)
        if counts[0]:
            _arrive(group, site, counts)

    return step
