"""Proves, from the code alone, which of a kernel's arguments it never writes through.

Reads of such a buffer cannot race, so they need no history, and most of a kernel's traffic is such reads.
"""

from collections import defaultdict
from collections.abc import Iterable

from workbench.emulator.flow import Routine
from workbench.emulator.syntax import Address

_ANYWHERE = "#anywhere"
_LOADS = ("ld", "ldu", "atom")


def _stores(routine: Routine) -> Iterable[str]:
    """The base registers of the instructions that may write global memory."""
    for block in routine.blocks:
        for op in block.decoded:
            modifiers = set(op.instruction.spelling.replace("::cta", "").split("."))
            if modifiers & {"st", "atom", "red", "store"} and not modifiers & {"shared", "local", "param"}:
                yield from (each.base for each in op.instruction.operands if isinstance(each, Address) and each.base)


def parameters_never_written(kernel: Routine, callees: Iterable[Routine]) -> set[str]:
    if any(next(iter(_stores(each)), None) for each in callees):
        return set()
    parameters = {each.name for each in kernel.function.parameters}
    sources: defaultdict[str, set[str]] = defaultdict(set)
    for block in kernel.blocks:
        for op in block.decoded:
            reads = op.reads
            if op.name in _LOADS and not reads & parameters:
                # A pointer that comes out of memory or out of a call could point anywhere.
                reads = {_ANYWHERE} if op.instruction.spelling.endswith("64") else set()
            for name in op.writes:
                sources[name] |= reads
    reached, pending = set(), list(_stores(kernel))
    while pending:
        if (name := pending.pop()) not in reached:
            reached.add(name)
            pending += sources[name]
    return set() if _ANYWHERE in reached else parameters - reached
