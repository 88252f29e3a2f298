"""Reads the formulas out of a launch function, by calling it with numbers that remember their arithmetic."""

import contextlib
import operator
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self

import numpy as np

from workbench.core.operation import Operation, Values
from workbench.ops.editing.formulas import value_of

_SUM, _PRODUCT, _ATOM = range(3)


class Traced(int):
    """A whole number with the formula that gave it. A branch or a `min` leaves no trace, so formulas need checking."""

    formula: str
    binding: int
    negated: str | None
    """The formula of which it is the negative, by which -(-a // b) is known for a division that rounds up."""

    def __new__(cls, value: int, formula: str, binding: int = _ATOM, negated: str | None = None) -> Self:
        made = super().__new__(cls, value)
        made.formula, made.binding, made.negated = formula, binding, negated
        return made

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __neg__(self) -> "Traced":
        if self.negated:
            return Traced(-int(self), self.negated)
        return Traced(-int(self), f"-{_within(self, _ATOM)}", _SUM, _within(self, _PRODUCT))

    def __floordiv__(self, other: Any) -> Any:
        if self.negated and isinstance(other, int) and formula_of(other) != "1":
            rounded = f"ceil({_whole(self.negated)} / {_whole(_within(other, _ATOM))})"
            return Traced(int(self) // int(other), f"-{rounded}", _SUM, rounded)
        return _combined(self, "/", other)

    def __rfloordiv__(self, other: Any) -> Any:
        return _combined(other, "/", self)

    def __add__(self, other: Any) -> Any:
        return _combined(self, "+", other)

    def __radd__(self, other: Any) -> Any:
        return _combined(other, "+", self)

    def __sub__(self, other: Any) -> Any:
        return _combined(self, "-", other)

    def __rsub__(self, other: Any) -> Any:
        return _combined(other, "-", self)

    def __mul__(self, other: Any) -> Any:
        return _combined(self, "*", other)

    def __rmul__(self, other: Any) -> Any:
        return _combined(other, "*", self)

    def __pow__(self, other: Any, modulus: Any = None) -> Any:
        return _combined(self, "^", other) if modulus is None else pow(int(self), other, modulus)


# Each sign's function, its own binding, and those that its two sides need.
_SIGNS: dict[str, tuple[Callable[[int, int], int], int, int, int]] = {
    "+": (operator.add, _SUM, _SUM, _SUM),
    "-": (operator.sub, _SUM, _SUM, _PRODUCT),
    "*": (operator.mul, _PRODUCT, _PRODUCT, _ATOM),
    "/": (operator.floordiv, _PRODUCT, _PRODUCT, _ATOM),
    "^": (operator.pow, _PRODUCT, _ATOM, _ATOM),
}


def _combined(left: Any, sign: str, right: Any) -> Any:
    if not (isinstance(left, int) and isinstance(right, int)):
        return NotImplemented
    if sign in "*/" and formula_of(right) == "1":
        return left
    function, binding, on_left, on_right = _SIGNS[sign]
    formula = f"{_within(left, on_left)} {sign} {_within(right, on_right)}"
    return Traced(function(int(left), int(right)), formula, binding)


def _within(number: int, binding: int) -> str:
    return formula_of(number) if getattr(number, "binding", _ATOM) >= binding else f"({formula_of(number)})"


def _whole(formula: str) -> str:
    """The formula for use inside `ceil`, where `/` would keep its remainder."""
    return formula if "ceil" in formula else formula.replace(" / ", " // ")


def formula_of(number: Any) -> str:
    return number.formula if isinstance(number, Traced) else str(number)


def factor_of(number: Any) -> str:
    """Its formula, in brackets if it could not otherwise be divided by something inside `ceil`."""
    return _whole(_within(number, _PRODUCT))


def traced(known: Values, spellings: Mapping[str, str]) -> dict[str, int]:
    return {name: Traced(value, spellings.get(name, name)) for name, value in known.items()}


def axes_of(sizes: Any) -> list[Any]:
    return list(sizes) if np.iterable(sizes) else [sizes]


def holds(formula: str, known: Mapping[str, Any], wanted: Any) -> bool:
    with contextlib.suppress(ValueError):
        return [*axes_of(value_of(formula, known)), 1, 1][:3] == [*axes_of(wanted), 1, 1][:3]
    return False


def probes(operation: Operation) -> Iterator[dict[str, int]]:
    """Values at which to check a formula: the defaults, the presets, each size small and large, and each choice."""
    usual = {**operation.sizes, **{name: each.default for name, each in operation.parameters.items()}}
    yield usual
    yield from (usual | dict(each) for each in operation.presets.values())
    for name, value in operation.sizes.items():
        yield from (usual | {name: each} for each in (1, value + 1, 37 * value + 5, 4099 * value))
    for name, parameter in operation.parameters.items():
        yield from (usual | {name: each} for each in parameter.choices)
