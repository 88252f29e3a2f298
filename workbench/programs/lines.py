"""From an address in a program's executable to a line of its own source."""

import inspect
import io
import itertools
import struct
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path, PurePath
from typing import Any

from workbench.programs import mach_o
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

        raw = self._executable.read_bytes()
        try:
            if raw.startswith(mach_o.MAGIC):
                return [
                    (low + shift, high + shift, name, line)
                    for each in mach_o.objects_of(raw)
                    for low, high, name, line in self._rows(_dwarf(each.sections))
                    if (shift := each.shift_at(low)) is not None
                ]
            debugging, base = _of_windows(raw) if raw[:2] == b"MZ" else (ELFFile(io.BytesIO(raw)).get_dwarf_info(), 0)
            return [(low - base, high - base, name, line) for low, high, name, line in self._rows(debugging)]
        except (ELFError, DWARFError):
            return []

    def _rows(self, debugging: Any) -> Iterator[tuple[int, int, str, int]]:
        units = debugging.iter_CUs() if debugging.has_debug_info else ()
        for program in filter(None, map(debugging.line_program_for_CU, units)):
            names = [
                self._files.get(PurePath(each.name.decode(errors="replace")).name) for each in program["file_entry"]
            ]
            states = [each.state for each in program.get_entries() if each.state] if any(names) else []
            for state, following in itertools.pairwise(states):
                name = names[state.file - (program["version"] < 5)]
                if name and state.line and not state.end_sequence:
                    yield state.address, following.address, name, state.line


def _of_windows(raw: bytes) -> tuple[Any, int]:
    """The DWARF in a PE file's sections, and the address at which it takes the image to start."""
    (header,) = struct.unpack_from("<I", raw, 0x3C)
    count, symbols_at, symbols, optional_bytes, base = struct.unpack_from("<6xH4xIIH26xQ", raw, header)
    table, long_names = header + 24 + optional_bytes, raw[symbols_at + symbols * _SYMBOL_BYTES :]
    sections = {}
    for name, size, stored, start in _SECTION.iter_unpack(raw[table : table + count * _SECTION.size]):
        name = (long_names[int(name[1:].rstrip(b"\0")) :] if name[:1] == b"/" else name).partition(b"\0")[0].decode()
        sections[name.lstrip(".")] = raw[start : start + min(size, stored)]
    return _dwarf(sections), base


def _dwarf(sections: Mapping[str, bytes]) -> Any:
    """From sections named like debug_line. Mach-O cuts a name short, at 14 of these letters."""
    from elftools.dwarf.dwarfinfo import DebugSectionDescriptor, DwarfConfig, DWARFInfo

    given: dict[str, Any] = {each: None for each in inspect.signature(DWARFInfo).parameters if each.endswith("_sec")}
    for key in given:
        name = key.removesuffix("_sec")
        if name.startswith("debug_") and (contents := sections.get(name) or sections.get(name[:14])):
            given[key] = DebugSectionDescriptor(io.BytesIO(contents), f".{name}", 0, len(contents), 0)
    return DWARFInfo(DwarfConfig(little_endian=True, machine_arch="x64", default_address_size=8), **given)
