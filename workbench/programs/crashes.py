"""A signal in host code, as a finding at its line."""

import itertools
import signal
from collections.abc import Collection, Sequence
from pathlib import Path, PurePath

from workbench.programs.session.memory import Kind
from workbench.programs.session.session import Session
from workbench.programs.sites import Site

_NEAR_NULL = 1 << 16
_CAUSES = {
    "SIGFPE": "The host code divides a whole number by zero.",
    "SIGABRT": (
        "The host code aborted, as for a failed assert, an exception that nobody caught, or a broken heap. "
        "What it printed last says which."
    ),
    "SIGILL": "The host code trapped, as it does when it runs off the end of a function that should return a value.",
}
_CAUSES["SIGTRAP"] = _CAUSES["SIGILL"]


class Lines:
    """The executable's table of lines, for the program's own files. It is read when first needed."""

    def __init__(self, executable: Path, files: Collection[str]) -> None:
        self._executable, self._files = executable, {PurePath(each).name: each for each in files}
        self._ranges: list[tuple[int, int, str, int]] | None = None

    def site_of(self, frames: Sequence[int]) -> Site | None:
        """The innermost frame that is in the program's own code."""
        if self._ranges is None:
            self._ranges = self._read()
        hits = (Site(file, line) for at in frames for low, high, file, line in self._ranges if low <= at < high)
        return next(hits, None)

    def _read(self) -> list[tuple[int, int, str, int]]:
        from elftools.common.exceptions import DWARFError, ELFError
        from elftools.elf.elffile import ELFFile

        ranges = []
        with self._executable.open("rb") as file:
            try:
                debugging = ELFFile(file).get_dwarf_info()
                for program in filter(None, map(debugging.line_program_for_CU, debugging.iter_CUs())):
                    names = [
                        self._files.get(PurePath(each.name.decode(errors="replace")).name)
                        for each in program["file_entry"]
                    ]
                    states = [each.state for each in program.get_entries() if each.state] if any(names) else []
                    for state, following in itertools.pairwise(states):
                        name = names[state.file - (program["version"] < 5)]
                        if name and state.line and not state.end_sequence:
                            ranges.append((state.address, following.address, name, state.line))
            except (ELFError, DWARFError):
                return []
        return ranges


def report_bad_free(session: Session, address: int, site: Site) -> None:
    """The program died in free or delete, which was given this address."""
    if found := session.memory.locate(address):
        call = "cudaFreeHost" if found.kind is Kind.PINNED else "cudaFree"
        said = f"free or delete is given {found.name}, from {found.site.call} on {found.site.seen_from(site.file)}."
        session.report("crash", f"{said} Only {call} can free it.", site)
    else:
        said = "The host code crashed in free or delete. The pointer was freed before, or is not from malloc or new,"
        session.report("crash", f"{said} or an earlier write ran past the end of a host array.", site)


def report_crash(session: Session, number: int, address: int, is_stack: bool, site: Site) -> None:
    found = session.memory.locate(address) if number in (signal.SIGSEGV, signal.SIGBUS) else None
    if found and found.freed_at:
        session.report(
            "out-of-bounds",
            f"The host touches {found.name}, which was freed on {found.freed_at.seen_from(site.file)}.",
            site,
        )
    elif found and found.kind in (Kind.DEVICE, Kind.SYMBOL):
        said = f"The host touches {found.name}, which is device memory from {found.site.seen_from(site.file)}."
        session.report(
            "out-of-bounds", f"{said} Only a kernel can. Copy it to or from a host array, with cudaMemcpy.", site
        )
    elif cause := _CAUSES.get(signal.Signals(number).name):
        session.report("crash", cause, site)
    elif is_stack:
        session.report(
            "crash", "The host code ran out of stack. Give large arrays to malloc, and check that recursion ends.", site
        )
    else:
        what = (
            "through a null pointer"
            if 0 < address < _NEAR_NULL or not address
            else f"at {address:#x}, which is not its own"
        )
        session.report(
            "crash", f"The host code crashed, touching memory {what}. Check the pointer and the index.", site
        )
