"""Finds accesses to the same bytes by different threads, one of them a write, that nothing puts in order."""

import itertools
from enum import IntEnum

import numpy as np

from workbench.backends.emulator.execution.batch import Batch
from workbench.backends.emulator.execution.group import Frame
from workbench.backends.emulator.execution.machine import Machine
from workbench.backends.emulator.memory.access import Access
from workbench.backends.emulator.memory.regions import Region
from workbench.backends.emulator.observers.barrier_log import BarrierLog
from workbench.backends.emulator.observers.dataflow import first_guesses, parameters_never_written
from workbench.backends.emulator.observers.happens_before import SITE_MASK, HappensBefore
from workbench.backends.emulator.observers.shadow_memory import ShadowMemory
from workbench.backends.emulator.observers.signals import awaited, consulted, peeks, scoped_to_block
from workbench.backends.emulator.observers.speculation import Checker
from workbench.backends.emulator.ptx.syntax import Instruction
from workbench.backends.emulator.ptx.values import spread
from workbench.core.card import WARP
from workbench.core.finding import Race, RacingAccess
from workbench.core.job import Array, spelled


class _Strength(IntEnum):
    PLAIN, VOLATILE, BLOCK_ATOMIC, ATOMIC, SIGNAL = range(5)


def _may_meet(a: _Strength, b: _Strength) -> bool:
    """Atomics may meet each other. A volatile access may meet only a signal, such as the load that waits for it."""
    return min(a, b) >= _Strength.ATOMIC or {a, b} == {_Strength.VOLATILE, _Strength.SIGNAL}


# The kinds of access, as whether it writes and its strength, and the earlier kinds that each can race with.
_Kind = tuple[bool, _Strength]
_KINDS: list[_Kind] = list(itertools.product((True, False), _Strength))
_RIVALS = {a: [b for b in _KINDS if (a[0] or b[0]) and not _may_meet(a[1], b[1])] for a in _KINDS}
_VERBS = {"reads": "reads", "writes": "writes", "updates": "atomically updates"}


