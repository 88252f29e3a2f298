"""Formulas of sizes and macros, such as `ceil(n / block.x)`. Nothing is evaluated but arithmetic."""

import ast
import functools
import math
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from typing import Any, Self

from workbench.core.job import Dim3
from workbench.core.typography import as_typed

_LONGEST, _MOST_BITS = 1000, 128
_SPELLINGS = {"&&": " and ", "||": " or ", "^": "**", "×": "*", "blockDim": "block", "gridDim": "grid", "dim3": ""}
_BYTES = {"char": 1, "short": 2, "half": 2, "__half": 2, "int": 4, "unsigned": 4, "float": 4, "double": 8}
_BYTES |= {"float2": 8, "int2": 8, "float4": 16, "int4": 16, "double2": 16}
_ROUNDINGS: dict[str, Callable[[Any], int]] = {"ceil": math.ceil, "floor": math.floor}
_FUNCTIONS: dict[str, Callable[..., Any]] = {"min": min, "max": max, "abs": abs, "sqrt": math.sqrt}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Not: operator.not_,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}


class Dim(int):
    """A block or a grid. It is its number of threads or blocks, and has the `.x`, `.y` and `.z` of CUDA's dim3."""

    x: int
    y: int
    z: int

    def __new__(cls, sizes: Dim3) -> Self:
        made = super().__new__(cls, math.prod(sizes))
        made.x, made.y, made.z = sizes
        return made

    def __getitem__(self, axis: int) -> int:
        return self.sizes[axis]

    @property
    def sizes(self) -> Dim3:
        return self.x, self.y, self.z


class UnknownName(ValueError):
    pass


@functools.lru_cache(1024)
def parsed(formula: str) -> ast.expr:
    spellings = "|".join(rf"\b{each}\b" if each.isalnum() else re.escape(each) for each in _SPELLINGS)
    plain = re.sub(spellings, lambda each: _SPELLINGS[each[0]], as_typed(formula)).strip().removesuffix(";")
    try:
        if len(plain) <= _LONGEST:
            return ast.parse(plain, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        pass
    raise ValueError(f"{formula[:60]!r} is no formula. One looks like ceil(n / block.x).")


def names_in(formula: str) -> set[str]:
    found = {each.id for each in ast.walk(parsed(formula)) if isinstance(each, ast.Name)}
    return found - {*_ROUNDINGS, *_FUNCTIONS, *_BYTES, "sizeof"}


def tidied(formula: str) -> str:
    """The formula without the brackets that it does not need."""
    node = parsed(formula)
    return ", ".join(map(ast.unparse, node.elts if isinstance(node, ast.Tuple) else [node]))


def as_factor(formula: str) -> str:
    """The formula, in brackets unless it can be multiplied or divided as it is."""
    node = parsed(formula)
    is_product = not isinstance(node, ast.BinOp) or (isinstance(node.op, ast.Mult) and "/" not in formula)
    return tidied(formula) if is_product else f"({tidied(formula)})"


def value_of(formula: str, known: Mapping[str, Any]) -> Any:
    """Evaluate a formula. `/` drops the remainder as in C, but not inside `ceil`. Commas give a tuple."""
    try:
        return _value(parsed(formula), known, is_exact=False)
    except ZeroDivisionError:
        raise ValueError(f"{formula} divides by zero.") from None
    except (TypeError, OverflowError, KeyError, RecursionError):
        can = "numbers, names, + - * / %, comparisons, ceil, min, max and sizeof"
        raise ValueError(f"{formula} cannot be worked out. A formula has {can}.") from None


def whole_value(what: str, formula: str, known: Mapping[str, Any]) -> int:
    return _whole(what, formula, value_of(formula, known))


def dim_of(what: str, formula: str, known: Mapping[str, Any]) -> Dim:
    if isinstance(value := value_of(formula, known), Dim):
        return value
    sizes = [_whole(what, formula, each) for each in (value if isinstance(value, tuple) else [value])]
    if not 1 <= len(sizes) <= 3:
        raise ValueError(f"{what} takes one, two or three sizes, not {len(sizes)}.")
    x, y, z, *_ = *sizes, 1, 1
    return Dim((x, y, z))


def _whole(what: str, formula: str, value: object) -> int:
    if not isinstance(value, int) or not 0 <= value < 2**63:
        raise ValueError(f"{what} must be a whole number, zero or more, but {formula} gives {value}.")
    return int(value)


def _value(node: ast.expr, known: Mapping[str, Any], is_exact: bool) -> Any:
    def number(each: ast.expr, exactly: bool = is_exact) -> Any:
        if isinstance(value := _value(each, known, exactly), tuple):
            raise TypeError
        return value

    def chain(left: ast.expr, operators: list[ast.cmpop], others: list[ast.expr]) -> Iterator[bool]:
        for first, op, second in zip([left, *others], operators, others, strict=False):
            yield _OPERATORS[type(op)](number(first), number(second))

    match node:
        case ast.Constant(value=int() | float() as constant):
            return constant
        case ast.Name(id=name):
            return _named(name, known)
        case ast.Attribute(value=ast.Name(id=name), attr="x" | "y" | "z" as axis):
            if not isinstance(dim := _named(name, known), Dim):
                raise TypeError
            return getattr(dim, axis)
        case ast.Tuple(elts=parts) | ast.List(elts=parts):
            return tuple(map(number, parts))
        case ast.Call(func=ast.Name(id="sizeof"), args=[ast.Name(id=name)]):
            return _BYTES[name]
        case ast.Call(func=ast.Name(id=name), args=[inner], keywords=[]) if name in _ROUNDINGS:
            return _ROUNDINGS[name](number(inner, exactly=True))
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
            return _FUNCTIONS[name](*map(number, arguments))
        case ast.UnaryOp(op=op, operand=operand):
            return _OPERATORS[type(op)](number(operand))
        case ast.BinOp(left=left, op=op, right=right):
            return _arithmetic(op, number(left), number(right), is_exact)
        case ast.BoolOp(op=op, values=parts):
            return (all if isinstance(op, ast.And) else any)(map(number, parts))
        case ast.Compare(left=left, ops=operators, comparators=others):
            return all(chain(left, operators, others))
        case ast.IfExp(test=test, body=body, orelse=otherwise):
            return _value(body if number(test) else otherwise, known, is_exact)
    raise TypeError


def _arithmetic(op: ast.operator, left: Any, right: Any, is_exact: bool) -> Any:
    if isinstance(op, ast.Div):
        is_real = isinstance(left, float) or isinstance(right, float)
        return left / right if is_real else Fraction(left, right) if is_exact else left // right
    if isinstance(op, ast.Pow | ast.LShift) and abs(right) > _MOST_BITS:
        raise OverflowError
    result = _OPERATORS[type(op)](left, right)
    if isinstance(result, int | Fraction) and max(abs(result.numerator), result.denominator) >> _MOST_BITS:
        raise OverflowError
    return result


def _named(name: str, known: Mapping[str, Any]) -> Any:
    """A name's value. Letter case matters only where it tells two apart: PACK_SIZE is the parameter pack_size."""
    if name in known:
        return known[name]
    if len(alike := [each for each in known if each.lower() == name.lower()]) == 1:
        return known[alike[0]]
    raise UnknownName(f"There is no {name} here. There is {', '.join(known) or 'nothing to name'}.")
