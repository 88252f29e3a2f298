"""What the code alone shows about a kernel's accesses."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from workbench.emulator.decoding import Decoding
from workbench.emulator.flow import Block, Routine
from workbench.emulator.site import Site
from workbench.emulator.syntax import Address, Name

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


def first_guesses(routine: Routine) -> list[Site]:
    """Plain loads that start a compare-and-swap loop. A stale value only costs the loop another round."""
    ops = [op for block in routine.blocks for op in block.decoded]
    swaps = [op for op in ops if op.name == "atom" and ".cas" in op.instruction.spelling]
    writers: defaultdict[str, list[Decoding]] = defaultdict(list)
    for op in ops if swaps else ():
        for name in op.writes:
            writers[name].append(op)

    def target(address: Address) -> Address:
        while len(found := writers[address.base or ""]) == 1 and found[0].name in ("mov", "cvta") and found[0].reads:
            address = Address(min(found[0].reads), address.offset)
        return address

    guesses = []
    for swap in swaps:
        _, address, expected, *_ = swap.instruction.operands
        reached: set[Decoding] = set()
        pending = [expected.text] if isinstance(expected, Name) else []
        while pending:
            for op in set(writers[pending.pop()]) - reached:
                reached.add(op)
                pending += () if op.name in _LOADS else op.reads
        if isinstance(address, Address):
            guesses += [op.site for op in reached if op.site and target(op.site.address) == target(address)]
    return guesses


def speculated_loads(routine: Routine) -> list[Site]:
    """Loads of a fixed shared address that only feed a selection.

    The compiler turns `mine ? value : 0` into such a load by every thread, which the source never asked for.
    """
    return [
        op.site
        for block in routine.blocks
        for position, op in enumerate(block.decoded)
        if op.site
        and op.site.space == "shared"
        and not op.site.strong
        and not routine.function.register_type(op.site.address.base or "")
        and all(user.name == "selp" for name in op.writes for user in _users(name, block, position + 1))
    ]


def _users(register: str, block: Block, position: int) -> Iterator[Decoding]:
    """The instructions that may read the value that a register holds at this place."""
    seen: set[Block] = set()
    pending = [(block, position)]
    while pending:
        block, position = pending.pop()
        for op in block.decoded[position:]:
            if register in op.reads:
                yield op
            if register in op.writes:
                break
        else:
            following = {each for each in block.successors if register in each.live_in} - seen
            seen |= following
            pending += [(each, 0) for each in following]
