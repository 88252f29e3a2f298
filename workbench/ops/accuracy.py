"""Inputs and tolerances that accept any order of summation in float32 and nothing worse."""

import numpy as np

from workbench.model.comparison import Expected
from workbench.model.job import Array

_UNIT_ROUNDOFF = 2.0**-24
_SAFETY = 8
_SMALLEST_STEP = 2.0**-149


def random_input(generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
    """Random signs, and magnitudes from 0.5 to 1: no product is small enough to be dropped unnoticed."""
    bits = generator.integers(0, 1 << 32, shape, np.uint32)
    bits &= 0x807FFFFF
    bits |= np.float32(0.5).view(np.uint32)
    return bits.view(np.float32)


def expected_sum(total: Array, sum_of_squares: Array, terms: int) -> Expected:
    """Rounding errors add up like a random walk over partial sums, whose size these two bound."""
    tolerance = _SAFETY * _UNIT_ROUNDOFF * np.sqrt(terms * (sum_of_squares + total**2))
    # The magnitudes of the terms add up to at most sqrt(terms × sum_of_squares).
    worst_case = terms * _UNIT_ROUNDOFF * np.sqrt(terms * sum_of_squares)
    return Expected(total, tolerance + terms * _SMALLEST_STEP, worst_case)
