"""The marks that are added to the PTX, since no source could place them: those at single accesses."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from workbench.backends.emulator.execution.decoding import Decoding
from workbench.backends.emulator.execution.flow import Block, Routine
from workbench.backends.emulator.ptx.syntax import Immediate, Instruction, Name


def kind_of(op: Decoding) -> str | None:
    """Of a mark."""
    return op.instruction.spelling.partition(".")[2] if op.name == "__mark" else None


def numbers_of(op: Decoding) -> list[int]:
    return [int(each.value) for each in op.instruction.operands if isinstance(each, Immediate)]


def marks_in(routines: Iterable[Routine], *kinds: str) -> Iterator[tuple[Block, int, Decoding]]:
    for block in (block for routine in routines for block in routine.blocks):
        yield from ((block, position, op) for position, op in enumerate(block.decoded) if kind_of(op) in kinds)


class Probes:
    """`within` stands at an access through a pointer into a local array, and `touch` at one that a barrier orders."""

    def __init__(self, routine: Routine, follows_barriers: bool) -> None:
        self.follows_barriers = follows_barriers
        self.before: dict[Decoding, list[Instruction]] = {}
        self.after: dict[Decoding, list[Instruction]] = {}
        self.registers: dict[str, str] = {}
        self._ops = [op for block in routine.blocks for op in block.decoded]
        self._writers: defaultdict[str, list[Decoding]] = defaultdict(list)
        self._readers: defaultdict[str, list[Decoding]] = defaultdict(list)
        for op in self._ops:
            for table, names in ((self._writers, op.writes), (self._readers, op.reads)):
                for name in names:
                    table[name].append(op)
        for _, _, op in marks_in([routine], "array"):
            self._watch(op)
        for block in routine.blocks if follows_barriers else ():
            last = None
            for op in reversed(block.decoded):
                if op.touches_memory and last is None:
                    self._insert(last := op, "touch")
                last = None if kind_of(op) in ("round", "leave", "returns") else last

    def _insert(self, op: Decoding, kind: str, *operands: Name | Immediate) -> None:
        self.before.setdefault(op, []).append(replace(op.instruction, spelling=f"__mark.{kind}", operands=operands))

    def _watch(self, mark: Decoding) -> None:
        (start,), (number, nbytes, itemsize) = mark.writes, numbers_of(mark)[-3:]
        copy = Name(f"start@{len(self.registers)}")
        for pointer in self._pointers_from(mark):
            for op in self._readers[pointer]:
                if (site := op.site or op.store) and site.address.base == pointer:
                    offset = site.address.offset
                    if self._writers[pointer] != [mark] or not 0 <= offset <= nbytes - site.width:
                        numbers = map(Immediate, (number, nbytes, itemsize, offset, site.width))
                        self._insert(op, "within", Name(pointer), copy, *numbers)
                        self.after[mark] = [Instruction("mov.b64", (copy, Name(start)))]
                        self.registers[copy.text] = "b64"

    def _pointers_from(self, mark: Decoding) -> set[str]:
        """The registers that point into the mark's array on every path, give or take an offset."""
        found, pending = set[str](), list(mark.writes)
        while pending:
            if (name := pending.pop()) not in found:
                found.add(name)
                pending += (each for op in self._readers[name] if _moves(op, found) for each in op.writes)
        while mixed := {n for n in found if not all(op is mark or _moves(op, found) for op in self._writers[n])}:
            found -= mixed
        return found


def _moves(op: Decoding, pointers: set[str]) -> bool:
    """Whether the instruction gives one of these pointers, or one with an offset."""
    are_pointers = [isinstance(each, Name) and each.text in pointers for each in op.instruction.operands[1:]]
    if op.name in ("mov", "cvta", "add"):
        return sum(are_pointers) == 1
    return are_pointers == {"sub": [True, False], "mad": [False, False, True]}.get(op.name)
