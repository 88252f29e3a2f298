"""A kernel's parameter types, read from the name that the prelude's probe is mangled to."""

import re
from dataclasses import dataclass

_TYPE_NAMES = {
    "f2": "half", "f4": "float", "f8": "double", "B2": "bfloat16", "b1": "bool", "P0": "T*",
    "i1": "char", "i2": "short", "i4": "int", "i8": "long long",
    "u1": "unsigned char", "u2": "unsigned short", "u4": "unsigned", "u8": "unsigned long long",
}  # fmt: skip


@dataclass(frozen=True)
class Parameter:
    name: str
    is_pointer: bool
    kind: str
    """Of the element: NumPy's f, i, u or b; B for bfloat16; V for a struct or void; P for a pointer."""
    element_bytes: int
    size: int
    alignment: int

    @property
    def is_scalar(self) -> bool:
        return not self.is_pointer and self.size == self.element_bytes

    @property
    def type_name(self) -> str:
        element = _TYPE_NAMES.get(f"{self.kind}{self.element_bytes}", "struct")
        if self.is_pointer:
            return f"{element}*"
        return element if self.is_scalar or self.kind == "V" else f"{element}{self.size // self.element_bytes}"


@dataclass(frozen=True)
class Symbol:
    entry: str
    pointer: Parameter
    """The type of a pointer to it."""
    nbytes: int


def probe_expression(kernel: str) -> str:
    """`kernel` is a name, or a cast that chooses among overloads."""
    return _probe(f"decltype({'&' * (not kernel.startswith('static_cast'))}{kernel})")


def symbol_expressions(name: str) -> list[str]:
    return [f"&{name}", _probe(f"void (*)(decltype(&{name}), __workbench::__sized<sizeof({name})>)")]


def symbol_from(name: str, entry: str, mangled_probe: str) -> Symbol:
    pointer, sized = parameters_in(mangled_probe, [name, None])
    return Symbol(entry, pointer, sized.size)


def _probe(function_pointer: str) -> str:
    return f"__workbench::__probe<__workbench::__signature<{function_pointer}>::__type>"


def parameters_in(mangled_probe: str, names: list[str | None]) -> tuple[Parameter, ...]:
    codes = [int(code) for code in re.findall(r"Lx(\d+)E", mangled_probe)]
    if len(names) != len(codes):
        names = [None] * len(codes)
    parameters = []
    for position, (code, name) in enumerate(zip(codes, names, strict=True)):
        kind, element_bytes = chr(code & 0xFF), code >> 8 & 0xFF
        is_pointer, alignment, size = bool(code >> 16 & 1), code >> 20 & 0xFFF, code >> 32
        if kind == "e":
            kind, element_bytes = ("V", 0) if is_pointer else ("i", size)
        label = name or f"args[{position}]"
        parameters.append(Parameter(label, is_pointer, kind, element_bytes, size, alignment))
    return tuple(parameters)
