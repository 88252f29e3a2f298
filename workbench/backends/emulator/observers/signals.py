"""Which volatile loads and atomics are signals between threads. `volatile` alone orders nothing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from workbench.backends.emulator.execution.decoding import Decoding
from workbench.backends.emulator.execution.flow import Block, Routine
from workbench.backends.emulator.execution.latch import Latch
from workbench.backends.emulator.memory.site import Site
from workbench.backends.emulator.observers.dataflow import users_of

_COUNTING = ("add", "sub", "mul", "mad", "div", "shl", "shr")


def awaited(routine: Routine) -> set[Site]:
    """The accesses that a loop repeats until another thread has changed their result."""
    found = {
        site
        for latch in routine.blocks
        if isinstance(latch.control, Latch) and latch.control.polls
        for site in _Loop(routine.blocks[latch.successors[0].rank : latch.rank + 1]).awaited()
    }
    # The first look may stand before the loop, in the source or by the compiler's doing. An update is no look.
    looks = [site for site, users in _strong_loads(routine) if users.isdisjoint(_COUNTING)]
    return found | {each for each in looks for own in found if each.address == own.address}


def peeks(routine: Routine) -> set[Site]:
    """Loads that are only compared, as before an atomic that may prove needless."""
    return {site for site, users in _strong_loads(routine) if users <= {"setp"}}


def consulted(routine: Routine) -> set[Site]:
    """The atomics whose result is used, such as the count that tells a block that it is the last."""
    ops = (op for block in routine.blocks for op in block.decoded)
    return {op.store for op in ops if op.name == "atom" and op.store and op.writes & routine.reads}


def scoped_to_block(routine: Routine) -> set[Site]:
    """The accesses that are atomic only among the threads of one block, such as atomicAdd_block."""
    ops = (op for block in routine.blocks for op in block.decoded if "cta" in op.instruction.spelling.split("."))
    return {site for op in ops if (site := op.site or op.store)}


def _strong_loads(routine: Routine) -> Iterator[tuple[Site, set[str]]]:
    """Each with the names of the instructions that use its result."""
    for block in routine.blocks:
        for position, op in enumerate(block.decoded):
            if op.site and op.site.strong:
                yield op.site, {user.name for name in op.writes for user, _ in users_of(name, block, position + 1)}


class _Loop:
    def __init__(self, body: Sequence[Block]) -> None:
        self._body, self._writers = body, defaultdict[str, list[Decoding]](list)
        for op in (op for block in body for op in block.decoded):
            for name in op.writes:
                self._writers[name].append(op)

    def awaited(self) -> Iterator[Site]:
        branching = [block for block in self._body if block.decoded and len(block.successors) > 1]
        exits = [block for block in branching if not set(block.successors) <= set(self._body)]
        # A loop that counts its rounds ends by itself, so only what can end it sooner is waited for.
        is_counted = any(self._counts(block.decoded[-1].reads) for block in exits)
        for op in self._sources(
            name for each in (exits if is_counted else branching) for name in each.decoded[-1].reads
        ):
            site = op.site or op.store
            # One that moves through shared memory is a search. Blocks do move along each other's flags.
            if op.polls and site and not (site.space == "shared" and self._counts([site.address.base or ""])):
                yield site

    def _sources(self, registers: Iterable[str]) -> set[Decoding]:
        """The loop's instructions that these registers come from, back to its loads."""
        reached, pending = set[Decoding](), list(registers)
        while pending:
            for op in set(self._writers[pending.pop()]) - reached:
                reached.add(op)
                pending += () if op.touches_memory else op.reads
        return reached

    def _counts(self, registers: Iterable[str]) -> bool:
        return any(op.name in _COUNTING and op in self._sources(op.reads) for op in self._sources(registers))
