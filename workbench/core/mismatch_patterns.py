"""What the wrong elements of an output have in common, which often names the bug."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import SupportsFloat

import numpy as np

from workbench.core.job import Array, Launch

_SAMPLE = 512
_SHIFTS = 8
# With fewer, or with fewer distinct values, a pattern may be chance.
_FEWEST = 4
_MOSTLY = 0.9
_SINGLE = 1e-5


def places_of(wrong: Array, launches: Sequence[Launch]) -> str | None:
    """Where the wrong elements lie, as a sentence."""
    return next(_places(wrong, launches), None) if wrong.size > 1 and not wrong.all() else None


def _places(wrong: Array, launches: Sequence[Launch]) -> Iterator[str]:
    matrix = wrong.reshape(-1, wrong.shape[-1])
    for launch in [each for each in launches[-1:] if each.blocks > 1 or wrong.size > each.threads_per_block]:
        shares = [(1, size) for size in (launch.threads_per_block, wrong.size // launch.blocks)]
        for view, (rows, columns) in (
            *((wrong.reshape(1, -1), each) for each in shares),
            *((matrix, each) for each in itertools.permutations(launch.block[:2]) if min(each) > 1),
        ):
            own, rest = view[:rows, :columns], view.size - view[:rows, :columns].size
            if own.size > 1 and 2 * rest >= own.size and not own.any() and np.count_nonzero(wrong) >= _MOSTLY * rest:
                yield "Only the first block's share is right: see how blockIdx is used, and how many blocks there are."
    axes = {"element": wrong.reshape(-1, 1)} if len(matrix) == 1 or wrong.shape[-1] == 1 else {}
    if not axes:
        planes = wrong.reshape(-1, *wrong.shape[-2:])
        axes = {"row": planes.swapaxes(0, 1).reshape(wrong.shape[-2], -1), "column": matrix.T}
        axes |= {"plane": planes.reshape(len(planes), -1)} if len(planes) > 1 else {}
    for noun, lines in axes.items():
        if np.mean(lines[hit := np.asarray(lines.any(axis=1))]) >= _MOSTLY:
            ways = [(~hit, "right")] * bool(4 * np.count_nonzero(hit) > 3 * len(hit)) + [(hit, "wrong")]
            yield from (
                _sentence(f"{which} {word}", np.mean(marks)) for marks, word in ways if (which := _which(marks, noun))
            )
    if len(axes) > 1:
        rows, columns = (np.mean(axes[noun], axis=1) >= _MOSTLY for noun in ("row", "column"))
        down, across = _which(rows, "row"), _which(columns, "column")
        if down and across and not planes[:, ~rows][:, :, ~columns].any():
            yield _sentence(f"{down.rpartition(' ')[0]} and {across.rpartition(' ')[0]} are wrong", np.mean(wrong))
        yield from (each for each in _places(wrong.reshape(-1), ()) if "last" in each)


def _sentence(clause: str, share: SupportsFloat) -> str:
    return f"Only {clause}." if float(share) <= 0.5 else f"{clause.capitalize()}."


def _which(hit: Array, noun: str) -> str | None:
    """Name a set of rows or the like, with its verb."""
    at, size = np.flatnonzero(hit), len(hit)
    if len(at) in (0, size):
        return None
    first, last, gaps = int(np.argmin(hit)), int(np.argmin(hit[::-1])), np.diff(at)

    def some(count: int) -> str:
        return noun if count == 1 else f"{count:,} {noun}s"

    if first + last == len(at):
        ends = [f"the {end} {some(count)}" for end, count in (("first", first), ("last", last)) if count]
        return f"{' and '.join(ends)} {'is' if len(at) == 1 else 'are'}"
    if len(at) >= _FEWEST - 1 and (gaps == gaps[0]).all() and at[0] < gaps[0] and at[-1] + gaps[0] >= size:
        return f"one {noun} in {gaps[0]:,}, from {noun} {at[0]:,} on, is"
    if len(at) > 1 and (gaps == 1).all():
        return f"{noun}s {at[0]:,} to {at[-1]:,} are"
    return f"{noun} {at[0]:,} is" if len(at) == 1 and noun != "element" else None


def values_of(actual: Array, expected: Array, tolerance: Array, wrong: Array) -> str | None:
    """How the wrong values stand to the right ones, as a sentence. It looks at an even sample of them."""
    at = np.flatnonzero(wrong)
    at = at[:: -(-len(at) // _SAMPLE) | 1] if len(at) else at
    with np.errstate(all="ignore"):
        return next(_values(_Sample(actual, expected, tolerance, at)), None) if len(at) else None


class _Sample:
    def __init__(self, actual: Array, expected: Array, tolerance: Array, at: Array) -> None:
        self.shape, self.at, self._expected, self._tolerance = actual.shape, at, expected, tolerance
        self.is_double = actual.dtype == np.float64
        self.got, self.wanted, self.room = (each.flat[at].astype(float) for each in (actual, expected, tolerance))

    def is_from(self, places: Array, is_inside: Array | bool = True) -> bool:
        """Whether the values are those that belong at these flat places, wherever a place exists."""
        is_inside = is_inside & (places >= 0) & (places < self._expected.size)
        got, places = self.got[is_inside], places[is_inside]
        is_telling = len(np.unique(got)) >= _FEWEST - 1 and 2 * len(got) >= len(self.at)
        return is_telling and bool((np.abs(got - self._expected.flat[places]) <= self._tolerance.flat[places]).all())


def _values(sample: _Sample) -> Iterator[str]:
    got, wanted, at, shape = sample.got, sample.wanted, sample.at, sample.shape
    if len(at) > 1 and np.isnan(got).all():
        yield "All of them are NaN."
    if len(at) > 1 and not got.any():
        yield "All of them are zero."
    if sample.is_double and np.allclose(got, wanted, _SINGLE, _SINGLE * np.median(np.abs(wanted))):
        yield "They are only as exact as single precision: look for a float variable, literal or function."
    if len(at) < _FEWEST - 1:
        return
    size = math.prod(shape)
    rows, columns = shape[-2:] if len(shape) > 1 else (math.isqrt(size),) * 2
    plane, within = np.divmod(at, rows * columns)
    for height, width in ((rows, columns), (columns, rows)) if size % (rows * columns) == 0 else ():
        if sample.is_from(plane * rows * columns + within % height * width + within // height):
            yield "The output is transposed: rows and columns are swapped in an index."
    moves = [("", 1)] + ([(" row", shape[-1])] if len(shape) > 1 and shape[-1] > 1 else [])
    for count, (unit, stride), way in itertools.product(range(1, _SHIFTS + 1), moves, (1, -1)):
        stays_in_row = (at + way * count) // shape[-1] == at // shape[-1]
        if sample.is_from(at + way * count * stride, stays_in_row | bool(unit)):
            by = f"one{unit}" if count == 1 else f"{count}{unit}{'s' * bool(unit)}"
            side = "further on" if way > 0 else "earlier"
            yield f"The output is shifted by {by}: each holds what belongs {by} {side}."
    if sample.is_from(size - 1 - at) or sample.is_from(at + shape[-1] - 1 - 2 * (at % shape[-1])):
        yield "The output is in reverse order."
    factor = got @ wanted / (wanted @ wanted)
    if (
        0 < abs(factor) < math.inf
        and abs(factor - 1) > _SINGLE
        and np.allclose(got, factor * wanted, 1e-9, abs(factor) * sample.room)
    ):
        digits = max(4, 2 - math.floor(math.log10(abs(factor - 1) or 1)))
        yield f"Each is {factor:.{digits}g} times what it should be, a constant factor."
    if (np.abs(got - wanted - (offset := np.median(got - wanted))) <= 2 * sample.room).all() and (
        abs(offset) > 8 * sample.room.max()
    ):
        yield f"Each is {abs(offset):.4g} too {'large' if offset > 0 else 'small'}."
    if (got == got[0]).all():
        yield f"All of them are {got[0]:.7g}."
