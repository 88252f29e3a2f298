"""Index arithmetic as polynomials in the kernel's own names."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

Term = tuple[str, ...]
"""The symbols that are multiplied, in order. One that starts with / divides."""
_MOST_TERMS = 64


@dataclass(frozen=True)
class Polynomial:
    terms: tuple[tuple[Term, int], ...] = ()

    @classmethod
    def summed(cls, terms: Iterable[tuple[Term, int]]) -> "Polynomial":
        total = Counter[Term]()
        for term, factor in terms:
            total[term] += factor
        if len(total) > _MOST_TERMS:
            raise OverflowError
        return cls(tuple(sorted((term, factor) for term, factor in total.items() if factor)))

    @classmethod
    def of(cls, value: int | str) -> "Polynomial":
        return cls.summed([((), value) if isinstance(value, int) else ((value,), 1)])

    def __iter__(self) -> Iterator[tuple[Term, int]]:
        return iter(self.terms)

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __add__(self, other: "Polynomial | int") -> "Polynomial":
        return Polynomial.summed([*self, *_lifted(other)])

    def __sub__(self, other: "Polynomial | int") -> "Polynomial":
        return self + _lifted(other) * -1

    def __mul__(self, other: "Polynomial | int") -> "Polynomial":
        return Polynomial.summed((_cancelled((*a, *b)), p * q) for a, p in self for b, q in _lifted(other))

    @property
    def symbols(self) -> set[str]:
        return {symbol.removeprefix("/") for term, _ in self for symbol in term}

    @property
    def constant(self) -> int:
        return dict(self.terms).get((), 0)

    def coefficient(self, symbol: str) -> "Polynomial":
        """What multiplies a symbol."""
        return Polynomial.summed((without(term, (symbol,)), factor) for term, factor in self if symbol in term)

    def __str__(self) -> str:
        ordered = sorted(self, key=lambda each: (not each[0], each[1] < 0))
        signed = "".join(f" {'-' if factor < 0 else '+'} {_product(term, abs(factor))}" for term, factor in ordered)
        return signed.removeprefix(" + ").strip() or "0"

    @property
    def bracketed(self) -> str:
        is_simple = len(self.terms) == 1 and len(self.terms[0][0]) + (self.terms[0][1] != 1) <= 1
        return str(self) if is_simple else f"({self})"


def divides(part: Term, term: Term) -> bool:
    return not Counter(part) - Counter(term)


def without(term: Term, part: Term) -> Term:
    return tuple(sorted((Counter(term) - Counter(part)).elements()))


def _lifted(value: Polynomial | int) -> Polynomial:
    return Polynomial.of(value) if isinstance(value, int) else value


def _cancelled(term: Term) -> Term:
    for symbol in term:
        if f"/{symbol}" in term:
            return _cancelled(without(term, (symbol, f"/{symbol}")))
    return tuple(sorted(term))


def _product(term: Term, factor: int) -> str:
    above = [*[str(factor)] * (factor != 1), *(each for each in term if each[0] != "/")]
    return " / ".join([" * ".join(above) or "1", *(each[1:] for each in term if each[0] == "/")])
