"""Loads that the source never asked for.

The compiler turns `if (mine) sum += s[3]` into a load by every thread and a selection afterwards. It dares to only at a
fixed address. Such a load is checked once the selection shows which threads wanted it.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from workbench.emulator.access import Access, Pointers
from workbench.emulator.decoding import Decoding
from workbench.emulator.flow import Block, Routine
from workbench.emulator.group import Group
from workbench.emulator.inspection.order import Order
from workbench.emulator.inspection.targets import users_of
from workbench.emulator.site import Site
from workbench.emulator.syntax import Name
from workbench.model.job import Array

if TYPE_CHECKING:
    from workbench.emulator.batch import Batch

_CHEAP = ("add", "sub", "mul", "mad", "fma", "min", "max", "neg", "abs", "cvt", "setp")
_MOST_CHEAP_STEPS = 2

_Guard = tuple[str, Block, int]
"""A register that comes of the load, and the place of the instruction that may discard it."""


class Speculation:
    def __init__(self, routines: Iterable[Routine], order: Order, check: Callable[[Access], None]) -> None:
        self._order, self._check = order, check
        self.sites: set[Site] = set()
        for routine in routines:
            for block in routine.blocks:
                for position, op in enumerate(block.decoded):
                    site = op.site
                    if not site or site.space != "shared" or site.strong:
                        continue
                    is_fixed = not routine.function.register_type(site.address.base or "")
                    if is_fixed and (guards := _guards(op, block, position, _MOST_CHEAP_STEPS)) is not None:
                        self.sites.add(site)
                        for guard in guards:
                            self._watch(site, *guard)

    def start_batch(self, batch: "Batch") -> None:
        self._width = batch.width
        self._postponed: dict[Site, tuple[Access, Array]] = {}
        """Each with every lane's stamp when it last made the load, or -1."""

    def postpone(self, access: Access) -> None:
        earlier, lanes = self._postponed.get(access.site), access.pointers.lanes
        stamps = earlier[1] if earlier else np.full(self._width, -1, np.int64)
        stamps[lanes] = self._order.stamps(lanes)
        self._postponed[access.site] = access, stamps

    def _watch(self, site: Site, register: str, block: Block, position: int) -> None:
        guard, (step, dead) = block.decoded[position], block.steps[position]
        first_is_ours = guard.operands[1] == Name(register)
        if guard.name == "selp":
            condition, keeps_if = guard.source(3, "pred"), first_is_ours
        else:
            condition, keeps_if = guard.source(2 if first_is_ours else 1, "pred"), guard.name == "and"

        def check_then_step(group: Group) -> None:
            if group.batch.inspector and site in self._postponed:
                access, stamps = self._postponed[site]
                # Past a barrier it is too late to ask what the load raced with.
                wanted = (condition(group) == keeps_if) & (stamps[group.lanes] == self._order.stamps(group.lanes))
                if np.count_nonzero(wanted):
                    self._check(replace(access, pointers=Pointers(access.pointers.source, group.lanes[wanted])))
            step(group)

        block.steps[position] = check_then_step, dead


def _guards(op: Decoding, block: Block, position: int, steps: int) -> list[_Guard] | None:
    """None if some use of the instruction's results has no guard."""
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
