"""Logic, shifts and bit fields."""

import numpy as np

from workbench.backends.emulator.execution.decoding import Decoding, Step, decodes
from workbench.backends.emulator.ptx.syntax import Immediate, Unsupported
from workbench.backends.emulator.ptx.values import UNSIGNED
from workbench.core.job import Array

_LOGIC = {"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}
_REVERSED_BYTES = np.array([int(f"{byte:08b}"[::-1], 2) for byte in range(256)], np.uint8)
_NOT_FOUND = np.uint32(0xFFFFFFFF)


def _shift_count(count: Array, like: Array) -> Array:
    """Clamp a count to the width, at which NumPy, like PTX, shifts everything out."""
    result: Array = np.minimum(count, 8 * like.itemsize).astype(like.dtype, copy=False)
    return result


def _low_ones(count: Array, like: Array) -> Array:
    unsigned = np.ones(1, UNSIGNED[like.itemsize])
    return np.asarray((unsigned << _shift_count(count, unsigned)) - unsigned).view(like.dtype)


def bit_length(value: Array) -> Array:
    smeared = value.view(UNSIGNED[value.itemsize])
    for shift in (1, 2, 4, 8, 16, 32):
        smeared = smeared | smeared >> shift
    return np.asarray(np.bitwise_count(smeared), np.uint32)


@decodes(*_LOGIC)
def logic(op: Decoding) -> Step:
    return op.compute(_LOGIC[op.name], [op.type()] * 2)


@decodes("not", "cnot")
def invert(op: Decoding) -> Step:
    return op.compute(np.invert if op.name == "not" else lambda a: (a == 0).astype(a.dtype), [op.type()])


@decodes("lop3")
def look_up(op: Decoding) -> Step:
    table = op.operands[-1]
    if not isinstance(table, Immediate):
        raise Unsupported
    rows = [row for row in range(8) if int(table.value) >> row & 1]

    def function(a: Array, b: Array, c: Array, _: Array) -> Array:
        result = np.zeros(1, np.uint32)
        for row in rows:
            result = result | (a if row & 4 else ~a) & (b if row & 2 else ~b) & (c if row & 1 else ~c)
        return result

    return op.compute(function, [op.type()] * 4)


@decodes("shl", "shr")
def shift(op: Decoding) -> Step:
    function = np.left_shift if op.name == "shl" else np.right_shift
    return op.compute(lambda a, count: function(a, _shift_count(count, a)), [op.type(), "u32"])


@decodes("shf")
def funnel_shift(op: Decoding) -> Step:
    left, clamps = op.required("l", "r") == "l", op.required("clamp", "wrap") == "clamp"

    def function(low: Array, high: Array, count: Array) -> Array:
        count = np.minimum(count, 32) if clamps else count & 31
        both = high.astype(np.uint64) << 32 | low
        return np.asarray(both << count >> 32 if left else both >> count).astype(np.uint32)

    return op.compute(function, [op.type()] * 3)


@decodes("bmsk")
def bit_mask(op: Decoding) -> Step:
    clamps = op.required("clamp", "wrap") == "clamp"

    def function(start: Array, length: Array) -> Array:
        start, length = (start, length) if clamps else (start & 31, length & 31)
        return np.asarray(_low_ones(length, start) << _shift_count(start, start))

    return op.compute(function, [op.type()] * 2)


@decodes("popc")
def count_ones(op: Decoding) -> Step:
    return op.compute(lambda a: np.bitwise_count(a).astype(np.uint32), [op.type()])


@decodes("clz")
def count_leading_zeros(op: Decoding) -> Step:
    return op.compute(lambda a: 8 * a.itemsize - bit_length(a), [op.type()])


@decodes("bfind")
def find_highest_bit(op: Decoding) -> Step:
    as_shift = op.flag("shiftamt")

    def function(a: Array) -> Array:
        length = bit_length(np.where(a < 0, ~a, a))
        return np.where(length == 0, _NOT_FOUND, 8 * a.itemsize - length if as_shift else length - 1)

    return op.compute(function, [op.type()])


@decodes("fns")
def find_nth_set_bit(op: Decoding) -> Step:
    def function(mask: Array, base: Array, offset: Array) -> Array:
        found = np.where((offset == 0) & (mask >> base & 1 == 1), base, _NOT_FOUND)
        remaining = np.abs(offset)
        for distance in range(32):
            position = base + np.sign(offset).view(np.uint32) * distance
            is_set = mask >> np.minimum(position, 32) & 1 == 1
            found = np.where(is_set & (remaining == 1), position, found)
            remaining = remaining - is_set
        return found

    return op.compute(function, [op.type(), "u32", "s32"])


@decodes("brev")
def reverse(op: Decoding) -> Step:
    def function(a: Array) -> Array:
        reversed_bytes: Array = _REVERSED_BYTES[np.ascontiguousarray(a).view(np.uint8)]
        return reversed_bytes.view(a.dtype).byteswap()

    return op.compute(function, [op.type()])


@decodes("bfe")
def extract_field(op: Decoding) -> Step:
    def function(a: Array, start: Array, length: Array) -> Array:
        start, length = start & 0xFF, length & 0xFF
        kept = _low_ones(length, a)
        field: Array = a >> _shift_count(start, a) & kept
        if a.dtype.kind != "i":
            return field
        negative = (length > 0) & (a >> _shift_count(start + length - 1, a) & 1 == 1)
        return np.where(negative, field | ~kept, field)

    return op.compute(function, [op.type(), "u32", "u32"])


@decodes("bfi")
def insert_field(op: Decoding) -> Step:
    def function(field: Array, into: Array, start: Array, length: Array) -> Array:
        start = _shift_count(start & 0xFF, into)
        mask = _low_ones(length & 0xFF, into) << start
        return np.asarray(into & ~mask | field << start & mask)

    type_name = op.type()
    return op.compute(function, [type_name, type_name, "u32", "u32"])


@decodes("prmt")
def permute_bytes(op: Decoding) -> Step:
    def function(low: Array, high: Array, selectors: Array) -> Array:
        both = high.astype(np.uint64) << 32 | low
        result = np.zeros(1, np.uint32)
        for position in range(4):
            selector = selectors >> 4 * position
            byte = (both >> 8 * (selector & 7)).astype(np.uint32) & 0xFF
            result = result | np.where(selector & 8, (byte >> 7) * 0xFF, byte) << 8 * position
        return result

    return op.compute(function, [op.type()] * 3)
