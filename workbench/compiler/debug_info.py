"""A debug build, and its variables by their source names."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from workbench.compiler.dwarf import Entry, Storage, entries_in
from workbench.core.c_types import POINTER, CType
from workbench.core.job import Program

_KINDS = {2: "b", 4: "f", 5: "i", 6: "i", 7: "u", 8: "u", 16: "u"}
_NARROW_FLOATS = {"__half": "f2", "__nv_bfloat16": "B2"}
_OPAQUE = ("thread_block", "grid_group")
_REFERENCES = ("reference_type", "rvalue_reference_type")
_ALIASES = ("typedef", "const_type", "volatile_type", "restrict_type")


@dataclass(frozen=True, eq=False)
class SourceVariable:
    name: str
    line: int
    type: CType
    storage: tuple[Storage, ...]
    constant: int | None = None
    """Its bits, where the compiler gave it no storage."""
    is_reference: bool = False
    """What is stored is the address of a value of `type`."""


@dataclass(eq=False)
class Scope:
    """A function, an inlined call or a block, between two labels."""

    between: tuple[str, str] | None
    function: str = ""
    """Empty for a block, which also sees the variables round it."""
    variables: list[SourceVariable] = field(default_factory=list)
    inner: list["Scope"] = field(default_factory=list)


def for_debugging(program: Program) -> Program:
    return replace(program, options=(*program.options, "-G"))


@functools.lru_cache(8)
def functions_in(ptx: str) -> dict[str, Scope]:
    """Each function that has code, by the label at which it starts."""
    return {each.get("low_pc"): _scope(each) for each in _functions(entries_in(ptx))}


def _functions(entries: list[Entry]) -> Iterator[Entry]:
    for each in entries:
        yield from [each] if each.tag == "subprogram" and each.get("low_pc") else ()
        yield from _functions(each.children)


def _scope(entry: Entry) -> Scope:
    between = (entry.get("low_pc"), entry.get("high_pc")) if entry.get("low_pc") else None
    scope = Scope(between, "" if entry.tag == "lexical_block" else entry.get("name") or "a function")
    for child in entry.children:
        if child.tag in ("lexical_block", "inlined_subroutine"):
            scope.inner.append(_scope(child))
        elif child.tag in ("variable", "formal_parameter") and (name := child.get("name")):
            declared, constant = _unaliased(child.get("type")), child.get("const_value")
            is_reference = bool(declared and declared.tag in _REFERENCES)
            own = _type(declared.get("type") if declared and is_reference else declared)
            if own and own.size and (own.number or own.members) and not name.startswith("__"):
                storage, bits = tuple(child.get("location") or ()), constant if isinstance(constant, int) else None
                scope.variables.append(
                    SourceVariable(name, child.get("decl_line") or 0, own, storage, bits, is_reference)
                )
    return scope


def _unaliased(entry: Entry | None) -> Entry | None:
    while entry and entry.tag in _ALIASES:
        entry = entry.get("type")
    return entry


def _type(declared: Entry | None) -> CType | None:
    if (entry := _unaliased(declared)) is None:
        return None
    size = entry.get("byte_size") or 0
    if entry.tag in ("pointer_type", *_REFERENCES):
        return CType(8, POINTER)
    if entry.tag in ("base_type", "enumeration_type"):
        return CType(size, f"{_KINDS.get(entry.get('encoding'), 'i')}{size}") if size in (1, 2, 4, 8) else None
    if entry.tag == "array_type":
        sizes = (each.get("count") or (each.get("upper_bound") or -1) + 1 for each in entry.children)
        return (element := _type(entry.get("type"))) and replace(element, shape=(*sizes, *element.shape))
    if entry.get("name") in _NARROW_FLOATS:
        return CType(2, _NARROW_FLOATS[entry.get("name")])
    is_opaque = entry.get("name") in _OPAQUE
    return CType(size, members=() if is_opaque else tuple(_members(entry)))


def _members(entry: Entry) -> Iterator[tuple[str, int, CType]]:
    """With those of its bases and its nameless members. Bit-fields, statics and a library's own are left out."""
    for child in entry.children:
        place = child.get("data_member_location") or 0
        is_plain = child.tag in ("member", "inheritance") and not (child.get("bit_size") or child.get("declaration"))
        if is_plain and (own := _type(child.get("type"))):
            offset, name = place if isinstance(place, int) else place.offset, child.get("name")
            if not name or name.startswith("__b_"):
                yield from ((inner, offset + at, of) for inner, at, of in own.members)
            elif not name.startswith("_"):
                yield name, offset, own
