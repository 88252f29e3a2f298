"""Which loads steer a kernel: their values reach an address or a branch, so its time depends on its data."""

from collections import defaultdict
from collections.abc import Iterable

from workbench.backends.emulator.execution.decoding import Decoding
from workbench.backends.emulator.execution.flow import Routine
from workbench.backends.emulator.ptx.syntax import Address

_LOADS = ("ld", "ldu", "atom", "tex", "suld", "ldmatrix")


def steering_loads(routines: Iterable[Routine]) -> set[Decoding]:
    """It goes by names alone, so it may name a load too many, but never one too few."""
    ops = [op for routine in routines for block in routine.blocks for op in block.decoded]
    makers = defaultdict[str, list[Decoding]](list)
    pending: list[str] = []
    for op in ops:
        for name in op.writes:
            makers[name].append(op)
        if op.name in ("st", "atom", "red", "cp", "call"):
            makers[_space(op)].append(op)
        pending += _addresses(op) | (op.reads if op.name in ("bra", "brx") else set())
    steering, seen = set[Decoding](), set[str]()
    while pending:
        if (name := pending.pop()) in seen:
            continue
        seen.add(name)
        for op in makers[name]:
            pending += op.reads
            if op.name in _LOADS or op.name == "cp":
                steering.add(op)
                pending += [_space(op), ".generic"] * (_space(op) != ".global")
    return steering


def _space(op: Decoding) -> str:
    spelling = op.instruction.spelling
    return next((each for each in (".shared", ".local", ".global", ".const", ".param") if each in spelling), ".generic")


def _addresses(op: Decoding) -> set[str]:
    is_in_memory = ".param" not in op.instruction.spelling
    return {each.base for each in op.operands if isinstance(each, Address) and each.base and is_in_memory}
