"""Reads the DWARF that a debug build leaves in its PTX. Addresses there are labels, so no ELF reader can."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from elftools.dwarf.enums import ENUM_DW_AT, ENUM_DW_FORM, ENUM_DW_TAG

_TAGS, _ATTRIBUTES, _FORMS = (
    {number: name.split("_", 2)[2] for name, number in names.items() if isinstance(number, int)}
    for names in (ENUM_DW_TAG, ENUM_DW_AT, ENUM_DW_FORM)
)
_FIXED_BYTES = {"addr": 8, "flag": 1, "flag_present": 0, "sec_offset": 4, "strp": 4, "ref_addr": 8}
_FIXED_BYTES |= {f"{form}{size}": size for form in ("data", "ref") for size in (1, 2, 4, 8)}
_BLOCKS = {"block1": 1, "block2": 2, "block4": 4}
_ADDRESS, _ADD, _REGISTER, _FROM_REGISTER, _FROM_FRAME = 0x03, 0x23, 0x90, 0x92, 0x91


@dataclass(eq=False)
class Entry:
    """One node of the tree: a function, a scope, a variable or a type."""

    tag: str
    attributes: dict[str, Any] = field(default_factory=dict)
    children: list["Entry"] = field(default_factory=list)

    def get(self, name: str) -> Any:
        """An attribute of its own, or of the declaration that it is an instance of."""
        origin = self.attributes.get("abstract_origin") or self.attributes.get("specification")
        return self.attributes.get(name, origin.get(name) if isinstance(origin, Entry) else None)


@dataclass(frozen=True)
class Storage:
    """Where a variable is, perhaps only between two labels. A member has only its offset."""

    register: str | None = None
    symbol: str | None = None
    """A PTX variable, such as a function's local memory. An empty one stands for that."""
    offset: int = 0
    is_indirect: bool = False
    """The register holds its address."""
    between: tuple[str, str] | None = None


class _Section:
    def __init__(self, raw: bytes | bytearray, symbols: dict[int, str]) -> None:
        self.raw, self.symbols, self.at = raw, symbols, 0

    @classmethod
    def named(cls, name: str, ptx: str) -> "_Section":
        raw, symbols = bytearray(), dict[int, str]()
        body = re.search(rf"\.section\s+\.debug_{name}\s*\{{([^}}]*)", ptx)
        for bits, values in re.findall(r"(?m)^\s*\.b(\d+)\s+([^/\n]+)", body[1] if body else ""):
            for text in map(str.strip, values.split(",")):
                symbol, _, number = ("", "", text) if text.lstrip("-")[0].isdigit() else text.partition("+")
                if symbol and not symbol.startswith(".debug_"):
                    symbols[len(raw)] = symbol
                raw += (int(number or "0", 0) % (1 << int(bits))).to_bytes(int(bits) // 8, "little")
        return cls(raw, symbols)

    def fixed(self, size: int) -> Any:
        """A number, or the label that stands in its place."""
        start, self.at = self.at, self.at + size
        return size and self.symbols.get(start, int.from_bytes(self.raw[start : self.at], "little"))

    def leb128(self, is_signed: bool = False) -> int:
        value = shift = 0
        while True:
            byte: int = self.fixed(1)
            value, shift = value | (byte & 0x7F) << shift, shift + 7
            if byte < 0x80:
                return value - (1 << shift) * bool(is_signed and byte & 0x40)

    def string(self) -> str:
        start, self.at = self.at, self.raw.index(0, self.at) + 1
        return self.raw[start : self.at - 1].decode(errors="replace")

    def storage(self, size: int, between: tuple[str, str] | None = None) -> Storage | None:
        """Read an expression of the few kinds that place a whole variable. None for any other."""
        end, operation, found = self.at + size, size and self.fixed(1), dict[str, Any]()
        if operation in (_REGISTER, _FROM_REGISTER):
            # A register's number is its name, read as one large integer.
            found["register"] = (number := self.leb128()).to_bytes(-(-number.bit_length() // 8), "big").decode("latin1")
            if operation == _FROM_REGISTER:
                found |= {"offset": self.leb128(is_signed=True), "is_indirect": True}
        elif operation == _ADDRESS:
            found["symbol"] = str(self.fixed(8))
        elif operation == _FROM_FRAME:
            found |= {"symbol": "", "offset": self.leb128(is_signed=True)}
        elif operation == _ADD:
            found["offset"] = self.leb128()
        while self.at < end and self.raw[self.at] == _ADD and "register" not in found:
            self.at += 1
            found["offset"] = found.get("offset", 0) + self.leb128()
        is_whole, self.at = self.at == end, end
        return Storage(**found, between=between) if is_whole else None


def entries_in(ptx: str) -> list[Entry]:
    """The top-level entries. References become entries, and a `location` becomes a list of Storage."""
    info, lists = _Section.named("info", ptx), _Section.named("loc", ptx)
    abbreviations = dict(_abbreviations(_Section.named("abbrev", ptx)))
    root, by_offset, references = Entry("root"), dict[int, Entry](), list[tuple[Entry, str]]()
    parents, info.at = [root], 11  # past the header of the one unit
    while info.at < len(info.raw) and parents:
        offset, code = info.at, info.leb128()
        if not code:
            parents.pop()
            continue
        tag, has_children, attributes = abbreviations[code]
        entry = by_offset[offset] = Entry(tag)
        for name, form in attributes:
            value = _value(info, form)
            if name == "location":
                value = list(filter(None, _listed(lists, value) if isinstance(value, int) else [value]))
            entry.attributes[name] = value
            references += [(entry, name)] * form.startswith("ref")
        parents[-1].children.append(entry)
        parents += [entry] * has_children
    for entry, name in references:
        entry.attributes[name] = by_offset.get(entry.attributes[name])
    return [each for unit in root.children for each in unit.children]


def _abbreviations(section: _Section) -> Iterator[tuple[int, tuple[str, bool, list[tuple[str, str]]]]]:
    while section.at < len(section.raw) and (code := section.leb128()):
        tag, has_children = _TAGS.get(section.leb128(), ""), bool(section.fixed(1))
        pairs = iter(lambda: (section.leb128(), section.leb128()), (0, 0))
        yield code, (tag, has_children, [(_ATTRIBUTES.get(name, ""), _FORMS[form]) for name, form in pairs])


def _value(section: _Section, form: str) -> Any:
    if form in _FIXED_BYTES:
        return section.fixed(_FIXED_BYTES[form]) or int(form == "flag_present")
    if form == "string":
        return section.string()
    if form in ("udata", "sdata", "ref_udata"):
        return section.leb128(is_signed=form == "sdata")
    return section.storage(section.fixed(_BLOCKS[form]) if form in _BLOCKS else section.leb128())


def _listed(section: _Section, start: int) -> Iterator[Storage | None]:
    section.at = start
    while (between := (section.fixed(8), section.fixed(8))) != (0, 0):
        yield section.storage(section.fixed(2), between)
