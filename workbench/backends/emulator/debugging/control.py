"""Which branches decide whether an instruction runs."""

import functools
from collections import defaultdict

from workbench.backends.emulator.execution.flow import Block, Routine


class ControlFlow:
    def __init__(self, routine: Routine) -> None:
        self.rejoins = _post_dominators(routine.blocks)
        """For each block, the first that all its ways lead through. None stands for the function's end."""
        self.guards = defaultdict[Block, list[Block]](list)
        """For each block, the nearest branches that decide whether it runs."""
        for branch in (each for each in routine.blocks if len(set(each.successors)) > 1):
            for way in set(branch.successors):
                block: Block | None = way
                while block is not None and block is not self.rejoins[branch]:
                    self.guards[block].append(branch)
                    block = self.rejoins[block]
        self._assigned: dict[Block, list[str]] = {}

    def assigned_under(self, branch: Block) -> list[str]:
        """The registers that the branch may change or leave alone, and that matter afterwards."""
        if branch not in self._assigned:
            end, found, pending = self.rejoins[branch], set[Block](), list(branch.successors)
            while pending:
                if (block := pending.pop()) is not end and block not in found:
                    found.add(block)
                    pending += block.successors
            written = {name for block in found for op in block.decoded for name in op.writes}
            self._assigned[branch] = sorted(written & branch.live_out & end.live_in) if end else []
        return self._assigned[branch]


@functools.lru_cache(64)
def control_flow(routine: Routine) -> ControlFlow:
    return ControlFlow(routine)


def _post_dominators(blocks: list[Block]) -> dict[Block, Block | None]:
    """Each block's immediate post-dominator. Sets of blocks are integers, with a bit for each rank."""
    everything = (1 << len(blocks)) - 1
    sets, before = dict.fromkeys(blocks, everything), dict[Block, int]()
    while sets != before:
        before = dict(sets)
        for block in reversed(blocks):
            common = functools.reduce(int.__and__, (sets[each] for each in block.successors), everything)
            sets[block] = 1 << block.rank | (common if block.successors else 0)
    by_set = {found: block for block, found in sets.items() if found != everything}
    return {block: by_set.get(found & ~(1 << block.rank)) for block, found in sets.items()}
