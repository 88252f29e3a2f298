"""Finds stores of a value that was computed from a variable with no first value, as in `float sum; sum += x[i];`.

The compiler leaves such a variable's register unwritten. It does the same for one that only some paths set and use,
so a store counts only if its value is undefined on every path to it.
"""

from collections.abc import Iterable

from workbench.backends.emulator.execution.batch import Batch
from workbench.backends.emulator.execution.decoding import Decoding
from workbench.backends.emulator.execution.flow import Block, Routine
from workbench.backends.emulator.memory.access import Access
from workbench.backends.emulator.memory.site import Site
from workbench.backends.emulator.observers.speculation import Checker
from workbench.core.job import Array

# Bit operations are left out: they are how the compiler fills an undefined word piece by piece.
_ARITHMETIC = {
    "add", "sub", "mul", "mad", "fma", "div", "min", "max", "neg", "abs", "sqrt", "rsqrt", "rcp", "ex2", "lg2",
    "setp", "mma", "wmma",
}  # fmt: skip
_COPIES = {"mov", "cvt", "shfl"}

_Undefined = dict[str, int]
"""For each undefined register, the line that first computed with it, or zero if it has only been copied."""


class UnsetValues(Checker):
    def __init__(self, routines: Iterable[Routine]) -> None:
        self._lines = {site: line for each in routines for site, line in _stores_of_unset_values(each).items()}

    def start_batch(self, batch: Batch) -> None:
        self._batch = batch

    def check(self, access: Access, values: list[Array] | None = None) -> None:
        if line := self._lines.get(access.site):
            batch = self._batch
            lanes, place = access.pointers.lanes, batch.machine.naming.element(access.region, access.offset_of(0))
            message = (
                f"{batch.who(lanes[0]).capitalize()} computes with a variable that was never given a value, and the "
                f"result reaches {place}. Local variables do not start at zero: give it a first value, as in "
                "float sum = 0."
            )
            batch.report("uninitialized", message, line, lanes)


def _stores_of_unset_values(routine: Routine) -> dict[Site, int]:
    """The stores of an undefined value, each with the line that first uses the variable."""
    unset = {name: 0 for name in routine.entry.live_in if routine.function.register_type(name)}
    at_start: dict[Block, _Undefined] = {routine.entry: unset}
    pending = {routine.entry} if unset else set()
    stores: dict[Site, int] = {}
    while pending:
        pending.remove(block := min(pending, key=lambda each: each.rank))
        undefined = dict(at_start[block])
        for op in block.decoded:
            if op.store:
                stores[op.store] = max((undefined.get(name, 0) for name in op.reads), default=0)
            _follow(op, undefined)
        for successor in block.successors:
            known = at_start.get(successor)
            merged = undefined if known is None else {n: known[n] or undefined[n] for n in known if n in undefined}
            if merged != known:
                at_start[successor] = merged
                pending.add(successor)
    return {site: line for site, line in stores.items() if line}


def _follow(op: Decoding, undefined: _Undefined) -> None:
    lines = [undefined[name] for name in op.reads if name in undefined]
    if op.name == "selp":
        spreads = any(name in undefined and op.function.register_type(name) == "pred" for name in op.reads)
    else:
        packs = op.name in ("mov", "cvt") and len(lines) < len(op.reads)
        spreads = bool(lines) and not packs and (op.name in _ARITHMETIC or op.name in _COPIES)
    for name in op.writes:
        if spreads and not (op.name == "shfl" and op.function.register_type(name) == "pred"):
            undefined[name] = max(lines) or (0 if op.name in _COPIES else op.line or 0)
        else:
            undefined.pop(name, None)
