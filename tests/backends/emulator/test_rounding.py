"""Seeded properties: floating-point instructions against exact fractions, rounded by the definition."""

import math
from fractions import Fraction

import numpy as np
import pytest
from backends.emulator.instruction import LANES, apply, assert_matches, integers, signed

# The bits of the exponent and of the fraction.
FORMATS = {"f16": (5, 10), "bf16": (8, 7), "f32": (8, 23), "f64": (11, 52)}
MODES = ["rn", "rz", "rm", "rp"]
TO_INTEGER = {"rn": round, "rz": math.trunc, "rm": math.floor, "rp": math.ceil}


def width(name):
    return 1 + sum(FORMATS[name])


def decode(raw, name):
    """A fraction, or a float for an infinity or NaN."""
    exponent_bits, fraction_bits = FORMATS[name]
    sign = -1 if raw >> width(name) - 1 else 1
    exponent, fraction = raw >> fraction_bits & (1 << exponent_bits) - 1, raw & (1 << fraction_bits) - 1
    if exponent == (1 << exponent_bits) - 1:
        return math.nan if fraction else sign * math.inf
    scale = max(exponent, 1) - ((1 << exponent_bits - 1) - 1) - fraction_bits
    return sign * (fraction + (bool(exponent) << fraction_bits)) * Fraction(2) ** scale


def encode(exact, name, mode):
    """Searches the format's bit patterns, which are in order of size, for the two round the value."""
    exponent_bits, fraction_bits = FORMATS[name]
    infinity = (1 << exponent_bits) - 1 << fraction_bits
    below, above = 0, infinity
    while above - below > 1:
        middle = (below + above) // 2
        below, above = (middle, above) if decode(middle, name) <= abs(exact) else (below, middle)
    low = decode(below, name)
    high = decode(above, name) if above < infinity else Fraction(2) ** (1 << exponent_bits - 1)
    nearer_above = (abs(exact) - low, below % 2) > (high - abs(exact), 0)
    away = {"rn": nearer_above, "rz": False, "rm": exact < 0, "rp": exact > 0}[mode]
    return (exact < 0) << width(name) - 1 | (above if away and low != abs(exact) else below)


def floats(generator, name, specials=True):
    """Close exponents, so that sums cancel and tie, mixed with subnormals, extremes and anything at all."""
    exponent_bits, fraction_bits = FORMATS[name]
    top, middle = (1 << exponent_bits) - 1, 1 << exponent_bits - 1
    values = []
    for _ in range(LANES):
        near = middle + generator.integers(-8, 12)
        exponent = int(generator.choice([near, near, near, 0, 1, top - 1, top * specials, generator.integers(top)]))
        dropped = int(generator.integers(fraction_bits + 1))
        fraction = int(generator.integers(1 << fraction_bits)) >> dropped << dropped * int(generator.integers(2))
        values.append(int(generator.integers(2)) << width(name) - 1 | exponent << fraction_bits | fraction)
    return np.array(values, f"uint{width(name)}")


def root(x):
    scale = 1 << 1200
    floor = Fraction(math.isqrt(int(x * scale * scale)), scale)
    return floor if floor * floor == x else floor + Fraction(1, 2 * scale)


OPERATIONS = {
    "add": (2, lambda a, b: a + b),
    "mul": (2, lambda a, b: a * b),
    "fma": (3, lambda a, b, c: a * b + c),
    "div": (2, lambda a, b: b and a / b),
    "sqrt": (1, lambda a: a > 0 and root(a)),
}
ARITHMETIC = [(operation, name, MODES) for operation in OPERATIONS for name in ("f32", "f64")]
ARITHMETIC += [("add", "f16", ["rn"]), ("mul", "f16", ["rn"]), ("fma", "f16", ["rn"]), ("fma", "bf16", ["rn"])]


@pytest.mark.parametrize(("operation", "name", "modes"), ARITHMETIC)
def test_arithmetic_is_correctly_rounded(device, operation, name, modes):
    count, function = OPERATIONS[operation]
    generator = np.random.default_rng(width(name))
    columns = [floats(generator, name, specials=False) for _ in range(count)]

    def oracle(instruction, *operands):
        exact = function(*(decode(each, name) for each in operands))
        return encode(exact, name, instruction.split(".")[1]) if exact else None

    assert_matches(
        apply(device, [f"{operation}.{mode}.{name}" for mode in modes], columns, width(name)), columns, oracle
    )


def test_fma_rounds_once_where_a_double_would_round_twice(device):
    # The product is a hair under half of c's last place, too little for a double to notice.
    operands = [1 + 2.0**-23, 2.0**-24 * (1 - 2.0**-23), 1 + 2.0**-23]
    columns = [np.full(LANES, value, np.float32).view(np.uint32) for value in operands]
    assert apply(device, ["fma.rn.f32"], columns, 32)["fma.rn.f32"] == columns[2].tolist()


@pytest.mark.parametrize(
    ("result", "source", "modes"),
    [("f32", "f64", MODES), ("f16", "f32", MODES), ("f16", "f64", MODES), ("bf16", "f32", MODES[:2])],
)
def test_narrowing_floats(device, result, source, modes):
    columns = [floats(np.random.default_rng(5), source, specials=False)]
    results = apply(device, [f"cvt.{mode}.{result}.{source}" for mode in modes], columns, width(result))
    assert_matches(results, columns, lambda name, a: encode(x, result, name[4:6]) if (x := decode(a, source)) else None)


@pytest.mark.parametrize("bits", [32, 64])
@pytest.mark.parametrize("name", ["f16", "f32", "f64"])
def test_integers_to_floats(device, name, bits):
    def oracle(instruction, a):
        return encode(Fraction(signed(a, bits) if instruction[-3] == "s" else a), name, instruction[4:6])

    columns = [integers(np.random.default_rng(6), bits)]
    instructions = [f"cvt.{mode}.{name}.{kind}{bits}" for mode in MODES for kind in "su"]
    assert_matches(apply(device, instructions, columns, width(name)), columns, oracle)


@pytest.mark.parametrize("bits", [16, 32, 64])
@pytest.mark.parametrize("name", ["f16", "f32", "f64"])
def test_floats_to_integers_saturate(device, name, bits):
    def oracle(instruction, a):
        value, low = decode(a, name), -(1 << bits - 1) if instruction[8] == "s" else 0
        if value != value:
            return 1 << bits - 1 if name == "f64" or bits == 64 else 0
        whole = value if isinstance(value, float) else TO_INTEGER[instruction[4:6]](value)
        return min(max(whole, low), low + (1 << bits) - 1) % (1 << bits)

    columns = [floats(np.random.default_rng(7), name)]
    instructions = [f"cvt.{mode}i.{kind}{bits}.{name}" for mode in MODES for kind in "su"]
    assert_matches(apply(device, instructions, columns, bits), columns, oracle)
