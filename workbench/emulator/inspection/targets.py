"""What the code alone shows about a kernel's accesses."""

from collections import defaultdict
from collections.abc import Iterable

from workbench.emulator.flow import Routine
from workbench.emulator.site import Site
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
    """Reads of such a buffer cannot race, so they need no history, and most of a kernel's traffic is such reads."""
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


def speculated_loads(routine: Routine) -> list[Site]:
    """Loads of a fixed shared address that only feed a selection.

    The compiler turns `mine ? value : 0` into such a load by every thread, which the source never asked for.
    """
    ops = [op for block in routine.blocks for op in block.decoded]
    needed = {name for op in ops if op.name != "selp" for name in op.reads}
    return [
        op.site
        for op in ops
        if op.site
        and op.site.space == "shared"
        and not op.site.strong
        and not routine.function.register_type(op.site.address.base or "")
        and needed.isdisjoint(op.writes)
    ]
