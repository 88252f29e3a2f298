"""A kernel's parameters, body and macros, read from its text. It need not compile: a panel may mend it."""

import functools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.compiler.source.text import declared_kernels, only_code, parameter_name, split_arguments
from workbench.core.formats import BFLOAT16
from workbench.core.typography import as_typed

_DTYPES = {
    r"double[1-4]?": "f8",
    r"float[1-4]?": "f4",
    r"(?:__)?half2?": "f2",
    r"(?:__)?nv_bfloat162?": BFLOAT16.name,
    r"bool": "?",
    r"u?int(8|16|32|64)_t": None,
    r"uchar[1-4]?|unsigned char": "u1",
    r"char[1-4]?": "i1",
    r"ushort[1-4]?|unsigned short": "u2",
    r"short[1-4]?": "i2",
    r"size_t|unsigned long": "u8",
    r"long|ptrdiff_t": "i8",
    r"uint[1-4]?|unsigned": "u4",
    r"int[1-4]?": "i4",
}
_DEFINE = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)(?![\w(])[ \t]*(.*?)[ \t]*$", re.MULTILINE)
_CONSTANT = re.compile(r"\bconst(?:expr)?\s+(?:(?:unsigned|long|int|uint|size_t)\s+)+([^;(){}=]*=[^;{}]*;)")
_DECLARATOR = re.compile(r"(?<![\w.])([A-Z][A-Z0-9_]*)\s*=\s*((?:[^;,()]|\((?:[^;()]|\([^;()]*\))*\))*)[;,]")
_NUMBER = re.compile(r"\(?\s*(0|[1-9]\d*)[uUlL]*\s*\)?\s*")


@dataclass(frozen=True)
class Declared:
    """One of a kernel's parameters."""

    name: str
    is_pointer: bool = False
    is_const: bool = False
    dtype: np.dtype[Any] | None = None
    """Of an element. None for a struct, or a type that the text does not spell out."""
    lanes: int = 1
    """4 for a float4."""


@dataclass(frozen=True)
class Definition:
    """A `#define`, or a constant with a name in capitals."""

    formula: str
    line: int
    digits: tuple[int, int] | None
    """Where its value lies in the text, if that is a plain number and it is defined once."""
    value: int | None


def bare_name(kernel: str) -> str:
    return kernel.partition("<")[0].rpartition("::")[2].strip()


def kernel_in(text: str, wanted: str | None, usual: str = "") -> str | None:
    """The kernel that is meant: the one asked for, or the only one, or else the `usual` one if it is there."""
    declared = list(declared_kernels(text))
    if wanted:
        return wanted
    if len(declared) == 1 and declared[0] != bare_name(usual):
        return declared[0]
    return usual if bare_name(usual) in declared else None


@functools.lru_cache(32)
def _function(text: str, kernel: str) -> tuple[tuple[str, ...], str, str]:
    """A kernel's parameters, its body, and its template's parameters."""
    code, found = only_code(as_typed(text)), (tuple[str, ...](), "", "")
    for head in re.finditer(rf"\b__global__\b[^;{{}}]*?\b{re.escape(bare_name(kernel))}\s*\(", code):
        pieces = list(split_arguments(code, head.end()))
        end = pieces[-1][1] if pieces else len(code)
        template = re.search(r"template\s*<([^;{}]*)>[^;{}<>]*$", code[max(0, head.start() - 500) : head.start()])
        parameters = tuple(piece for piece, _ in pieces if piece.strip() not in ("", "void"))
        found = parameters, _block_at(code, end), template[1] if template else ""
        if found[1]:
            break
    return found


def _block_at(code: str, start: int) -> str:
    """The braces that follow, with what they hold. Empty if a declaration ends first."""
    depth = 0
    for mark in re.finditer(r"[{};]", code[start:]):
        depth += (mark[0] == "{") - (mark[0] == "}")
        if depth <= 0:
            return code[start : start + mark.end()] * (mark[0] == "}")
    return code[start:]


def body_of(text: str, kernel: str) -> str:
    return _function(text, kernel)[1]


@functools.lru_cache(32)
def helpers_in(text: str) -> Mapping[str, tuple[list[str], str]]:
    """Each `__device__` function's parameters and body, by its name."""
    code, found = only_code(as_typed(text)), {}
    for head in re.finditer(r"\b__device__\b[^;{}()=]*?\b(\w+)\s*\(", code):
        if (pieces := list(split_arguments(code, head.end()))) and (body := _block_at(code, pieces[-1][1])):
            found[head[1]] = [parameter_name(piece) or "" for piece, _ in pieces], body
    return found


def template_arguments(text: str, kernel: str) -> dict[str, str]:
    """What a kernel's name such as `sum<float, 256>` gives for each parameter of its template."""
    names = [parameter_name(f" {each}") or "" for each in _function(text, kernel)[2].split(",")]
    given = kernel.partition("<")[2].rpartition(">")[0].split(",")
    return {name: each.strip() for name, each in zip(names, given, strict=False) if name and each.strip()}


def parameters_of(text: str, kernel: str, defines: Mapping[str, str]) -> list[Declared]:
    code = only_code(as_typed(text))
    aliases = {name: each.formula for name, each in definitions_in(text).items()}
    aliases |= {name: kind for kind, name in re.findall(r"\btypedef\s+([\w ]+?)\s+(\w+)\s*;", code)}
    aliases |= dict(re.findall(r"\busing\s+(\w+)\s*=\s*([\w ]+);", code)) | dict(defines)
    aliases |= template_arguments(text, kernel)
    return [_declared(at, each, aliases) for at, each in enumerate(_function(text, kernel)[0])]


def _declared(position: int, declaration: str, aliases: Mapping[str, str]) -> Declared:
    name = parameter_name(declaration) or f"arg{position}"
    kind = " ".join(
        aliases.get(each, each) for each in re.findall(r"\w+", declaration.partition("[")[0]) if each != name
    )
    is_pointer, is_const = bool(re.search(r"[*\[]", declaration)), "const" in declaration.partition("*")[0].split()
    for pattern, code in _DTYPES.items() if declaration.count("*") < 2 else ():
        if match := re.search(rf"\b(?:{pattern})\b", kind):
            lanes = int(match[0][-1]) if match[0][-1] in "1234" else 1
            return Declared(name, is_pointer, is_const, np.dtype(code or match[0].removesuffix("_t")), lanes)
    return Declared(name, is_pointer, is_const)


@functools.lru_cache(32)
def definitions_in(text: str) -> Mapping[str, Definition]:
    code, found = only_code(as_typed(text)), dict[str, Definition]()
    constants = (each for whole in _CONSTANT.finditer(code) for each in _DECLARATOR.finditer(code, *whole.span(1)))
    for each in (*_DEFINE.finditer(code), *constants):
        number = None if each[1] in found else _NUMBER.fullmatch(code, *each.span(2))
        line = code.count("\n", 0, each.start(1)) + 1
        found[each[1]] = Definition(each[2], line, number.span(1) if number else None, number and int(number[1]))
    return found


def numbers_in(text: str) -> dict[str, int]:
    """The plain numbers that the text defines and its device code uses, by name."""
    used, found = device_words(text), definitions_in(text)
    return {name: each.value for name, each in found.items() if each.value is not None and name in used}


@functools.lru_cache(32)
def device_words(text: str) -> frozenset[str]:
    """The words of the device's functions and variables, and of the definitions that those use."""
    code = only_code(as_typed(text))
    parts = [
        head[0] + _block_at(code, head.end())
        for head in re.finditer(r"\b(?:__global__|__device__|__constant__|struct|typedef|using)\b[^;{]*", code)
    ]
    words = set(re.findall(r"\w+", " ".join([*parts, *re.findall(r"#[ \t]*(?:el)?if\b.*", code)])))
    meanings = {name: each.formula for name, each in definitions_in(text).items()}
    meanings |= dict(re.findall(r"#[ \t]*define[ \t]+(\w+)(\((?:\\\n|.)*)", code))
    while more := {word for name in words & meanings.keys() for word in re.findall(r"\w+", meanings[name])} - words:
        words |= more
    return frozenset(words)


def with_numbers(text: str, values: Mapping[str, int]) -> str:
    """The text with these values in its own definitions of them. No line moves."""
    text = as_typed(text)
    for (start, end), value in sorted(_places(text, values), reverse=True):
        text = f"{text[:start]}{value}{text[end:]}"
    return text


def _places(text: str, values: Mapping[str, int]) -> Iterator[tuple[tuple[int, int], int]]:
    return (
        (each.digits, values[name]) for name, each in definitions_in(text).items() if each.digits and name in values
    )
