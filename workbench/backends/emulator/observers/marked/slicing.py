"""Cuts a marked build down to what its marks depend on. Of a tiled product, that leaves a few comparisons."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from workbench.backends.emulator.execution.decoding import Decoding
from workbench.backends.emulator.execution.flow import Block, Routine
from workbench.backends.emulator.execution.latch import Latch
from workbench.backends.emulator.observers.dataflow import parameters_never_written
from workbench.backends.emulator.observers.marked.control import ControlDependence, is_barrier
from workbench.backends.emulator.observers.marked.probes import Probes, kind_of
from workbench.backends.emulator.ptx.syntax import Address, Instruction, Label, Name

_ROOTS = ("index", "round", "leave", "returns")
_ORDERING = ("bar", "barrier", "membar", "fence", "mbarrier", "cp")
_JUMPS = ("bra", "brx")


def with_probes(routine: Routine, probes: Probes) -> Routine:
    return _rebuilt(routine, probes, {op for block in routine.blocks for op in block.decoded})


def sliced(routine: Routine, probes: Probes) -> Routine:
    """For a kernel that calls no function of its own."""
    return _rebuilt(routine, probes, _Slice(routine, probes).kept)


class _Slice:
    def __init__(self, routine: Routine, probes: Probes) -> None:
        self._blocks = {op: block for block in routine.blocks for op in block.decoded}
        self._writers: defaultdict[str, list[Decoding]] = defaultdict(list)
        for op in self._blocks:
            for name in op.writes if op.name != "call" else ():
                self._writers[name].append(op)
        self._read_only = parameters_never_written(routine, ())
        self._parameters = {each.name for each in routine.function.parameters}
        self._deciders, self._spaces = ControlDependence(routine).deciders, set[str | None]()
        self.kept = set[Decoding]()
        pending = [op for op in self._blocks if kind_of(op) in _ROOTS or (probes.follows_barriers and is_barrier(op))]
        for op, inserted in probes.before.items():
            pending += self._branches_to(op)
            names = (each.text for probe in inserted for each in probe.operands if isinstance(each, Name))
            pending += (writer for name in names for writer in self._writers[name])
        pending += probes.after
        while pending:
            if (op := pending.pop()) not in self.kept:
                self.kept.add(op)
                pending += [*self._branches_to(op), *self._stores_for(op)]
                pending += (writer for name in op.reads for writer in self._writers[name])

    def _branches_to(self, op: Decoding) -> Iterator[Decoding]:
        return (branch.decoded[-1] for branch in self._deciders[self._blocks[op]])

    def _stores_for(self, op: Decoding) -> Iterator[Decoding]:
        """What may write the memory that an instruction reads, and all that orders those writes."""
        if op.name == "st" or not any(isinstance(each, Address) for each in op.instruction.operands):
            return
        space = site.space if (site := op.site or op.store) else None
        if space in ("param", "const") or space in self._spaces or (space == "global" and self._is_read_only(op)):
            return
        self._spaces.add(space)
        for each in self._blocks:
            may_write = each.store and (None in (space, each.store.space) or each.store.space == space)
            if may_write or (space != "local" and each.name in _ORDERING):
                yield each

    def _is_read_only(self, load: Decoding) -> bool:
        reached, pending = set[str](), list(load.reads)
        while pending:
            if (name := pending.pop()) not in reached:
                reached.add(name)
                pending += (each for writer in self._writers[name] for each in writer.reads)
        return bool(reached & self._parameters) and reached & self._parameters <= self._read_only


def _rebuilt(routine: Routine, probes: Probes, kept: set[Decoding]) -> Routine:
    """A branch that is not kept goes straight to where its paths meet."""
    function = routine.function
    function = replace(function, branch_tables={}, register_types=function.register_types | probes.registers)
    joins, blocks = ControlDependence(routine).joins, [b for b in routine.blocks if not isinstance(b.control, Latch)]
    body: list[Instruction | Label] = []
    for block, next_in_order in zip(blocks, [*blocks[1:], None], strict=True):
        body.append(Label(_label(block)))
        for op in block.decoded:
            body += probes.before.get(op, ())
            if (op in kept and op.name not in _JUMPS) or op.name in ("ret", "exit"):
                body += op.instruction, *probes.after.get(op, ())
        following: Block | None = block.successors[-1] if block.successors else None
        if len(block.successors) > 1 and (branch := block.decoded[-1]) in kept:
            label = Name(_label(block.successors[0]))
            if branch.name == "brx":
                label = Name(f"table@{block.rank}")
                function.branch_tables[label.text] = tuple(map(_label, block.successors))
            body.append(replace(branch.instruction, operands=(*branch.instruction.operands[:-1], label)))
        elif len(block.successors) > 1:
            following = joins[block]
        if following is None:
            body.append(Instruction("ret", ()))
        elif following is not next_in_order:
            body.append(Instruction("bra", (Name(_label(following)),), line=block.line))
    return Routine(replace(function, body=body))


def _label(block: Block) -> str:
    while isinstance(block.control, Latch):
        block = block.successors[0]
    return f"block@{block.rank}"
