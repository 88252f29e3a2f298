"""A kernel's findings as a whole program's: with its files, its allocations, and any host line that is at fault."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from workbench.compiler.arguments import buffer_names
from workbench.core.finding import FaultingAccesses, Finding, cause_of
from workbench.core.job import Launch, Pointer
from workbench.programs.session.copies import count_advice
from workbench.programs.session.memory import UNNAMED, Allocation, Kind
from workbench.programs.session.modules import Function, placed_in

if TYPE_CHECKING:
    from workbench.programs.session.session import Session


def blamed(session: "Session", function: Function, launch: Launch, finding: Finding) -> Iterator[Finding]:
    site, placed = session.site, placed_in(finding, function.loaded.source)
    if finding.line is None:
        placed = replace(placed, file=site.file, line=site.line)
    allocation, more = _allocation_of(session, function, launch, finding), ""
    if finding.kind == "timeout":
        placed = replace(placed, message=placed.message.replace("timeout=", "timeout"))
    if isinstance(cause := cause_of(finding), FaultingAccesses) and cause.is_survived:
        more += " A card would go on without a word, so the program does too."
    if allocation and allocation.kind is not Kind.SYMBOL:
        alias = f", as {allocation.name}" * (allocation.name not in (finding.buffer, UNNAMED))
        more += f" {finding.buffer} was allocated on {allocation.site.seen_from(placed.file)}{alias}."
    if finding.line and finding.severity == "error":
        more += f" The launch is on {site.seen_from(placed.file)}."
    yield replace(placed, message=placed.message + more)
    yield from _host_mistakes(session, function, launch, finding, allocation)


def _allocation_of(session: "Session", function: Function, launch: Launch, finding: Finding) -> Allocation | None:
    by_label = {label: key for key, label in buffer_names(launch, function.kernel).items()}
    if finding.buffer in by_label:
        return session.memory.by_key[by_label[finding.buffer]]
    namesakes = [each for each in session.memory.by_key.values() if each.name == finding.buffer]
    return namesakes[0] if len({each.site for each in namesakes}) == 1 else None


def _host_mistakes(
    session: "Session", function: Function, launch: Launch, finding: Finding, allocation: Allocation | None
) -> Iterator[Finding]:
    site = session.site
    if finding.kind == "uninitialized" and allocation and allocation.itemsize > 1:
        copy, nbytes = session.copies.last_written.get(allocation.key, (None, 0))
        if (
            copy
            and nbytes in {allocation.nbytes // allocation.itemsize, *_counts(launch)}
            and nbytes < allocation.nbytes
        ):
            said = (
                f"{copy.call} writes {nbytes:,} of the {allocation.nbytes:,} bytes of {allocation.name}, "
                f"and {function.name} reads more."
            )
            yield Finding("uninitialized", f"{said} {count_advice(nbytes)}", line=copy.line, file=copy.file)
    if finding.kind not in ("out-of-bounds", "crash", "misaligned"):
        return
    if allocation and allocation.itemsize > 1 and allocation.nbytes in _counts(launch) and finding.kind != "misaligned":
        made = allocation.site
        said = f"{made.call} gives {allocation.name} {allocation.nbytes:,} bytes, and {function.name} runs past them."
        yield Finding("out-of-bounds", f"{said} {count_advice(allocation.nbytes)}", line=made.line, file=made.file)
    for parameter, value in zip(function.kernel.parameters, launch.args, strict=True):
        if isinstance(value, Pointer) and (freed := session.memory.by_key[value.buffer].freed_at):
            said = (
                f"{function.name}'s {parameter.name} was freed on {freed.seen_from(site.file)}. "
                "Free it after its last use."
            )
            yield Finding("out-of-bounds", said, line=site.line, file=site.file, buffer=parameter.name)
        elif (
            parameter.is_pointer
            and isinstance(value, np.uint64)
            and finding.buffer is None
            and is_on_host(session, int(value))
        ):
            said = f"{function.name}'s {parameter.name} points into host memory, which a kernel cannot reach."
            advice = "Pass a pointer from cudaMalloc, and copy the data there."
            if symbol := session.modules.symbol_named_by(int(value)):
                advice = f"Use {symbol.name} by its name in the kernel, or pass what cudaGetSymbolAddress gives."
            yield Finding("out-of-bounds", f"{said} {advice}", line=site.line, file=site.file, buffer=parameter.name)
        elif isinstance(value, np.void) and finding.buffer is None and _holds_host_pointer(session, value.tobytes()):
            said = f"{function.name}'s {parameter.name} holds a pointer into host memory, which a kernel cannot reach."
            advice = "Give that member a pointer from cudaMalloc, and copy the data there."
            yield Finding("out-of-bounds", f"{said} {advice}", line=site.line, file=site.file, buffer=parameter.name)


def _holds_host_pointer(session: "Session", raw: bytes) -> bool:
    return any(is_on_host(session, int(each)) for each in np.frombuffer(raw, np.uint64, len(raw) // 8))


def is_on_host(session: "Session", address: int) -> bool:
    return not session.memory.locate(address) and session.client.room(address, 1, False) > 0


def _counts(launch: Launch) -> set[int]:
    """The numbers that may be how many elements the launch works on."""
    sizes = [int(each) for each in launch.args if isinstance(each, np.integer) and 1 < each < 1 << 32]
    return {
        launch.blocks * launch.threads_per_block,
        *sizes,
        *(a * b for a, b in itertools.combinations_with_replacement(sizes, 2)),
    }
