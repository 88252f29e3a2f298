"""A size as people type it: 6000, 6,000, 6_000, 28*28+1 or 2^20. Nothing is evaluated but arithmetic."""

import ast
import operator
import re
import unicodedata
from collections.abc import Callable
from fractions import Fraction

_LONGEST, _MOST_BITS = 100, 64
_SPELLINGS = str.maketrans({"×": "*", "−": "-", "^": "**"})
_NUMBER = re.compile(r"\d{1,3}(?:,\d{3})+(?![\d,_])|\d+(?:_\d{3})*", re.ASCII)


def _power(base: Fraction, exponent: Fraction) -> Fraction:
    if exponent.denominator != 1 or not 0 <= exponent <= _MOST_BITS:
        raise ValueError
    return base ** int(exponent)


_OPERATORS: dict[type, Callable[[Fraction, Fraction], Fraction | int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: _power,
    ast.LShift: lambda value, bits: value * _power(Fraction(2), bits),
}


def parse_size(name: str, text: str) -> int:
    plain = "".join(" " if unicodedata.category(each) == "Zs" else each for each in text[: _LONGEST + 1])
    plain = _NUMBER.sub(lambda number: str(int(number[0].replace(",", ""))), plain).translate(_SPELLINGS).strip()
    plain = re.sub(r"(\d)e(\d)", r"\1*10**\2", plain) if re.fullmatch(r"\d+e\d+", plain) else plain
    try:
        if len(text) > _LONGEST or not re.fullmatch(r"[-+*/<()0-9 ]+", plain):
            raise ValueError
        if (value := _value(ast.parse(plain, mode="eval").body)).denominator != 1:
            raise ValueError
    except (ValueError, SyntaxError, ZeroDivisionError):
        shown = text if len(text) <= _LONGEST else f"{text[:20]}…"
        raise ValueError(f"{name} must be a whole number, such as 6000 or 28*28+1, not {shown!r}.") from None
    return int(value)


def _value(node: ast.expr) -> Fraction:
    match node:
        case ast.Constant(value=int(number)):
            value = Fraction(number)
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
            value = -_value(operand) if isinstance(sign, ast.USub) else _value(operand)
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            value = Fraction(_OPERATORS[type(op)](_value(left), _value(right)))
        case _:
            raise ValueError
    if max(value.numerator.bit_length(), value.denominator.bit_length()) > _MOST_BITS:
        raise ValueError
    return value
