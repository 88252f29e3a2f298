"""What the code alone shows about a kernel's accesses."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import IntEnum

from workbench.backends.emulator.execution.decoding import Decoding
from workbench.backends.emulator.execution.flow import Block, Routine
from workbench.backends.emulator.memory.site import Site
from workbench.backends.emulator.ptx.syntax import Address, Immediate, Name, Operand

_ANYWHERE = "#anywhere"
_LOADS = ("ld", "ldu", "atom")


class Use(IntEnum):
    DROPPED = 0
    COPIED = 1
    COMPUTED = 2


def _stores(routine: Routine) -> Iterable[str]:
    """The base registers of the instructions that may write global memory."""
    for block in routine.blocks:
        for op in block.decoded:
            modifiers = set(op.instruction.spelling.replace("::cta", "").split("."))
            if modifiers & {"st", "atom", "red", "store"} and not modifiers & {"shared", "local", "param"}:
                yield from (each.base for each in op.instruction.operands if isinstance(each, Address) and each.base)


def parameters_never_written(kernel: Routine, callees: Iterable[Routine]) -> set[str]:
    """The pointers that no store derives from. Their reads cannot race, so need no history."""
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
        seen = set()
        while address.base not in seen and len(found := writers[address.base or ""]) == 1:
            seen.add(address.base)
            if (step := _constant_step(found[0])) is None:
                break
            address = Address(min(found[0].reads), address.offset + step)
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


def _constant_step(op: Decoding) -> int | None:
    """What the instruction adds to the one address that it reads, if that is all that it does."""
    _, *sources = op.instruction.operands
    if op.name not in ("mov", "cvta", "add") or sum(isinstance(each, Name) for each in sources) != 1:
        return None
    return sum(
        each.offset if isinstance(each, Name) else int(each.value)
        for each in sources
        if isinstance(each, Name | Immediate)
    )


def uses_of_load(routines: Iterable[Routine], site: Site) -> list[Use]:
    """What becomes of each element that this site reads."""

    def use(register: Operand, block: Block, position: int) -> Use:
        users = users_of(register.text, block, position) if isinstance(register, Name) else ()
        return max((Use.COPIED if user.name == "st" else Use.COMPUTED for user, _ in users), default=Use.DROPPED)

    for routine in routines:
        for block in routine.blocks:
            for position, op in enumerate(block.decoded):
                if op.site is site:
                    # The compiler loads a fixed element of a local array ahead of the test that guards it.
                    if _is_fixed_local(routine, site.address.base or ""):
                        return [Use.DROPPED]
                    return [use(register, block, position + 1) for register in op.elements(0)]
    return [Use.COMPUTED]


def _is_fixed_local(routine: Routine, name: str) -> bool:
    """Whether the register holds one address in the function's local memory, whatever the thread and the data."""
    seen = set()
    while name not in routine.stack_offsets and name not in seen:
        seen.add(name)
        writers = [op for block in routine.blocks for op in block.decoded if name in op.writes]
        if len(writers) == 1 and writers[0].name in ("mov", "cvta", "add", "or") and len(writers[0].reads) == 1:
            (name,) = writers[0].reads
    return name in routine.stack_offsets


def users_of(register: str, block: Block, position: int) -> Iterator[tuple[Decoding, tuple[Block, int]]]:
    """The instructions that may read the value that a register holds at this place, and their own places."""
    seen: set[Block] = set()
    pending = [(block, position)]
    while pending:
        block, position = pending.pop()
        for at, op in enumerate(block.decoded[position:], start=position):
            if register in op.reads:
                yield op, (block, at)
            if register in op.writes:
                break
        else:
            following = {each for each in block.successors if register in each.live_in} - seen
            seen |= following
            pending += [(each, 0) for each in following]
