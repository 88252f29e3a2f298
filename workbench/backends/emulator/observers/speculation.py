"""Loads that the source never asked for.

The compiler turns `if (mine) sum += s[3]` into a load by every thread and a selection afterwards. It dares to only at a
fixed address. Such a load is checked once the selection shows which threads wanted it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from workbench.backends.emulator.execution.batch import Batch
from workbench.backends.emulator.execution.decoding import Decoding, Step
from workbench.backends.emulator.execution.flow import Block, Routine
from workbench.backends.emulator.execution.group import Group
from workbench.backends.emulator.execution.observer import Observer
from workbench.backends.emulator.memory.access import Access, Pointers
from workbench.backends.emulator.memory.site import Site
from workbench.backends.emulator.observers.dataflow import users_of
from workbench.backends.emulator.observers.happens_before import HappensBefore
from workbench.backends.emulator.ptx.syntax import Name
from workbench.core.job import Array

_CHEAP = ("add", "sub", "mul", "mad", "fma", "min", "max", "neg", "abs", "cvt", "mov", "setp")
_MOST_CHEAP_STEPS = 2

_Guard = tuple[str, Block, int]
"""A register that comes of the load, and the place of the instruction that may discard it."""


class Checker(Observer):
    def check(self, access: Access, values: list[Array] | None = None) -> None:
        """Like `accessed`, for global and shared memory, but of the lanes whose source asked for the access."""


class Speculation(Observer):
    """Passes accesses on to the checkers, holding back a speculative load until its selection."""

    def __init__(self, routines: Iterable[Routine], order: HappensBefore, checkers: Sequence[Checker]) -> None:
        self._order, self._checkers, self._sites, self.breakpoints = order, checkers, set[Site](), []
        for routine in routines:
            for block in routine.blocks:
                for position, op in enumerate(block.decoded):
                    site = op.site
                    if not site or site.space != "shared" or site.strong:
                        continue
                    is_fixed = not routine.function.register_type(site.address.base or "")
                    if is_fixed and (guards := _guards(op, block, position, _MOST_CHEAP_STEPS)) is not None:
                        self._sites.add(site)
                        self.breakpoints += [self._breakpoint(site, *guard) for guard in guards]

    def start_batch(self, batch: Batch) -> None:
        self._width = batch.width
        self._postponed: dict[Site, tuple[Access, Array]] = {}
        """Each with every lane's stamp when it last made the load, or -1."""

    def accessed(self, access: Access, values: list[Array] | None = None) -> None:
        if access.site not in self._sites:
            for checker in self._checkers if access.region.space in ("global", "shared") else ():
                checker.check(access, values)
            return
        earlier, lanes = self._postponed.get(access.site), access.pointers.lanes
        stamps = earlier[1] if earlier else np.full(self._width, -1, np.int64)
        stamps[lanes] = self._order.stamps(lanes)
        self._postponed[access.site] = access, stamps

    def _breakpoint(self, site: Site, register: str, block: Block, position: int) -> tuple[Block, int, Step]:
        guard = block.decoded[position]
        first_is_ours = guard.operands[1] == Name(register)
        if guard.name == "selp":
            condition, keeps_if = guard.source(3, "pred"), first_is_ours
        else:
            condition, keeps_if = guard.source(2 if first_is_ours else 1, "pred"), guard.name == "and"

        def check(group: Group) -> None:
            if site in self._postponed:
                access, stamps = self._postponed[site]
                # Past a barrier it is too late to ask what the load raced with.
                wanted = (condition(group) == keeps_if) & (stamps[group.lanes] == self._order.stamps(group.lanes))
                for checker in self._checkers if np.count_nonzero(wanted) else ():
                    checker.check(replace(access, pointers=Pointers(access.pointers.source, group.lanes[wanted])))

        return block, position, check


def _guards(op: Decoding, block: Block, position: int, steps: int) -> list[_Guard] | None:
    """The selections that may discard an instruction's results. None if some use has none."""
    guards: list[_Guard] = []
    for name in op.writes:
        for user, place in users_of(name, block, position + 1):
            if user.name in (("and", "or") if op.name == "setp" else ("selp",)):
                guards.append((name, *place))
            elif steps and user.name in _CHEAP and (further := _guards(user, *place, steps - 1)) is not None:
                guards += further
            else:
                return None
    return guards
