"""Logs what a sample of blocks runs and touches, and counts what can be counted at once."""

import functools
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from workbench.backends.emulator.execution.decoding import Decoding
from workbench.backends.emulator.execution.flow import Block
from workbench.backends.emulator.execution.group import Frame, Group
from workbench.backends.emulator.execution.latch import Latch
from workbench.backends.emulator.execution.machine import Machine
from workbench.backends.emulator.execution.observer import Observer
from workbench.backends.emulator.memory.access import Access
from workbench.backends.emulator.memory.regions import Region
from workbench.backends.emulator.metering.expansions import MEMORY
from workbench.backends.emulator.metering.loops import Loop, counted_loops
from workbench.backends.emulator.metering.requests import (
    bank_passes,
    distinct,
    in_sectors,
    pile_ups,
    pile_ups_by_sector,
    sectors_by_warp,
)
from workbench.backends.emulator.metering.steering import steering_loads
from workbench.backends.emulator.ptx.syntax import Instruction
from workbench.core.card import WARP
from workbench.core.job import Array
from workbench.core.profile import Rates
from workbench.core.tally import Tally
from workbench.core.workload import Work

BLOCK_SHIFT, _WARP_SHIFT = 34, 42
_COMBINED = re.compile(r"\.(?:add|min|max|and|or|xor)\.[sub]32|\.add\.u64")
_MOST_LOGGED = 2_500_000


@dataclass(slots=True, eq=False)
class Touch:
    """One access to global memory, by all the lanes that make it together."""

    op: Decoding
    region: Region
    verb: str
    weight: float
    sectors: Array | None
    """Each block's distinct ones, with the block above BLOCK_SHIFT. None once the log is full."""
    requests: float
    spread: float
    """Sectors to a request."""
    nbytes: float
    """Like `requests`, for the whole grid, as is `passes` for an atomic."""
    skips_l1: bool
    passes: Array | None = None
    latency: float = 0


@dataclass(slots=True)
class Visit:
    block: Block | None
    """None for a barrier."""
    warps: Array
    weight: float
    starts_a_round: bool = False
    touches: list[Touch] = field(default_factory=list)
    passes: dict[Decoding, float] = field(default_factory=dict)
    """Through the banks, for a request of each instruction that needs more than one."""


