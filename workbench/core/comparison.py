"""An output held against its reference, element by element."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from workbench.core.conditioning import is_rounding
from workbench.core.finding import Finding
from workbench.core.formats import as_native, kind_of
from workbench.core.job import POISON, Array, Launch
from workbench.core.mismatch_patterns import places_of, values_of
from workbench.core.reference import Reference

_PIECE = 1 << 16


@dataclass(frozen=True, eq=False)
class Expected:
    values: Array
    tolerance: Array
    as_numbers: Callable[[Array], Array] = np.asarray
    """Reads the output as the real numbers that `values` has, where it holds bits or complex numbers."""
    origin: str = "NumPy"
    """What gave the values: NumPy, or another version of the kernel."""
    reference: Reference | None = None


def told_apart(*numbers: object) -> list[str]:
    """Numbers with seven digits, or with all where those would look alike."""
    short = [f"{each:.7g}" if isinstance(each, float) else str(each) for each in numbers]
    return short if len(set(short)) == len(short) else list(map(str, numbers))


def unwritten_in(array: Array) -> Array:
    """Which elements still hold the poison. Only floats show it: a kernel may well write that integer."""
    if kind_of(array.dtype) != "f":
        return np.zeros(array.shape, bool)
    poison = np.frombuffer(bytes([POISON]) * array.itemsize, f"u{array.itemsize}")
    return np.asarray(array.view(poison.dtype) == poison[0])


@dataclass(frozen=True, eq=False)
class Comparison:
    name: str
    actual: Array
    expected: Expected
    excess: Array
    """Each element's error over its tolerance: above 1 is wrong, and a wrong NaN is infinite."""
    unwritten: Array

    @classmethod
    def of(cls, name: str, actual: Array, expected: Expected) -> "Comparison":
        actual = as_native(expected.as_numbers(actual))
        unwritten, excess = unwritten_in(actual), np.empty(actual.shape, np.float32)
        arrays: list[Array] = [
            each.reshape(-1) for each in (actual, expected.values, expected.tolerance, unwritten, excess)
        ]
        # In pieces that stay in the cache: an output may have a hundred million elements.
        for start in range(0, actual.size, _PIECE):
            got, wanted, tolerance, poisoned, result = (each[start : start + _PIECE] for each in arrays)
            with np.errstate(all="ignore"):
                result[:] = np.abs(got.astype(np.float64) - wanted) / tolerance
                if not np.isfinite(result).all():
                    # A value too large for the output's type is right as an infinity.
                    same = got == (wanted.astype(got.dtype) if got.dtype.kind == "f" else wanted)
                    result[np.isnan(result)] = np.inf
                    result[np.isinf(result) & (same | (np.isnan(got) & np.isnan(wanted) & ~poisoned))] = 0
        return cls(name, actual, expected, excess, unwritten)

    @property
    def worst(self) -> float:
        return float(self.excess.max(initial=0))

    def pattern(self, launches: Sequence[Launch]) -> str:
        """What the wrong elements have in common, in a sentence or two, if anything."""
        wrong, expected = self.excess > 1, self.expected
        if expected.reference and is_rounding(self.actual, expected.values, expected.reference):
            return (
                "The kernel is most likely right, and the difference is rounding: on these inputs, "
                f"{self.actual.dtype} arithmetic can be this far off. Centre the inputs, or give a larger tolerance."
            )
        places = places_of(wrong, launches)
        values = values_of(self.actual, expected.values, expected.tolerance, wrong & ~self.unwritten)
        return " ".join(filter(None, [places, values]))

    def finding(self, launches: Sequence[Launch] = ()) -> Finding | None:
        wrong = int(np.count_nonzero(self.excess > 1))
        if not wrong:
            return None
        unwritten = int(np.count_nonzero(self.unwritten))
        nans = int(np.count_nonzero(np.isnan(self.actual) & (self.excess > 1))) - unwritten
        kinds = [f"{n:,} {what}" for n, what in ((unwritten, "never written"), (nans, "NaN")) if n]
        at = np.unravel_index(np.argmax(self.excess), self.excess.shape)
        value, wanted = told_apart(self.actual[at].item(), self.expected.values[at].item() or 0)
        leeway = f" ± {tolerance:.2g}" if (tolerance := self.expected.tolerance[at]) else ""
        got = "was never written" if self.unwritten[at] else f"is {value}"
        if self.actual.dtype.kind in "iu" and set(self.actual[at].tobytes()) == {POISON}:
            got += " (so perhaps never written)"
        return Finding(
            "mismatch",
            f"{wrong:,} of {self.actual.size:,} elements of {self.name} differ from {self.expected.origin}"
            f"{' (' + ', '.join(kinds) + ')' if kinds else ''}. "
            f"{self.name}[{', '.join(map(str, at))}] {got} and should be "
            f"{wanted}{leeway}. {self.pattern(launches)}".rstrip(),
            buffer=self.name,
            count=wrong,
        )
