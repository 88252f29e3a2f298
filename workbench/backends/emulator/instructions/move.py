"""Moves and selections, which carry bits without looking at them."""

import numpy as np

from workbench.backends.emulator.execution.decoding import Decoding, Step, decodes
from workbench.backends.emulator.execution.group import Group
from workbench.backends.emulator.instructions.clock import CLOCKS, read_clock
from workbench.backends.emulator.ptx.syntax import Immediate, Name, type_bytes
from workbench.backends.emulator.ptx.values import UNSIGNED, bits_name, constant
from workbench.core.job import Array


def with_immediates_as_bits(op: Decoding, type_name: str) -> str:
    """Lets float operands be read as bits, by first giving any literal its meaning as a float."""
    if type_name in ("f32", "f64"):
        op.operands = tuple(
            Immediate(constant(each, type_name).item()) if isinstance(each, Immediate) else each for each in op.operands
        )
    return bits_name(type_name)


@decodes("mov")
def move(op: Decoding) -> Step:
    type_name = with_immediates_as_bits(op, op.type())
    if isinstance(op.operands[0], tuple):
        return _unpack(op, type_name)
    if isinstance(op.operands[1], tuple):
        return _pack(op, type_name)
    if isinstance(source := op.operands[1], Name) and source.text in CLOCKS:
        return read_clock(op, source.text, type_bytes(type_name))
    target, read = op.writer(op.operands[0]), op.source(1, type_name)

    def step(group: Group) -> None:
        group[target] = read(group)

    return step


def _pack(op: Decoding, type_name: str) -> Step:
    parts, size = op.elements(1), type_bytes(type_name)
    part_bits = 8 * size // len(parts)
    op.operands = (op.operands[0], *parts)

    def pack(*values: Array) -> Array:
        whole = values[0].astype(UNSIGNED[size])
        for position, value in enumerate(values[1:], start=1):
            whole = whole | value.astype(whole.dtype) << position * part_bits
        return whole

    return op.compute(pack, [f"b{part_bits}"] * len(parts))


def _unpack(op: Decoding, type_name: str) -> Step:
    targets, read = [op.writer(part) for part in op.elements(0)], op.source(1, type_name)
    part_size = type_bytes(type_name) // len(targets)

    def step(group: Group) -> None:
        whole = read(group)
        for position, target in enumerate(targets):
            group[target] = (whole >> 8 * part_size * position).astype(UNSIGNED[part_size])

    return step


@decodes("selp")
def select(op: Decoding) -> Step:
    type_name = with_immediates_as_bits(op, op.type())

    def function(a: Array, b: Array, takes_first: Array) -> Array:
        return np.where(takes_first, a, b)

    return op.compute(function, [type_name, type_name, "pred"])


@decodes("cvta")
def convert_address(op: Decoding) -> Step:
    op.ignore("to|global|shared(::cta|::cluster)?|local|const|param")
    return move(op)


@decodes("isspacep")
def is_in_space(op: Decoding) -> Step:
    space = op.required("global", "shared", "shared::cta", "local", "const", "param").removesuffix("::cta")
    target, read = op.writer(op.operands[0]), op.source(1, "s64")
    spaces = (space, "param") if space == "global" else (space,)  # that window lies inside the global one

    def step(group: Group) -> None:
        slots = [slot for slot, region in group.batch.memory.regions.items() if region.space in spaces]
        group[target] = np.isin(group.batch.memory.slots_of(read(group)), slots)

    return step


@decodes("prefetch", "prefetchu", "nanosleep", "pmevent")
def hint(op: Decoding) -> Step:
    op.ignore(".*")
    return lambda group: None
