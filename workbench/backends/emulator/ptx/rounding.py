"""Floating-point formats, and correctly rounded arithmetic in any of PTX's rounding modes."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from workbench.core.job import Array

MODES = ("rn", "rz", "rm", "rp")
TO_INTEGER: dict[str, Callable[[Array], Array]] = {
    "rn": np.rint,
    "rz": np.trunc,
    "rm": np.floor,
    "rp": np.ceil,
    "rna": lambda x: np.trunc(x + np.copysign(0.5, x)),
}
# Of a double's low word, a float keeps the first three bits. As arrays, these need no conversion at each use.
_KEPT_BITS, _TIE = np.array(3, np.uint32), np.array(1 << 31, np.uint32)


@dataclass(frozen=True)
class Format:
    """A format narrower than double. Arithmetic on it is done in doubles and then rounded."""

    precision: int
    exponent_bits: int
    size: int

    @property
    def smallest_normal(self) -> float:
        return math.ldexp(1, 2 - (1 << self.exponent_bits - 1))

    @property
    def largest(self) -> float:
        return math.ldexp(2 - 2.0 ** (1 - self.precision), (1 << self.exponent_bits - 1) - 1)

    def widen(self, bits: Array) -> Array:
        if self.exponent_bits == 5:
            return bits.view(np.float16).astype(np.float64)
        word = bits.astype(np.uint32) << 16 if self.size == 2 else bits
        return word.view(np.float32).astype(np.float64)

    def round(self, exact: Array, mode: str) -> Array:
        """Round to this format. `exact` may itself have been rounded, but only to odd."""
        exponent = np.frexp(np.maximum(np.abs(exact), self.smallest_normal))[1] - self.precision
        rounded = np.ldexp(TO_INTEGER[mode](np.ldexp(exact, -exponent)), exponent)
        upward = {"rz": False, "rm": exact < 0, "rp": exact > 0}.get(mode, True) | np.isinf(exact)
        limit = np.copysign(np.where(upward, np.inf, self.largest), exact)
        rounded = np.where(np.abs(exact) > 2 * self.largest, limit, rounded)
        return np.where(np.abs(rounded) > self.largest, limit, rounded)

    def encode(self, value: Array) -> Array:
        """The bits of a value that this format holds exactly."""
        if self.exponent_bits == 5:
            bits = value.astype(np.float16).view(np.uint16)
        else:
            bits = value.astype(np.float32).view(np.uint32)
            bits = (bits >> 16).astype(np.uint16) if self.size == 2 else bits
        return np.where(np.isnan(value), bits.dtype.type((1 << 8 * self.size - 1) - 1), bits)

    def flushed(self, value: Array) -> Array:
        return np.where(np.abs(value) < self.smallest_normal, np.copysign(0, value), value)


FORMATS = {"f16": Format(11, 5, 2), "bf16": Format(8, 8, 2), "tf32": Format(11, 8, 4), "f32": Format(24, 8, 4)}


def two_sum(a: Array, b: Array) -> tuple[Array, Array]:
    """The rounded sum and its exact error (Knuth)."""
    total = a + b
    b_part = total - a
    return total, (a - (total - b_part)) + (b - b_part)


def to_odd(value: Array, error: Array) -> Array:
    """Round to odd: the last bit keeps that something was lost, so rounding again is harmless."""
    inexact_and_even = (np.abs(error) > 0) & (value.view(np.int64) & 1 == 0)
    return np.where(inexact_and_even, np.nextafter(value, np.copysign(np.inf, error)), value)


def sum_to_odd(a: Array, b: Array, mode: str = "rn") -> Array:
    total = to_odd(*two_sum(a, b))
    return np.where(total == 0, -(-a - b), total) if mode == "rm" else total


def fma_float(a: Array, b: Array, c: Array) -> Array:
    """a × b + c, rounded once. A double holds the product exactly; only a sum on a tie needs more care."""
    total = a.astype(np.float64) * b.astype(np.float64) + c.astype(np.float64)
    if np.count_nonzero(total.view(np.int64).astype(np.uint32) << _KEPT_BITS == _TIE):
        total = sum_to_odd(a.astype(np.float64) * b, c.astype(np.float64))
    result: Array = total.astype(np.float32)
    return result


def fma_double(a: Array, b: Array, c: Array) -> Array:
    """a × b + c by Boldo and Melquiond's method, or in fractions where that could overflow or underflow."""
    a, b, c = np.broadcast_arrays(a, b, c)
    product = a * b
    (a_high, a_low), (b_high, b_low) = _halves(a), _halves(b)
    product_error = ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low
    total, total_error = two_sum(c, product)
    result: Array = total + sum_to_odd(total_error, product_error)
    trivial = (a == 0) | (b == 0) | ~(np.isfinite(a) & np.isfinite(b))
    result = np.where(trivial, product + c, np.where(np.isfinite(c), result, c))
    extreme = ~trivial & np.isfinite(c) & (~np.isfinite(result) | (np.abs(product) < 2.0**-900))
    if extreme.any():
        result[extreme] = exactly(lambda x, y, z: x * y + z, "rn", product[extreme], a[extreme], b[extreme], c[extreme])
    return result


def exactly(function: Callable[..., Fraction], mode: str, special: Array, *operands: Array) -> Array:
    """A double result in any mode, lane by lane. `special` is used where an operand is not finite."""
    special, *columns = np.broadcast_arrays(special, *operands)
    result = special.copy()
    for lane, values in enumerate(zip(*(column.tolist() for column in columns), strict=True)):
        try:
            exact = function(*map(Fraction, values))
        except (ArithmeticError, ValueError):
            continue
        if exact:
            result[lane] = _rounded_fraction(exact, mode)
        elif result[lane]:
            result[lane] = -0.0 if mode == "rm" else 0.0
    return result


def square_root(x: Fraction) -> Fraction:
    """The root, or a fraction so close and so placed that it rounds as the root does."""
    scale = 1 << 600
    scaled = int(x * scale * scale)
    root = math.isqrt(scaled)
    return Fraction(2 * root + (root * root != scaled), 2 * scale)


def _rounded_fraction(exact: Fraction, mode: str) -> float:
    try:
        nearest = float(exact)
    except OverflowError:
        nearest = math.inf if exact > 0 else -math.inf
    if mode == "rn":
        return nearest
    downward = mode == "rm" or (mode == "rz" and exact > 0)
    if (nearest > exact) if downward else (nearest < exact):
        return math.nextafter(nearest, -math.inf if downward else math.inf)
    return nearest


def _halves(x: Array) -> tuple[Array, Array]:
    scaled = x * (2.0**27 + 1)
    high = scaled - (scaled - x)
    return high, x - high
