"""One launch of one kernel, and makers of its inputs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Case:
    name: str
    """The source is kernels/<name>.cu, in its set's folder."""
    args: Callable[[np.random.Generator], list]
    """NumPy arrays, wb.empty(shape, dtype) and Python numbers."""
    grid: int | tuple = 1
    block: int | tuple = 32
    shared: int = 0
    tolerance: float = 0
    """Relative and absolute. Zero means bit for bit, though any NaN equals any NaN."""
    fault: str | None = None
    """The finding's kind."""
    severity: str = "error"


def whole(rng, shape, low=-100, high=100, dtype="int32"):
    """Whole numbers from low up to but not including high."""
    return rng.integers(low, high, shape).astype(dtype)


def uniform(rng, shape, limit=1.0, dtype="float32"):
    return rng.uniform(-limit, limit, shape).astype(dtype)


def awkward_integers(rng, count, dtype="int32"):
    """The type's extremes and the ties of rounding it to float, shuffled among random bits."""
    info = np.iinfo(dtype)
    corners = [0, 1, 2, -1, info.min, info.min + 1, info.max, info.max - 1, 2**24 + 1, 2**24 + 3, -(2**53) - 1]
    corners = [value for value in corners if info.min <= value <= info.max]
    values = rng.integers(info.min, info.max, count, dtype=dtype, endpoint=True)
    values[: len(corners)] = corners
    return rng.permutation(values)


def awkward_floats(rng, count, dtype="float32"):
    """Zeros, infinities, NaN, subnormals, ties and the limits of narrower types, then values of many sizes."""
    info = np.finfo(dtype)
    corners = [0.0, -0.0, np.inf, -np.inf, np.nan, 1, -1, 0.5, -0.5, 1.5, 2.5, -3.5, 1 + info.eps, info.eps / 2]
    corners += [info.max, -info.max, info.tiny, info.smallest_subnormal, -0.75 * info.tiny]
    limits = [255.5, 1 + 2**-8, 1 + 2**-11, 1 + 2**-24, 2**-25, 3e-6, 65520, 1e-40, 1e39]
    limits += [2.0**31, -(2.0**31), 2.0**32, 2.0**63, -(2.0**63), 2.0**64]
    corners += [value for value in limits if abs(value) < float(info.max)]
    reach = min(info.maxexp - 4, 30)
    values = rng.standard_normal(count) * 2.0 ** rng.integers(-reach, reach, count)
    values[: len(corners)] = corners
    return values.astype(dtype)


def shuffled_floats(rng, count, dtype="float32"):
    return rng.permutation(awkward_floats(rng, count, dtype))


def bfloat16_bits(values):
    """Truncates to bfloat16."""
    return (values.astype("float32").view("uint32") >> 16).astype("uint16")


def sparse_rows(rng, rows, longest, columns):
    """Row starts and column indices of a compressed-row matrix whose rows may be empty."""
    starts = np.concatenate([[0], np.cumsum(rng.integers(0, longest + 1, rows))]).astype("int32")
    return starts, whole(rng, starts[-1], 0, columns)