class Meter(Observer):
    def __init__(
        self, machine: Machine, weights: Array, rates: Rates, may_leap: bool, on_steering: Callable[[Region], None]
    ) -> None:
        """`weights` are the blocks of the grid that each of the sample's stands for."""
        self._rates, self._on_steering = rates, on_steering
        self.warps_per_block, routines = machine.lanes_per_block // WARP, machine.routines.values()
        self._by_warp = np.repeat(weights, self.warps_per_block)
        self.work = defaultdict[Work, Tally[int | None]](Tally)
        self.local_bytes = Tally[int | None]()
        self.visits: list[Visit] = []
        self.touches: list[Touch] = []
        self.leaps: list[tuple[int, int, float]] = []
        """The touches from one place to another were followed by so many times as many, which were not run."""
        self.counts = defaultdict[Block, list[float]](lambda: [0.0, 0.0])
        """The warps and the lanes of the whole grid that run each."""
        self.steering, self._logged, self._weight = steering_loads(routines), 0, 1.0
        self._packs = {op: pack for r in routines for block in r.blocks for op, pack in _packs_in(block)}
        loops = [self._loop(*each) for routine in routines for each in counted_loops(routine) if may_leap]
        self._loops_of = {b: own for r in routines for b in r.blocks if (own := [e for e in loops if b in e.blocks])}
        self._tops = {each.successors[0] for r in routines for each in r.blocks if isinstance(each.control, Latch)}
        self._headed = {each.blocks[0]: each for each in loops}
        self.breakpoints = [
            *(each for loop in loops for each in loop.breakpoints()),
            *(
                (block, at, functools.partial(self._at, op))
                for routine in routines
                for block in routine.blocks
                for at, op in enumerate(block.decoded)
                if op.name in MEMORY and ".param" not in op.instruction.spelling
            ),
        ]
        self._op: Decoding | None = None

    def _loop(self, blocks: list[Block], tests: list[tuple[Block, int]]) -> Loop:
        start = 0

        def on_start() -> None:
            nonlocal start
            start = len(self.touches)

        return Loop(
            blocks, tests, lambda run, leapt: self.leaps.append((start, len(self.touches), leapt / run)), on_start
        )

    def _at(self, op: Decoding, group: Group) -> None:
        self._op = op

    def executed(self, group: Group, block: Block) -> None:
        if loop := self._headed.get(block):
            loop.begin_round()
        if not block.decoded:
            return
        if (known := group.derived.get("#metered")) is None:
            warps = distinct(by_lane := group.lanes // WARP)
            known = group.derived["#metered"] = warps, self._by_warp[warps].sum(), self._by_warp[by_lane].sum()
        weight, frame, within = 1.0, group.frame, block
        while True:
            for loop in self._loops_of.get(within, ()):
                weight *= loop.weight
            caller, call = frame.caller, frame.call
            if not (caller and call):
                break
            frame, within = caller, call
        counts, self._weight = self.counts[block], weight
        counts[0] += weight * known[1]
        counts[1] += weight * known[2]
        self.visits.append(Visit(block, known[0], weight, block in self._tops))

    def barrier(self, lanes: Array, frame: Frame, instruction: Instruction, for_whole_block: bool) -> None:
        self.visits.append(Visit(None, lanes[:0], 1))

    def accessed(self, access: Access, values: list[Array] | None = None) -> None:
        if (op := self._op) is None or (space := access.region.space) == "param":
            return
        if op in self.steering and space == "global" and access.site.verb != "writes":
            self._on_steering(access.region)
        if space == "local":
            self.local_bytes[access.site.line] += self._requests(access) * WARP * access.site.width * self._weight
        if space == "global":
            self._global(op, access)
        elif space == "shared":
            self._shared(op, access)
        elif access.pointers.span:  # a lane's own place in local or constant memory takes a pass of its own
            keys = distinct(access.pointers.lanes // WARP << _WARP_SHIFT | access.pointers.relative)
            self._count(Work.L1_PASSES, access, self._by_warp[keys >> _WARP_SHIFT].sum() * -(-access.site.width // 4))
        elif space == "local":
            self._count(Work.L1_PASSES, access, self._requests(access) * -(-access.site.width // 4))

    def _count(self, work: Work, access: Access, amount: float) -> None:
        self.work[work][access.site.line] += amount * self._weight

    def _requests(self, access: Access) -> float:
        if (requests := access.pointers.derived.get("#requests")) is None:
            requests = access.pointers.derived["#requests"] = self._by_warp[
                distinct(access.pointers.lanes // WARP)
            ].sum()
        return float(requests)

    def _shared(self, op: Decoding, access: Access) -> None:
        requests, width = self._requests(access), access.site.width
        if access.site.verb == "updates":
            spelling, operand = op.instruction.spelling, op.operands[-1]
            # A card counts lanes that all add one in a single pass, and has no shared atomic for floats.
            is_count = ".add.u32" in spelling and getattr(operand, "value", None) == 1
            passes = float(self._by_warp @ pile_ups(access, len(self._by_warp), is_count))
            is_swap = any(each in spelling for each in (".f", ".bf", "64"))
            self._count(Work.SHARED_SWAPS if is_swap else Work.SHARED_ATOMICS, access, passes)
            self.visits[-1].passes[op] = passes / requests * (3 * self._rates.shared_latency if is_swap else 1)
            return
        if pack := self._packs.get(op):
            size, offset = pack
            if not ((access.region.base + access.start - offset) | access.pointers.varying_bits) % size:
                if offset:
                    self._count(Work.ISSUE, access, -requests)
                    return
                width = size
        passes, fewest = bank_passes(access, width, self._by_warp)
        self._count(Work.SHARED_PASSES, access, passes)
        self._count(Work.CONFLICTS, access, passes - fewest)
        if passes > 2 * requests:
            self.visits[-1].passes[op] = round(passes / requests)

    def _global(self, op: Decoding, access: Access) -> None:
        site, requests, by_warp = access.site, self._requests(access), self._by_warp
        keys = sectors_by_warp(access)
        warps, lines = keys >> _WARP_SHIFT, distinct(keys >> 2)
        sectors, tags = float(by_warp[warps].sum()), float(by_warp[lines >> _WARP_SHIFT - 2].sum())
        nbytes = float(by_warp[access.pointers.lanes // WARP].sum()) * site.width
        passes, fewest = (
            bank_passes(access, site.width, by_warp) if tags > requests or site.width > 4 else (requests,) * 2
        )
        passes = max(passes, tags * self._rates.tag_cycles / self._rates.l1_cycles)
        self._count(Work.L1_PASSES, access, passes)
        self._count(Work.SCATTERED_PASSES, access, passes - fewest)
        self._count(Work.SECTORS, access, sectors * (site.verb != "updates"))
        if site.verb == "writes":
            self._count(Work.WRITE_SECTORS, access, sectors)
            self._count(Work.WRITE_REQUESTS, access, tags)
            self._count(Work.SPARE_REQUESTS, access, max(0, tags - max(requests, nbytes / 128)))
        logged, piles = None, None
        if self._logged < _MOST_LOGGED:
            logged = warps // self.warps_per_block << BLOCK_SHIFT | in_sectors(keys)
            logged = logged if site.verb == "updates" else distinct(logged)
            self._logged += len(logged)
        if site.verb == "updates":
            # The assembler combines a warp's integers for one address before it sends them.
            is_merged = _COMBINED.search(op.instruction.spelling) and not access.pointers.span
            piles = np.ones(len(keys)) if is_merged else pile_ups_by_sector(access, keys)
            self._count(Work.ATOMIC_SECTORS, access, float(by_warp[warps] @ piles))
        skips_l1 = site.strong or ".cg" in op.instruction.spelling or site.verb == "updates"
        touch = Touch(
            op, access.region, site.verb, self._weight, logged, requests, sectors / requests, nbytes, skips_l1, piles
        )
        self.touches.append(touch)
        self.visits[-1].touches.append(touch)
        if passes > 2 * requests:
            self.visits[-1].passes[op] = round(passes / requests)


def _packs_in(block: Block) -> Iterator[tuple[Decoding, tuple[int, int]]]:
    """Shared accesses to neighbouring words, which the assembler may make one: its size, and each one's place."""
    by_base = defaultdict[tuple[str, str | None, int], dict[int, Decoding]](dict)
    for op in block.decoded:
        site = op.site or op.store
        if op.name in ("ld", "st") and site and site.space == "shared" and site.width <= 8 and not site.volatile:
            by_base[op.name, site.address.base, site.width][site.address.offset] = op
    for (_, _, width), ops in by_base.items():
        for size in (each for each in (16, 8) if each > width):
            for start in [each for each in ops if each % size == 0]:
                if all(start + at in ops for at in range(0, size, width)):
                    yield from ((ops.pop(start + at), (size, at)) for at in range(0, size, width))
