"""Seeded properties: integer instructions against Python's unbounded integers."""

import numpy as np
import pytest
from backends.emulator.instruction import apply, assert_matches, integers, signed

TYPES = [f"{kind}{bits}" for kind in "su" for bits in (16, 32, 64)]


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def reader(type_name):
    bits = int(type_name[1:])
    return bits, (lambda raw: signed(raw, bits)) if type_name[0] == "s" else int


@pytest.mark.parametrize("type_name", TYPES)
def test_arithmetic(device, type_name):
    bits, number = reader(type_name)
    meanings = {
        "add": lambda a, b: a + b,
        "sub": lambda a, b: a - b,
        "mul.lo": lambda a, b: a * b,
        "mul.hi": lambda a, b: a * b >> bits,
        "min": min,
        "max": max,
        "div": lambda a, b: quotient(a, b) if b else None,
        "rem": lambda a, b: a - b * quotient(a, b) if b else None,
    }
    generator = np.random.default_rng(bits)
    columns = [integers(generator, bits) for _ in range(2)]

    def oracle(instruction, a, b):
        value = meanings[instruction.rpartition(".")[0]](number(a), number(b))
        return None if value is None else value % (1 << bits)

    assert_matches(apply(device, [f"{name}.{type_name}" for name in meanings], columns, bits), columns, oracle)


@pytest.mark.parametrize("type_name", TYPES)
def test_shifts_clamp(device, type_name):
    bits, number = reader(type_name)
    generator = np.random.default_rng(1)
    # A 16-bit shift reads only the low half of its count.
    columns = [integers(generator, bits), integers(generator, 32) % np.uint32(100 if bits == 16 else 0xFFFFFFFF)]

    def oracle(instruction, a, count):
        count = min(count, bits)
        return (a << count if instruction.startswith("shl") else number(a) >> count) % (1 << bits)

    assert_matches(apply(device, [f"shl.b{bits}", f"shr.{type_name}"], columns, bits), columns, oracle)


@pytest.mark.parametrize("bits", [32, 64])
def test_counting_bits(device, bits):
    meanings = {
        f"popc.b{bits}": int.bit_count,
        f"clz.b{bits}": lambda a: bits - a.bit_length(),
        f"bfind.u{bits}": lambda a: a.bit_length() - 1,
        f"bfind.s{bits}": lambda a: max(signed(a, bits), ~signed(a, bits)).bit_length() - 1,
    }
    columns = [integers(np.random.default_rng(2), bits)]
    assert_matches(apply(device, list(meanings), columns, 32), columns, lambda name, a: meanings[name](a) % 2**32)
    reversed_bits = apply(device, [f"brev.b{bits}"], columns, bits)
    assert_matches(reversed_bits, columns, lambda _, a: int(f"{a:0{bits}b}"[::-1], 2))


def test_bit_masks(device):
    def oracle(instruction, start, length):
        start, length = (min(each, 32) if ".clamp" in instruction else each % 32 for each in (start, length))
        return ((1 << length) - 1 << start) % 2**32

    generator = np.random.default_rng(5)
    columns = [integers(generator, 32) for _ in range(2)]
    assert_matches(apply(device, ["bmsk.clamp.b32", "bmsk.wrap.b32"], columns, 32), columns, oracle)


def test_three_operand_instructions(device):
    def fields(word, is_signed):
        return [signed(byte, 8) if is_signed else byte for byte in word.to_bytes(4, "little")]

    def permuted(a, b, c):
        picked = [((b << 32 | a) >> 8 * (c >> 4 * at & 7) & 255, c >> 4 * at & 8) for at in range(4)]
        return int.from_bytes(bytes(255 * (byte >> 7) if sign else byte for byte, sign in picked), "little")

    def extracted(a, start, length):
        start, length = start & 255, length & 255
        return signed(signed(a, 32) >> start & (1 << length) - 1, length) if length else 0

    meanings = {
        "mad.hi.s32": lambda a, b, c: (signed(a, 32) * signed(b, 32) >> 32) + c,
        "mad24.lo.s32": lambda a, b, c: signed(a & 0xFFFFFF, 24) * signed(b & 0xFFFFFF, 24) + c,
        "sad.s32": lambda a, b, c: abs(signed(a, 32) - signed(b, 32)) + c,
        "dp4a.s32.u32": lambda a, b, c: c + sum(map(int.__mul__, fields(a, True), fields(b, False))),
        "shf.l.wrap.b32": lambda a, b, c: (b << 32 | a) << c % 32 >> 32,
        "shf.r.clamp.b32": lambda a, b, c: (b << 32 | a) >> min(c, 32),
        "prmt.b32": permuted,
        "bfe.u32": lambda a, start, length: a >> (start & 255) & (1 << (length & 255)) - 1,
        "bfe.s32": extracted,
    }
    generator = np.random.default_rng(3)
    columns = [integers(generator, 32) for _ in range(3)]
    assert_matches(apply(device, list(meanings), columns, 32), columns, lambda name, *row: meanings[name](*row) % 2**32)


@pytest.mark.parametrize("bits", [8, 16, 32, 64])
def test_narrowing_wraps_or_saturates(device, bits):
    def oracle(instruction, a):
        *_, result, source = instruction.split(".")
        low = -(1 << bits - 1) if result[0] == "s" else 0
        value = reader(source)[1](a)
        return (min(max(value, low), low + (1 << bits) - 1) if ".sat" in instruction else value) % (1 << bits)

    pairs = [f"{result}{bits}.{source}64" for result in "su" for source in "su"]
    instructions = [f"cvt.{pair}" for pair in pairs] + [f"cvt.sat.{pair}" for pair in pairs if pair[:3] != pair[4:]]
    columns = [integers(np.random.default_rng(4), 64)]
    assert_matches(apply(device, instructions, columns, bits), columns, oracle)
