"""A signal in host code, as a finding at its line."""

from enum import Enum

from workbench.programs.session.memory import Kind
from workbench.programs.session.session import Session
from workbench.programs.sites import Site

_NEAR_NULL = 1 << 16


class Cause(Enum):
    """Why host code was interrupted. runtime/system.h has the same list."""

    MEMORY, STACK, DIVISION, ABORT, TRAP, OVERDUE = range(6)


_EXPLANATIONS = {
    Cause.STACK: "The host code ran out of stack. Give large arrays to malloc, and check that recursion ends.",
    Cause.DIVISION: "The host code divides a whole number by zero.",
    Cause.ABORT: (
        "The host code aborted, as for a failed assert, an exception that nobody caught, or a broken heap. "
        "What it printed last says which."
    ),
    Cause.TRAP: "The host code trapped, as it does when it runs off the end of a function that should return a value.",
}


def report_bad_free(session: Session, address: int, site: Site) -> None:
    """The program died in free or delete, which was given this address."""
    if found := session.memory.locate(address):
        call = "cudaFreeHost" if found.kind is Kind.PINNED else "cudaFree"
        said = f"free or delete is given {found.name}, from {found.site.call} on {found.site.seen_from(site.file)}."
        session.report("crash", f"{said} Only {call} can free it.", site)
    else:
        said = "The host code crashed in free or delete. The pointer was freed before, or is not from malloc or new,"
        session.report("crash", f"{said} or an earlier write ran past the end of a host array.", site)


def report_crash(session: Session, cause: Cause, address: int, site: Site) -> None:
    found = session.memory.locate(address) if cause in (Cause.MEMORY, Cause.STACK) else None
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
    elif cause in _EXPLANATIONS:
        session.report("crash", _EXPLANATIONS[cause], site)
    else:
        what = (
            "through a null pointer"
            if 0 < address < _NEAR_NULL or not address
            else f"at {address:#x}, which is not its own"
        )
        session.report(
            "crash", f"The host code crashed, touching memory {what}. Check the pointer and the index.", site
        )
