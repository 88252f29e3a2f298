"""Which branches decide whether a block runs, and whether the threads of a block may disagree on them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from workbench.backends.emulator.execution.decoding import Decoding
from workbench.backends.emulator.execution.flow import Block, Routine

_OF_THE_THREAD = ("%tid", "%laneid", "%warpid", "%lanemask", "%clock", "%globaltimer")
_VARYING = {"atom", "shfl", "vote", "match", "redux", "activemask", "call", "mma", "wmma", "ldmatrix", "mbarrier"}


class ControlDependence:
    def __init__(self, routine: Routine) -> None:
        self.joins = _post_dominators(routine.blocks)
        """For each block, the next that all its paths lead through. None where they only meet in leaving."""
        self.deciders: defaultdict[Block, set[Block]] = defaultdict(set)
        for branch in (each for each in routine.blocks if len(each.successors) > 1):
            for successor in branch.successors:
                block: Block | None = successor
                while block is not None and block is not self.joins[branch] and branch not in self.deciders[block]:
                    self.deciders[block].add(branch)
                    block = self.joins[block]

    def between(self, branch: Block) -> set[Block]:
        """The blocks that may run after a branch, before its paths have met."""
        found, pending = set[Block](), list(branch.successors)
        while pending:
            if (block := pending.pop()) not in found and block is not self.joins[branch]:
                found.add(block)
                pending += block.successors
        return found


def is_barrier(op: Decoding) -> bool:
    return op.name in ("bar", "barrier") and ".warp" not in op.instruction.spelling


def doubtful_barriers(routines: Iterable[Routine]) -> Iterator[Decoding]:
    """The barriers and the calls that lead to them, unless the code shows that a block's threads all reach each one."""
    ops = {routine: [op for block in routine.blocks for op in block.decoded] for routine in routines}
    waiting = {routine.name for routine in ops if any(map(is_barrier, ops[routine]))}
    while callers := {each.name for each in ops if each.reads & waiting} - waiting:
        waiting |= callers
    waits = {op for each in ops.values() for op in each if is_barrier(op) or (op.name == "call" and op.reads & waiting)}
    for routine in (each for each in ops if each.name in waiting):
        if any(block.decoded and block.decoded[-1] in waits for block in _divergent_blocks(routine)):
            yield from waits
            return


def _divergent_blocks(routine: Routine) -> set[Block]:
    """Those that may run for only some of a block's threads."""
    control, divergent = ControlDependence(routine), set[Block]()
    readers: defaultdict[str, list[tuple[Block, Decoding]]] = defaultdict(list)
    assignments: defaultdict[str, int] = defaultdict(int)
    pending = [name for name in routine.reads if name.startswith(_OF_THE_THREAD) or "#" in name]
    for block in routine.blocks:
        for op in block.decoded:
            for name in op.reads:
                readers[name].append((block, op))
            for name in op.writes:
                assignments[name] += 1
            if op.name in _VARYING or (op.site and (op.site.strong or op.site.space in (None, "local"))):
                pending += op.writes
    varying: set[str] = set()
    while pending:
        if (name := pending.pop()) in varying:
            continue
        varying.add(name)
        for block, op in readers[name]:
            pending += () if is_barrier(op) else op.writes
            if op is block.decoded[-1] and len(block.successors) > 1 and block not in divergent:
                divergent |= (region := control.between(block))
                # After the paths meet, such a register's value tells which was taken.
                pending += (n for each in region for own in each.decoded for n in own.writes if assignments[n] > 1)
    return divergent


def _post_dominators(blocks: list[Block]) -> dict[Block, Block | None]:
    """Each block's immediate one. A set of blocks is an integer with a bit for each rank."""
    everything = (1 << len(blocks)) - 1
    sets, changed = [everything] * len(blocks), True
    while changed:
        changed = False
        for block in reversed(blocks):
            common = everything if block.successors else 0
            for successor in block.successors:
                common &= sets[successor.rank]
            changed |= sets[block.rank] != common | 1 << block.rank
            sets[block.rank] = common | 1 << block.rank
    by_set = dict(zip(sets, blocks, strict=True))
    return {block: by_set.get(sets[block.rank] & ~(1 << block.rank)) for block in blocks}
