"""The machine instructions that the assembler makes of each PTX instruction, as far as they cost time."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from workbench.backends.emulator.execution.decoding import Decoding
from workbench.backends.emulator.execution.flow import Block, Routine
from workbench.backends.emulator.ptx.syntax import Immediate, Name
from workbench.core.workload import Work

_FREE = ("mov", "cvta", "nanosleep", "prefetch", "neg", "not", "abs")  # the last three modify an operand
_SPECIAL = ("sin", "cos", "ex2", "lg2", "rsqrt", "tanh", "rcp", "sqrt", "popc", "clz", "brev", "bfind")
_MULTIPLIES = ("mul", "mad", "mul24", "mad24", "madc", "dp4a", "dp2a")
MEMORY = ("ld", "ldu", "st", "atom", "red", "cp", "ldmatrix", "stmatrix", "wmma", "tex", "suld", "sust")
# The assembler predicates a branch round so few instructions, and unrolls a short counted loop so many more times.
_PREDICATED, _SHORT_LOOP, _UNROLLED = 12, 96, 4


@dataclass(frozen=True)
class Expansion:
    work: Mapping[Work, float] = field(default_factory=dict)
    """For a warp. ISSUE is all of its instructions."""
    depth: float = 0
    """Its latency, in dependent instructions of the pipe that `latency` names."""
    latency: str = "float"
    branches: bool = False
    """It has a slow path for hard cases, so nothing is moved across it."""

    @property
    def slots(self) -> float:
        return self.work.get(Work.ISSUE, 0)


def _made_of(depth: float, latency: str = "float", other: float = 0, **pipes: float) -> Expansion:
    work = {Work[name.upper()]: count for name, count in pipes.items()}
    return Expansion(work | {Work.ISSUE: other + sum(work.values())}, depth, latency)


def _branching(expansion: Expansion) -> Expansion:
    return replace(expansion, branches=True)


def expansions_of(routine: Routine) -> dict[Block, list[Expansion]]:
    readers = Counter(name for block in routine.blocks for op in block.decoded for name in op.reads)
    found = {}
    for block in routine.blocks:
        makers = {name: op for op in block.decoded for name in op.writes}
        changing = set(makers) if is_whole_loop(block) else None
        own = [_expansion(op, changing) for op in block.decoded]
        for at, op in enumerate(block.decoded):
            scalers = [m for each in op.reads if (m := makers.get(each)) and readers[each] == 1 and _scales(m)]
            if op.name == "add" and scalers and not _is_float(op):  # one IMAD.WIDE or LEA
                is_wide = scalers[0].name == "mul"
                own[at if is_wide else block.decoded.index(scalers[0])] = Expansion()
            elif op.name == "shl" and any(
                _adds_a_constant(makers.get(each)) and readers[each] == 1 for each in op.reads
            ):
                own[at] = Expansion()  # unrolled rounds share one shift, and add shifted constants to it
        if own and block.decoded[-1].name == "bra" and _is_predicated(block):
            own[-1] = Expansion()
        elif is_unrolled_again(block):
            own = [_thinned(each) if _only_counts(op) else each for op, each in zip(block.decoded, own, strict=True)]
        found[block] = own
    return found


def is_whole_loop(block: Block) -> bool:
    return any(not each.decoded and each.successors == [block] for each in block.successors)


def runs_on(block: Block) -> bool:
    """Whether the assembler makes one basic block of it and the next, so that their loads can go out together."""
    return block.control is None or (block.decoded[-1].name == "bra" and _is_predicated(block))


def is_unrolled_again(block: Block) -> bool:
    """Whether it is a short loop that the front end has unrolled, and so one whose rounds can be counted."""
    copies = Counter((op.instruction.origin, op.instruction.spelling) for op in block.decoded if op.writes)
    is_counted = any(_only_counts(op) and op.name in ("add", "sub") for op in block.decoded)
    is_straight = not any(_expansion(op, None).branches for op in block.decoded)
    return (
        is_whole_loop(block)
        and is_straight
        and len(block.decoded) <= _SHORT_LOOP
        and is_counted
        and max(copies.values()) >= 4
    )


def _only_counts(op: Decoding) -> bool:
    steps = op.name in ("add", "sub") and op.reads == op.writes and not _is_float(op)
    return steps or op.name in ("setp", "bra")


def _thinned(whole: Expansion) -> Expansion:
    return Expansion({work: each / _UNROLLED for work, each in whole.work.items()}, whole.depth / _UNROLLED)


def _is_predicated(block: Block) -> bool:
    if block.decoded[-1].instruction.guard is None:
        return bool(block.successors[0].decoded)  # the assembler lays its target out next, unless that is a loop's top
    target, following = block.successors[0], block.successors[-1]
    return target.only_exits is False and target in following.successors and len(following.decoded) <= _PREDICATED


def _adds_a_constant(op: Decoding | None) -> bool:
    return op is not None and op.name == "add" and isinstance(op.operands[2], Immediate)


def _scales(op: Decoding) -> bool:
    return op.name == "shl" or op.instruction.spelling.startswith("mul.wide")


def _is_float(op: Decoding) -> bool:
    return bool(re.search(r"\.b?f(?:16|32|64)", op.instruction.spelling))


def _expansion(op: Decoding, changing: set[str] | None) -> Expansion:
    """`changing` are the registers that a loop writes, if this is the whole of one."""
    name, spelling = op.name, op.instruction.spelling
    wide = 1 + bool(re.search(r"\.[sub]64", spelling))
    if name in _FREE or ".param" in spelling:
        return (
            _made_of(1, other=0.5) if any(isinstance(e, Name) and ".x" in e.text for e in op.operands) else Expansion()
        )
    if shape := re.search(r"mma\..*\.m(\d+)n(\d+)k(\d+)", spelling.removeprefix("wmma.")):
        bits = 64 if ".f64" in spelling else 32 if ".tf32" in spelling else 8 if re.search(r"\.[su]8", spelling) else 16
        units = int(shape[1]) * int(shape[2]) * int(shape[3]) / 2048 * (16 if bits == 64 else bits / 16)
        return Expansion({Work.TENSOR: units, Work.ISSUE: max(1, units)}, 6 + 2 * units)
    if name in MEMORY:
        return _made_of(1, other=4 if name == "wmma" else 0.25 if ".const" in spelling else 1)
    if name in ("shfl", "redux", "match"):
        return Expansion({Work.ISSUE: 1, Work.SHARED_PASSES: 1}, 1, "shared")
    if name in ("bar", "barrier", "membar", "fence"):
        return _made_of(1, "float" if ".warp" in spelling else "l2" if name in ("membar", "fence") else "barrier", 1)
    if name in ("bra", "brx", "call", "ret", "exit"):
        return _made_of(3, other=1.5 if op.instruction.guard else 1)
    if name == "cvt":
        return _conversion(spelling)
    if _is_float(op):
        return _of_floats(name, spelling)
    if name in ("div", "rem"):
        divisor = op.operands[2]
        if isinstance(divisor, Immediate):
            return _made_of(4 * wide, other=2 * wide**2, integer=2 * wide)
        # The reciprocal of a divisor that a loop leaves alone is worked out before it.
        if changing is not None and isinstance(divisor, Name) and divisor.text not in changing and wide == 1:
            return _made_of(10, other=3, integer=8 if ".s" in spelling else 5)
        return _made_of(26 * wide, other=7 * wide**2, integer=(11 if ".s" in spelling else 7) * wide**2, special=3)
    if name in _SPECIAL:
        return _made_of(1, "special", special=wide)
    if name in _MULTIPLIES:
        return _made_of(wide, other=wide**2 - (wide > 1))
    # An addition or a left shift goes to whichever of two pipes is free.
    return (
        _made_of(wide * 1.2, other=wide / 2, integer=wide / 2)
        if name in ("add", "sub", "shl")
        else _made_of(1.2, integer=wide)
    )


def _conversion(spelling: str) -> Expansion:
    types = re.findall(r"\.((?:[suf]|bf|tf)\d+)", spelling)
    if all(each[0] in "su" for each in types):
        return _made_of(0.5, integer=0.5)
    rounds = re.search(r"\.r[nzmp]i", spelling)
    return _made_of(1, "special", special=1) if rounds or "64" in spelling else _made_of(1.2, integer=1)


def _of_floats(name: str, spelling: str) -> Expansion:
    is_exact = ".rn" in spelling or ".rz" in spelling
    if ".f64" in spelling:
        is_long = name in ("div", "sqrt", "rcp", "rsqrt") and ".ftz" not in spelling
        return (
            _branching(_made_of(12, "double", 5, double=8, special=1)) if is_long else _made_of(1, "double", double=1)
        )
    if name == "div":
        return _branching(_made_of(14, other=4, float=5, special=2)) if is_exact else _made_of(6, float=2, special=1)
    if name in _SPECIAL:
        scaling = 1 if name in ("sin", "cos") else 0 if ".ftz" in spelling or name == "tanh" else 3
        return (
            _branching(_made_of(16, other=5, float=4, special=1))
            if is_exact
            else _made_of(4 + scaling, float=scaling, special=1)
        )
    return _made_of(1, float=1) if name in ("add", "sub", "mul", "fma", "mad") else _made_of(1.2, integer=1)
