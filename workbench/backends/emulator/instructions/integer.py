"""Integer arithmetic. It wraps, and never traps."""

from collections.abc import Callable

import numpy as np

from workbench.backends.emulator.execution.decoding import Decoding, Reader, Step, decodes
from workbench.backends.emulator.execution.group import Group
from workbench.backends.emulator.ptx.values import BOOL, UNSIGNED, dtype_of, reinterpret
from workbench.core.job import Array

INTEGER = r"\.[su]\d+$"
_CARRY = "#carry"
_LOW_WORD = np.uint64(0xFFFFFFFF)


def _doubled(type_name: str) -> str:
    return f"{type_name[0]}{2 * int(type_name[1:])}"


def _saturated(wide: Array) -> Array:
    result: Array = np.clip(wide, -(2**31), 2**31 - 1).astype(np.int32)
    return result


def _high_half(a: Array, b: Array) -> Array:
    if a.itemsize < 8:
        wide = np.dtype(f"{a.dtype.kind}{2 * a.itemsize}")
        return np.asarray(a.astype(wide) * b >> 8 * a.itemsize).astype(a.dtype)
    x, y = a.view(np.uint64), b.view(np.uint64)
    middle = (x >> 32) * (y & _LOW_WORD) + ((x & _LOW_WORD) * (y & _LOW_WORD) >> 32)
    other_middle = (x & _LOW_WORD) * (y >> 32) + (middle & _LOW_WORD)
    high: Array = ((x >> 32) * (y >> 32) + (middle >> 32) + (other_middle >> 32)).view(a.dtype)
    return high - np.where(a < 0, b, 0) - np.where(b < 0, a, 0) if a.dtype.kind == "i" else high


def _product(op: Decoding, type_name: str) -> tuple[Callable[[Array, Array], Array], str]:
    """The multiplication that the instruction asks for, and its result's type."""
    half, dtype = op.required("lo", "hi", "wide"), dtype_of(type_name)
    if op.name.endswith("24"):

        def product24(a: Array, b: Array) -> Array:
            whole = (a << 8 >> 8).astype(np.int64) * (b << 8 >> 8)
            return np.asarray(whole >> (16 if half == "hi" else 0)).astype(dtype)

        return product24, type_name
    if half == "wide":
        wide = dtype_of(_doubled(type_name))
        return lambda a, b: np.multiply(a, b, dtype=wide), _doubled(type_name)
    return (np.multiply if half == "lo" else _high_half), type_name


def _with_carry(op: Decoding, first: Reader, second: Reader, type_name: str) -> Step:
    """add, sub and mad in their forms that read or set the carry flag."""
    target, dtype = op.writer(op.operands[0]), UNSIGNED[dtype_of(type_name).itemsize]
    reads_carry, sets_carry, subtracts = op.name.endswith("c"), op.flag("cc"), op.name.startswith("sub")
    op.reads |= {_CARRY} if reads_carry else set()
    op.writes |= {_CARRY} if sets_carry else set()

    def step(group: Group) -> None:
        a, b = first(group).view(dtype), second(group).view(dtype)
        carry = reinterpret(group[_CARRY], BOOL) if reads_carry else np.full(1, subtracts)
        # The card subtracts by adding the complement, so its flag means "no borrow". 128-bit division relies on it.
        result = group[target] = a + (~b if subtracts else b) + carry
        if sets_carry:
            group[_CARRY] = (result < a) | (carry & (result == a))

    return step


@decodes("add", "sub", "addc", "subc", when=INTEGER)
def add(op: Decoding) -> Step:
    type_name, function = op.type(), np.add if op.name.startswith("add") else np.subtract
    if op.name.endswith("c") or "cc" in op.modifiers:
        return _with_carry(op, op.source(1, type_name), op.source(2, type_name), type_name)
    if op.flag("sat"):
        return op.compute(lambda a, b: _saturated(function(a, b, dtype=np.int64)), [type_name] * 2)
    return op.compute(function, [type_name] * 2)


@decodes("mul", "mul24", when=INTEGER)
def multiply(op: Decoding) -> Step:
    type_name = op.type()
    return op.compute(_product(op, type_name)[0], [type_name] * 2)


@decodes("mad", "mad24", "madc", when=INTEGER)
def multiply_add(op: Decoding) -> Step:
    type_name = op.type()
    product, result_type = _product(op, type_name)
    if op.name == "madc" or "cc" in op.modifiers:
        a, b = op.source(1, type_name), op.source(2, type_name)
        return _with_carry(op, lambda group: product(a(group), b(group)), op.source(3, type_name), type_name)
    types = [type_name, type_name, result_type]
    if op.flag("sat"):
        return op.compute(lambda a, b, c: _saturated(product(a, b).astype(np.int64) + c), types)
    return op.compute(lambda a, b, c: product(a, b) + c, types)


@decodes("div", "rem", when=INTEGER)
def divide(op: Decoding) -> Step:
    type_name, wants_quotient = op.type(), op.name == "div"
    all_ones = ~np.zeros(1, dtype_of(type_name))

    def function(a: Array, b: Array) -> Array:
        # fmod truncates as C does, where // alone would round down.
        remainder = np.fmod(a, b)
        result: Array = (a - remainder) // b if wants_quotient else remainder
        return result if b.all() else np.where(b == 0, all_ones, result)

    return op.compute(function, [type_name] * 2)


@decodes("abs", "neg", when=INTEGER)
def change_sign(op: Decoding) -> Step:
    return op.compute(np.abs if op.name == "abs" else np.negative, [op.type()])


@decodes("min", "max", when=INTEGER)
def extreme(op: Decoding) -> Step:
    return op.compute(np.minimum if op.name == "min" else np.maximum, [op.type()] * 2)


@decodes("sad")
def sum_of_absolute_difference(op: Decoding) -> Step:
    return op.compute(lambda a, b, c: c + np.maximum(a, b) - np.minimum(a, b), [op.type()] * 3)


def _fields(word: Array, bits: int) -> list[Array]:
    """A word's bytes or halves, signed if the word is."""
    return [(word << 32 - bits - shift >> 32 - bits).view(np.int32) for shift in range(0, 32, bits)]


@decodes("dp4a", "dp2a")
def dot_product(op: Decoding) -> Step:
    a_bits = 8 if op.name == "dp4a" else 16
    skipped = 2 if op.name == "dp2a" and op.required("lo", "hi") == "hi" else 0

    def function(a: Array, b: Array, total: Array) -> Array:
        for x, y in zip(_fields(a, a_bits), _fields(b, 8)[skipped:], strict=False):
            total = total + x * y
        return total

    return op.compute(function, [op.type(), op.type(), "s32"])


@decodes("vabsdiff4", "vabsdiff2", when=r"^\w+(\.[us]32){3}(\.add)?$")
def packed_absolute_difference(op: Decoding) -> Step:
    bits, sums = 32 // int(op.name[-1]), op.flag("add")
    op.type()

    def function(a: Array, b: Array, total: Array) -> Array:
        differences = [np.abs(x - y).view(np.uint32) for x, y in zip(_fields(a, bits), _fields(b, bits), strict=True)]
        if sums:
            return sum(differences, start=total)
        return sum((each << bits * place for place, each in enumerate(differences)), start=np.zeros(1, np.uint32))

    return op.compute(function, [op.type(), op.type(), "u32"])
