"""The shapes with which variables were declared. PTX gives only their sizes, so the compiler is asked."""

import math
import re
import struct
from collections.abc import Collection
from dataclasses import dataclass, replace

from workbench.compiler.kernel import compile_source
from workbench.compiler.mangling import without_made_up_namespaces
from workbench.compiler.source.text import self_contained, without_comments
from workbench.core.job import Program

_NOTE = "__layout_of_"
_QUALIFIER = re.compile(r"\b__(?:shared|constant|device|managed)__\b")
_NOTES_IN_PTX = re.compile(rf"\.b8 (\w*?){_NOTE}(\w+)\[\d+\] = \{{([\d, ]+)\}}")
_IN_FUNCTION = "_ZZ"
_MOST_DIMENSIONS = 6


@dataclass(frozen=True)
class Layout:
    itemsize: int
    shape: tuple[int, ...]
    """Empty for a scalar. It starts with zero where the declaration leaves the length open."""
    number: str = ""
    """What an element is made of, as a parameter's kind and bytes: "f4" for float and float4 alike."""

    @property
    def nbytes(self) -> int:
        return self.itemsize * math.prod(self.shape)


class Layouts:
    """Compiles the source again with a note after each declaration of these names, which holds its type's shape."""

    def __init__(self, program: Program, kernel: str, names: Collection[str], target: str) -> None:
        text = _with_notes(without_comments(self_contained(program.text, program.include_folders)), names)
        ptx = compile_source(replace(program, text=text, symbols=()), target, kernel).ptx
        self._notes = [(scope, rest, _decoded(values)) for scope, rest, values in _NOTES_IN_PTX.findall(ptx)]

    def of(self, name: str, mangled: str, nbytes: int) -> Layout | None:
        """A variable's layout, if just one fits. `nbytes` is zero for dynamic shared memory."""
        layouts = set()
        for scope, rest, layout in self._notes:
            symbol = f"{scope.removesuffix(str(len(_NOTE + name)))}{len(name)}{rest}"
            # A function's own variable is mangled as its note is. Elsewhere linkage differs, so the name must do.
            if mangled.startswith(_IN_FUNCTION):
                matches = without_made_up_namespaces(symbol) == without_made_up_namespaces(mangled)
            else:
                matches = rest in (name, f"{name}E") and not (nbytes and symbol.startswith(_IN_FUNCTION))
            if matches and layout.nbytes == nbytes:
                layouts.add(layout)
        return layouts.pop() if len(layouts) == 1 else None


def _with_notes(code: str, names: Collection[str]) -> str:
    declared = {}
    for qualifier in _QUALIFIER.finditer(code):
        if (end := code.find(";", qualifier.end())) >= 0:
            declared[end + 1] = [name for name in _declared_names(code[qualifier.end() : end + 1]) if name in names]
    for position, found in sorted(declared.items(), reverse=True):
        notes = (
            f" __attribute__((used)) static __device__ auto {_NOTE}{name} = __workbench::__layout<decltype({name})>();"
            for name in found
        )
        code = code[:position] + "".join(notes) + code[position:]
    return code


def _declared_names(statement: str) -> list[str]:
    """The variables that a statement declares. None, where it starts a function."""
    replaced = 1
    while replaced:
        statement, replaced = re.subn(r"\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}|<[^<>]*>", "@", statement)
    return [] if "{" in statement else re.findall(r"(\w+)[\s@]*(?:=[^,;]*)?[,;]", statement)


def _decoded(values: str) -> Layout:
    words = 3 + _MOST_DIMENSIONS
    raw = bytes(map(int, values.split(","))).ljust(8 * words, b"\0")
    code, itemsize, rank, *shape = struct.unpack(f"<{words}Q", raw)
    return Layout(itemsize, tuple(shape[:rank]), f"{chr(code & 0xFF)}{code >> 8}")