class RaceChecker(Checker):
    def __init__(self, machine: Machine, order: HappensBefore) -> None:
        callees = [each for each in machine.routines.values() if each is not machine.kernel]
        harmless = parameters_never_written(machine.kernel, callees)
        self.written = {region for name, region in machine.pointed_at.items() if name not in harmless}
        # The shared memory that belongs to no variable is the driver's, and its races are the library's own.
        reserved = {region for region in machine.memory.shared if region.variable is None}
        self._order, self._unchecked = order, set(machine.pointed_at.values()) - self.written | reserved
        self._guesses = {site for routine in machine.routines.values() for site in first_guesses(routine)}
        self._awaited = {site for routine in machine.routines.values() for site in awaited(routine)}
        self._peeks = {site for routine in machine.routines.values() for site in peeks(routine)}
        self._of_block = {site for routine in machine.routines.values() for site in scoped_to_block(routine)}
        self._signals = self._awaited | self._peeks | {s for each in machine.routines.values() for s in consulted(each)}
        self._signal_cells: dict[Region, Array] = {}
        """For each word, whether a thread has looked at it for a signal. Writing one needs no fence after it."""
        ops = (op for routine in machine.routines.values() for block in routine.blocks for op in block.decoded)
        self._has_fences = any(op.name in ("membar", "fence") or (op.store and op.store.releases) for op in ops)
        self._flags: dict[Region, ShadowMemory] = {}
        """The cells that a thread has waited on. The waiting orders their volatile accesses."""
        self._can_race = machine.launch.blocks * machine.launch.threads_per_block > 1
        self._histories: dict[tuple[Region, _Kind], ShadowMemory] = {}
        self._sites: dict[tuple[str, int | None], int] = {("accesses", None): 1}
        self._full_barriers = 0
        self._barriers = BarrierLog()
        self._reported: set[object] = set()
        self._landings: set[int | None] = set()
        """The lines of bulk copies to shared memory."""

    def start_batch(self, batch: Batch) -> None:
        self._batch = batch
        self._histories = {key: history for key, history in self._histories.items() if key[0].space != "shared"}
        self._signal_cells = {region: cells for region, cells in self._signal_cells.items() if region.space != "shared"}
        self._flags = {region: flags for region, flags in self._flags.items() if region.space != "shared"}

    def barrier(self, lanes: Array, frame: Frame, instruction: Instruction, for_whole_block: bool) -> None:
        batch = self._batch
        if not self._barriers.is_full:
            whole = len(lanes) == len(batch.blocks) * batch.machine.launch.threads_per_block
            self._barriers.passed(
                batch.blocks if whole else batch.blocks[batch.count_by_block(lanes) > 0], instruction.line
            )

    def check(self, access: Access, values: list[Array] | None = None) -> None:
        if self._can_race and access.site not in self._guesses:
            self._check(access, values, remember=True)

    def copy_started(self, access: Access) -> None:
        self._check(access, None, remember=False)

    def bulk_copy_started(self, access: Access, origins: Array) -> None:
        if access.region.space == "shared":
            self._landings.add(access.site.line)
            self.copy_started(access)

    def _check(self, access: Access, values: list[Array] | None, remember: bool) -> None:
        region, site, lanes = access.region, access.site, access.pointers.lanes
        if site.strong:
            self._order.signalled(site, lanes, within_block=site in self._of_block)
        if region in self._unchecked:
            return
        if self._full_barriers != self._order.full_barriers:
            self._full_barriers = self._order.full_barriers
            for (each, _), outdated in self._histories.items():
                if each.space == "shared":
                    outdated.outdate()
        kind = site.verb != "reads", self._strength(access)
        if site in self._awaited:
            flags = self._flags.setdefault(region, ShadowMemory(region, self._order.flip))
            flags.add(access, self._order.stamps(lanes), 1)
        if self._has_fences and (site in self._signals or kind[1] is _Strength.SIGNAL):
            if region not in self._signal_cells:
                self._signal_cells[region] = np.zeros(len(region.data) // 4, bool)
            self._signal_cells[region][_words(access)] = True
        if kind[1] is _Strength.BLOCK_ATOMIC:
            self._remember(access, kind)  # first, since its own lanes may be of several blocks
        for rival in _RIVALS[kind]:
            history = self._histories.get((region, rival))
            if history and history.is_current and (remember or not rival[0]):
                self._check_against(history, access, values if rival[0] else None, rival, min(kind[1], rival[1]))
        if not remember or kind[1] is _Strength.BLOCK_ATOMIC:
            return
        if values and len(lanes) > 1 and (not site.strong or (site.volatile and region not in self._flags)):
            self._check_lanes_against_each_other(access, values)
        self._remember(access, kind)

    def _remember(self, access: Access, kind: _Kind) -> None:
        region, lanes = access.region, access.pointers.lanes
        if (region, kind) not in self._histories:
            self._histories[region, kind] = ShadowMemory(region, self._order.flip)
        self._histories[region, kind].add(access, self._order.stamps(lanes), self._site_number(access))

    def _strength(self, access: Access) -> _Strength:
        site = access.site
        if site in self._of_block and access.region.space == "global":
            return _Strength.BLOCK_ATOMIC
        if site in self._awaited or (site.strong and not site.volatile and site.verb == "reads"):
            return _Strength.SIGNAL
        if site in self._peeks:
            # One cell of global memory that all test is a flag, such as ends a search. No barrier could order it.
            return (
                _Strength.SIGNAL if access.region.space == "global" and not access.pointers.span else _Strength.ATOMIC
            )
        return _Strength.VOLATILE if site.volatile else _Strength.ATOMIC if site.strong else _Strength.PLAIN

    def _check_against(
        self, history: ShadowMemory, access: Access, values: list[Array] | None, rival: _Kind, weaker: _Strength
    ) -> None:
        lanes, signals = access.pointers.lanes, self._signal_cells.get(access.region)
        is_signal = signals[_words(access)] if signals is not None and rival[1] is not _Strength.PLAIN else False
        rivals = np.zeros(len(lanes), np.int64)
        for earlier in history.earlier(access):
            positions = self._order.unordered(earlier, lanes, not rival[0], is_signal)
            if weaker is _Strength.BLOCK_ATOMIC:
                positions = positions[self._order.in_other_block(earlier[positions], lanes[positions])]
            if len(positions):
                known = rivals[positions]
                positions = positions[(known == 0) | ~self._order.in_other_warp(known, lanes[positions])]
                rivals[positions] = earlier[positions]
        if weaker is _Strength.VOLATILE and access.region in self._flags:
            for waiter in self._flags[access.region].earlier(access):
                rivals[waiter != 0] = 0
        if len(positions := np.flatnonzero(rivals)):
            same = np.full(len(lanes), values is not None)
            for position, value in enumerate(values or ()):
                same &= access.read(value.itemsize, position) == value
            self._report(access, positions, rivals[positions], same[positions], weaker)

    def _check_lanes_against_each_other(self, access: Access, values: list[Array]) -> None:
        lanes = access.pointers.lanes
        first, second = _clashes(access)
        if len(first):
            columns = [spread(value, len(lanes)) for value in values]
            same = np.logical_and.reduce([column[first] == column[second] for column in columns])
            self._report(access, second, self._order.stamps(lanes)[first] | self._site_number(access), same)

    def _site_number(self, access: Access) -> int:
        site = _VERBS[access.site.verb], access.site.line
        if site not in self._sites and len(self._sites) < SITE_MASK:
            self._sites[site] = len(self._sites) + 1
        return self._sites.get(site, 1)

    def _report(
        self, access: Access, positions: Array, rivals: Array, same_value: Array, weaker: _Strength = _Strength.PLAIN
    ) -> None:
        batch, machine, harmless = self._batch, self._batch.machine, bool(same_value.all())
        are_volatile = weaker is _Strength.VOLATILE
        if not harmless:
            positions, rivals = positions[~same_value], rivals[~same_value]
        # A pair from two warps makes the better example, since what mends it mends a pair within one warp too.
        example = int(np.argmax(self._order.in_other_warp(rivals, access.pointers.lanes[positions])))
        positions, rival = np.roll(positions, -example), int(rivals[example])
        lanes = access.pointers.lanes[positions]
        verb, line = list(self._sites)[(rival & SITE_MASK) - 1]
        block, thread = self._order.author(rival)
        place = machine.naming.element(access.region, access.offset_of(positions[0]))
        loses_updates = access.site.verb == "writes" and len(_clashes(access)[0]) > 0
        in_one_warp = not self._order.in_other_warp(np.array([rival]), lanes[:1])[0]
        if harmless:
            advice = "Both write the same value, so the result is not in doubt; one thread's write would do."
        elif weaker is _Strength.BLOCK_ATOMIC:
            advice = (
                "An atomic of block scope, such as atomicAdd_block, is atomic only among the threads of one block. "
                "Between blocks use the plain one, such as atomicAdd."
            )
        elif access.site.awaited_by == "mbarrier" and access.site.verb == "writes":
            advice = "Start a bulk copy only after a barrier shows that all have done with what it replaces."
        elif line in self._landings:
            advice = "A bulk copy has landed only for those who wait on its mbarrier, or meet one who did at a barrier."
        elif machine.clusters.size == 1 and self._order.lacks_only_a_fence(rival, int(lanes[0])):
            advice = (
                f"A signal hands over only what came before its fence, and the access on line {line} did not. "
                "Keep the order: write the data, then fence, then signal. At a cuda::barrier, write before arriving."
            )
            are_volatile = False
        elif (verb, line) == ("reads", access.site.line) and loses_updates:
            advice = "Several threads update one element, so updates are lost: use an atomic, such as atomicAdd."
        elif are_volatile and in_one_warp and not loses_updates and {verb, access.site.verb} == {"reads", "writes"}:
            advice = "volatile was enough while a warp's lanes ran in step. Now they need not: add __syncwarp()."
            harmless = True
        elif block != batch.blocks[lanes[0] // batch.stride] and access.region.space == "shared":
            advice = "__syncthreads() orders only one block: synchronize the cluster between the two."
        elif block != batch.blocks[lanes[0] // batch.stride] and machine.blocks_interact:
            advice = "A lock or flag orders blocks only with a __threadfence() between the write and the signal."
        elif block != batch.blocks[lanes[0] // batch.stride]:
            advice = (
                "Nothing orders different blocks: use an atomic, give each thread its own element, or launch twice."
            )
        elif (verb == _VERBS["updates"]) != (access.site.verb == "updates"):
            advice = "An atomic is safe only against other atomics: put a __syncthreads() between the two."
        elif verb == access.site.verb:
            advice = "Use an atomic, give each thread its own element, or put a barrier between the two."
        elif thread // WARP == lanes[0] % batch.stride // WARP:
            advice = "Even a warp's lanes need not run in step: put __syncthreads() or __syncwarp() between the two."
        else:
            advice = "Put a __syncthreads() between the two."
        advice += " volatile orders nothing." * (are_volatile and not harmless)
        message = (
            f"{batch.who(lanes[0]).capitalize()} {_VERBS[access.site.verb]} {place}, and "
            f"{machine.who(*machine.locate(block, thread))} {verb} it on line {line}, in either order. {advice}"
        )
        pair, race = frozenset((line, access.site.line)), None
        if (key := (pair, harmless, access.region.name)) not in self._reported:
            self._reported.add(key)
            own = self._racer(int(self._order.stamps(lanes)[0]), _VERBS[access.site.verb], access.site.line)
            race = Race(
                place, self._racer(rival, verb, line), own, machine.launch.threads_per_block, bool(same_value.all())
            )
        details = {"severity": "warning" if harmless else "error", "buffer": access.region.name, "count": len(lanes)}
        machine.findings.add(batch.finding("race", message, access.site.line, lanes[0], _cause=race, **details), pair)

    def _racer(self, stamp: int, verb: str, line: int | None) -> RacingAccess:
        machine, (block, thread) = self._batch.machine, self._order.author(stamp)
        who = f"thread {spelled(machine.locate(block, thread)[1], machine.launch.block)}"
        passed = self._order.barriers_passed(stamp)
        return RacingAccess(who, block, thread, line, verb, passed, self._barriers.follow(block))


def _words(access: Access) -> Array:
    """The word of its region at which each lane's access starts."""
    words: Array = (spread(access.indices(1), len(access.pointers.lanes)) + access.start) // 4
    return words


def _clashes(access: Access) -> tuple[Array, Array]:
    """The positions of pairs of lanes that have one address."""
    derived = access.pointers.derived
    if "clashes" not in derived:
        indices = spread(access.indices(1), len(access.pointers.lanes))
        order = np.argsort(indices, kind="stable")
        repeated = np.flatnonzero(np.diff(indices[order]) == 0)
        derived["clashes"] = order[repeated], order[repeated + 1]
    pairs: tuple[Array, Array] = derived["clashes"]
    return pairs
