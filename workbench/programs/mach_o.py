"""Reads macOS's executables. Their tables of lines stay behind in the object files, which the symbols name."""

import bisect
import os
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

MAGIC = b"\xcf\xfa\xed\xfe"
_HEADER_BYTES, _SEGMENT_BYTES = 32, 72
_SYMBOL_TABLE, _SEGMENT = 0x2, 0x19
_SECTION, _SYMBOL = struct.Struct("<16s16x8xQI28x"), struct.Struct("<IBB2xQ")
_DEBUGGING, _FUNCTION, _OBJECT_FILE, _KIND, _IN_A_SECTION = 0xE0, 0x24, 0x66, 0x0E, 0x0E


@dataclass(frozen=True)
class Object:
    sections: dict[str, bytes]
    functions: list[tuple[int, int | None]]
    """In order, where each starts in the object, and in the image unless the linker dropped it."""

    def shift_at(self, address: int) -> int | None:
        """What takes an address in the object to its distance from the start of the image."""
        at = bisect.bisect_right(self.functions, address, key=lambda each: each[0])
        start, linked = self.functions[at - 1] if at else (0, None)
        return None if linked is None else linked - start


def objects_of(executable: bytes) -> Iterator[Object]:
    """The object files that it names and that are still there."""
    base, linked = _File(executable).base, dict[str, dict[bytes, int]]()
    for name, kind, _, value in _File(executable).symbols:
        if kind == _OBJECT_FILE:
            functions = linked[os.fsdecode(name)] = {}
        elif kind == _FUNCTION and name and linked:
            functions[name] = value - base
    for path, functions in linked.items():
        if Path(path).is_file():
            own = _File(Path(path).read_bytes())
            # The assembler's labels, which start with l, may share an address with a function.
            starts = {
                value: functions.get(name)
                for name, kind, _, value in own.symbols
                if kind & (_DEBUGGING | _KIND) == _IN_A_SECTION and not name.startswith(b"l")
            }
            yield Object(own.sections, sorted(starts.items()))


class _File:
    def __init__(self, raw: bytes) -> None:
        self.base, self.sections, self.symbols = 0, dict[str, bytes](), list[tuple[bytes, int, int, int]]()
        at = _HEADER_BYTES
        for _ in range(struct.unpack_from("<16xI", raw)[0]):
            command, length = struct.unpack_from("<II", raw, at)
            if command == _SEGMENT:
                segment, address = struct.unpack_from("<8x16sQ", raw, at)
                self.base = address if segment.rstrip(b"\0") == b"__TEXT" else self.base
                for name, size, start in _SECTION.iter_unpack(raw[at + _SEGMENT_BYTES : at + length]):
                    self.sections[name.strip(b"_\0").decode()] = raw[start : start + size]
            elif command == _SYMBOL_TABLE:
                start, count, names = struct.unpack_from("<8xIII", raw, at)
                for name, kind, section, value in _SYMBOL.iter_unpack(raw[start : start + count * _SYMBOL.size]):
                    self.symbols.append((raw[names + name : raw.index(0, names + name)], kind, section, value))
            at += length
