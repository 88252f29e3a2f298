"""A Counter for amounts that are not whole."""

from collections.abc import Mapping
from typing import TypeVar

K = TypeVar("K")


class Tally(dict[K, float]):
    def __missing__(self, key: K) -> float:
        return 0.0

    def add(self, amounts: Mapping[K, float]) -> None:
        for key, amount in amounts.items():
            self[key] += amount

    def total(self) -> float:
        return float(sum(self.values()))

    def ranked(self) -> "Tally[K]":
        """The positive amounts, the largest first."""
        return Tally(sorted(((key, float(each)) for key, each in self.items() if each > 0), key=lambda pair: -pair[1]))
