"""A function as basic blocks, ranked so that running the lowest rank first makes lanes meet again."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from graphlib import TopologicalSorter
from heapq import heappop, heappush

from workbench.backends.emulator.execution.decoding import Control, Decoding, Step, decode
from workbench.backends.emulator.execution.latch import Latch
from workbench.backends.emulator.ptx.syntax import Function, Instruction, Label, Name, Unsupported


@dataclass(eq=False)
class Block:
    position: int
    decoded: list[Decoding] = field(default_factory=list)
    """Every instruction of the block, its control included."""
    steps: list[tuple[Step, tuple[str, ...]]] = field(default_factory=list)
    """Each step, and the registers that are dead after it."""
    control: Control | None = None
    successors: list["Block"] = field(default_factory=list)
    """The control's targets, then the block that follows."""
    last_access: Instruction | None = None
    """Of its instructions that touch global or shared memory."""
    last_shared_load: Instruction | None = None
    rank: int = 0
    live_in: frozenset[str] = frozenset()
    live_out: frozenset[str] = frozenset()

    @property
    def line(self) -> int | None:
        return self.decoded[-1].line if self.decoded else None

    @property
    def only_exits(self) -> bool:
        return not self.steps and self.control is not None and self.control.returns


class Routine:
    def __init__(self, function: Function) -> None:
        self.name, self.function = function.name, function
        self.stack_offsets: dict[str, int] = {}
        self.stack_bytes = 0
        for variable in function.variables:
            if variable.space == "local":
                self.stack_offsets[variable.name] = self.stack_bytes + -self.stack_bytes % variable.alignment
                self.stack_bytes = self.stack_offsets[variable.name] + variable.nbytes
        blocks = _basic_blocks(function)
        self.entry = blocks[0]
        self.blocks = list(_ranked(_reachable(self.entry, set(blocks))))
        for rank, block in enumerate(self.blocks):
            block.rank = rank
        self.reads = {name for block in self.blocks for op in block.decoded for name in op.reads}
        _find_live_registers(self.blocks)


def _basic_blocks(function: Function) -> list[Block]:
    blocks = [Block(0)]
    labelled: dict[str, Block] = {}
    for item in _with_guards_as_branches([*(function.body or ()), Instruction("ret", ())]):
        if blocks[-1].control or (isinstance(item, Label) and (blocks[-1].decoded or len(blocks) == 1)):
            blocks.append(Block(len(blocks)))
        if isinstance(item, Label):
            labelled[item.name] = blocks[-1]
            continue
        op = Decoding(item, function)
        action = decode(op)
        blocks[-1].decoded.append(op)
        if op.touches_memory:
            blocks[-1].last_access = item
            if op.site and op.site.space == "shared":
                blocks[-1].last_shared_load = item
        if isinstance(action, Control):
            blocks[-1].control = action
        else:
            blocks[-1].steps.append((action, ()))
    for block in blocks:
        for target in block.control.targets if block.control else ():
            if target not in labelled:
                raise Unsupported(f"a branch to the unknown label {target}")
            block.successors.append(labelled[target])
        if not block.control or block.control.falls_through:
            block.successors.append(blocks[block.position + 1])
    return blocks


def _with_guards_as_branches(body: list[Instruction | Label]) -> Iterator[Instruction | Label]:
    for position, item in enumerate(body):
        if isinstance(item, Label) or not item.guard or item.spelling.split(".")[0] == "bra":
            yield item
        else:
            skip = f"skip@{position}"
            yield Instruction("bra", (Name(skip),), replace(item.guard, negated=not item.guard.negated), item.line)
            yield replace(item, guard=None)
            yield Label(skip)


def _reachable(start: Block, within: set[Block], edges: dict[Block, list[Block]] | None = None) -> set[Block]:
    found, pending = {start}, [start]
    while pending:
        block = pending.pop()
        for neighbour in block.successors if edges is None else edges[block]:
            if neighbour in within and neighbour not in found:
                found.add(neighbour)
                pending.append(neighbour)
    return found


def _ranked(blocks: set[Block]) -> Iterator[Block]:
    """Every block before those it leads to, and each loop whole, ending in a latch of our own.

    The compiler's own order is not enough: it moves cold paths and loop bodies past the code that follows
    them. The latch gathers all back edges, so that no lane starts a round before the others finish theirs.
    """
    predecessors: dict[Block, list[Block]] = {block: [] for block in blocks}
    for block in blocks:
        for successor in blocks.intersection(block.successors):
            predecessors[successor].append(block)
    components = _strongly_connected(blocks, predecessors)
    leaders = {member: leader for leader, members in components.items() for member in members}
    sorter = TopologicalSorter(
        {
            leader: {leaders[before] for member in members for before in predecessors[member]} - {leader}
            for leader, members in components.items()
        }
    )
    sorter.prepare()
    ready: list[tuple[int, Block]] = []
    while sorter.is_active():
        for leader in sorter.get_ready():
            heappush(ready, (leader.position, leader))
        header = heappop(ready)[1]
        sorter.done(header)
        members = components[header]
        if len(members) == 1 and header not in header.successors:
            yield header
            continue
        latch = Block(header.position, successors=[header])
        closing = max((block for block in members if header in block.successors), key=lambda block: block.position)
        latch.control = Latch(closing.line or header.line, [op for block in members for op in block.decoded])
        for block in members:
            block.successors = [latch if each is header else each for each in block.successors]
        yield from _ranked(members)
        yield latch


def _strongly_connected(blocks: set[Block], predecessors: dict[Block, list[Block]]) -> dict[Block, set[Block]]:
    """Kosaraju's algorithm. Each component is listed under the block by which it was first entered."""
    finished: list[Block] = []
    seen: set[Block] = set()
    for root in sorted(blocks, key=lambda block: (bool(predecessors[block]), block.position)):
        path = [] if root in seen else [(root, iter(root.successors))]
        seen.add(root)
        while path:
            following = next((each for each in path[-1][1] if each in blocks and each not in seen), None)
            if following is None:
                finished.append(path.pop()[0])
            else:
                seen.add(following)
                path.append((following, iter(following.successors)))
    components, remaining = {}, set(blocks)
    for block in reversed(finished):
        if block in remaining:
            components[block] = _reachable(block, remaining, predecessors)
            remaining -= components[block]
    return components


def _find_live_registers(blocks: list[Block]) -> None:
    changed = True
    while changed:
        changed = False
        for block in reversed(blocks):
            block.live_out = frozenset().union(*(each.live_in for each in block.successors))
            live = set(block.live_out)
            for position, op in reversed(list(enumerate(block.decoded))):
                if position < len(block.steps):
                    # Dropping dead values at once keeps the working set in the processor's cache.
                    block.steps[position] = block.steps[position][0], tuple((op.reads | op.writes) - live)
                live -= op.writes
                live |= op.reads
            changed |= live != block.live_in
            block.live_in = frozenset(live)
