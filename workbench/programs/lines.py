"""From an address in a program's executable to a line of its own source."""

import inspect
import io
import itertools
import struct
from collections.abc import Collection, Sequence
from pathlib import Path, PurePath
from typing import Any

from workbench.programs.sites import Site

_SECTION = struct.Struct("<8sI4xII16x")
_SYMBOL_BYTES = 18


class Lines:
    """The executable's table of lines, for the program's own files. It is read when first needed."""

    def __init__(self, executable: Path, files: Collection[str]) -> None:
        self._executable, self._files = executable, {PurePath(each).name: each for each in files}
        self._ranges: list[tuple[int, int, str, int]] | None = None

    def site_of(self, frames: Sequence[int]) -> Site | None:
        """The innermost frame that is in the program's own code. Each is counted from the start of the image."""
        if self._ranges is None:
            self._ranges = self._read()
        hits = (Site(file, line) for at in frames for low, high, file, line in self._ranges if low <= at < high)
        return next(hits, None)

    def _read(self) -> list[tuple[int, int, str, int]]:
        from elftools.common.exceptions import DWARFError, ELFError
        from elftools.elf.elffile import ELFFile

        ranges, raw = [], self._executable.read_bytes()
        try:
            debugging, base = _of_windows(raw) if raw[:2] == b"MZ" else (ELFFile(io.BytesIO(raw)).get_dwarf_info(), 0)
            units = debugging.iter_CUs() if debugging.has_debug_info else ()
            for program in filter(None, map(debugging.line_program_for_CU, units)):
                names = [
                    self._files.get(PurePath(each.name.decode(errors="replace")).name) for each in program["file_entry"]
                ]
                states = [each.state for each in program.get_entries() if each.state] if any(names) else []
                for state, following in itertools.pairwise(states):
                    name = names[state.file - (program["version"] < 5)]
                    if name and state.line and not state.end_sequence:
                        ranges.append((state.address - base, following.address - base, name, state.line))
        except (ELFError, DWARFError):
            return []
        return ranges


def _of_windows(raw: bytes) -> tuple[Any, int]:
    """The DWARF in a PE file's sections, and the address at which it takes the image to start."""
    from elftools.dwarf.dwarfinfo import DebugSectionDescriptor, DwarfConfig, DWARFInfo

    (header,) = struct.unpack_from("<I", raw, 0x3C)
    count, symbols_at, symbols, optional_bytes, base = struct.unpack_from("<6xH4xIIH26xQ", raw, header)
    table, long_names = header + 24 + optional_bytes, raw[symbols_at + symbols * _SYMBOL_BYTES :]
    sections: dict[str, Any] = {each: None for each in inspect.signature(DWARFInfo).parameters if each.endswith("_sec")}
    for name, size, stored, start in _SECTION.iter_unpack(raw[table : table + count * _SECTION.size]):
        name = (long_names[int(name[1:].rstrip(b"\0")) :] if name[:1] == b"/" else name).partition(b"\0")[0].decode()
        if name.startswith(".debug_") and (key := f"{name[1:]}_sec") in sections:
            contents = raw[start : start + min(size, stored)]
            sections[key] = DebugSectionDescriptor(io.BytesIO(contents), name, start, len(contents), 0)
    return DWARFInfo(DwarfConfig(little_endian=True, machine_arch="x64", default_address_size=8), **sections), base
