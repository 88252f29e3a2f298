"""One thread's steps. They come from a debug build, which is then held against the ordinary one."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from workbench.backends.emulator.debugging.line_table import LineTable
from workbench.backends.emulator.debugging.replaying import Replay
from workbench.backends.emulator.debugging.stepper import Stepper, Window, WindowIsFull
from workbench.backends.emulator.execution.machine import Machine
from workbench.backends.emulator.execution.observer import Observer
from workbench.backends.emulator.memory.regions import Region
from workbench.compiler.debug_info import functions_in
from workbench.compiler.diagnostics import SOURCE_NAME
from workbench.compiler.kernel import Kernel
from workbench.compiler.locations import files_in
from workbench.compiler.mangling import variable_name
from workbench.compiler.source.text import included_files
from workbench.core.c_types import CType
from workbench.core.card import WARP
from workbench.core.finding import Finding, Rejected
from workbench.core.formats import BFLOAT16, as_native, kind_of, roundoff_of
from workbench.core.job import Array, Job, Pointer, Program
from workbench.core.origin import elements_named
from workbench.core.recording import Allocation, Recording, ThreadToRecord
from workbench.system.progress import Report

# The builds fuse other multiplications with their additions.
_ROUNDING = 1e-3


def record(
    job: Job, kernels: Sequence[Kernel], debug: Kernel | None, asked: ThreadToRecord, report: Report
) -> Recording:
    """Without a debug build that runs, the ordinary one gives lines and no variables. Raises Rejected."""
    kernel, launch = debug or kernels[asked.launch], job.launches[asked.launch]
    replay = _up_to(job, kernels, asked, report)
    machine = replay.machine(asked.launch, kernel)
    memory, files = list(_allocations(replay, machine, kernel)), _files(launch.program, kernel, asked.enters_headers)
    tables = {each: LineTable(each, functions_in(kernel.ptx), files) for each in machine.routines.values()}
    if not (tables[machine.kernel].lines or asked.enters_headers):  # the kernel itself is in a header
        return record(job, kernels, debug, replace(asked, enters_headers=True), report)
    window = Window(asked.goal, asked.before, asked.most, asked.thread % WARP, memory)
    stepper, blocks = Stepper(tables, asked.block, asked.thread, window), _blocks(machine, asked.block)
    fault, reaches_end = None, False
    with contextlib.suppress(WindowIsFull):
        fault = _fault_in(replay, machine, [stepper], blocks)
        stepper.finish()
        reaches_end = not fault or fault.kind != "timeout"
    if debug and fault and fault.kind == "unsupported":
        return record(job, kernels, None, asked, report)
    notes = [] if debug else ["The emulator could not run a debug build, so these are lines without their variables."]
    is_full = not (fault or reaches_end)
    if fault and not reaches_end:
        notes, fault = [*notes, fault.message], None
    if debug and reaches_end:
        ordinary = _up_to(job, kernels, asked, report)
        usual = _fault_in(ordinary, ordinary.machine(asked.launch, kernels[asked.launch]), [], blocks)
        notes += list(_differences(replay, fault, ordinary, usual))[:1]
    found = window.count - 1 if asked.goal.is_end and window.count else window.found
    first, texts = window.count - len(window.records), dict(files.values())
    return Recording(list(window.records), first, reaches_end, is_full, found, memory, fault, notes, texts)


def _files(program: Program, kernel: Kernel, with_headers: bool) -> dict[str, tuple[str, str]]:
    """The source, and perhaps the headers that are the user's or the workbench's, by their numbers in the PTX."""
    headers = included_files(program.text, program.include_folders) if with_headers else {}
    by_name = {path.name: (path.name, text) for path, text in headers.items()} | {SOURCE_NAME: ("", program.text)}
    named = ((number, re.split(r"[/\\]", path)[-1]) for number, path in files_in(kernel.ptx).items())
    return {number: by_name[name] for number, name in named if name in by_name}


def _up_to(job: Job, kernels: Sequence[Kernel], asked: ThreadToRecord, report: Report) -> Replay:
    replay = Replay(job, asked.seconds, report)
    for position, kernel in enumerate(kernels[: asked.launch]):
        replay.run(replay.machine(position, kernel))
    return replay


def _blocks(machine: Machine, block: int) -> Array:
    """The block alone, unless it may see what others did."""
    basic = (each for routine in machine.routines.values() for each in routine.blocks)
    ops = [op for each in basic for op in each.decoded]
    used = {name for op in ops for name in op.reads}
    draws_tickets = any(
        op.name == "atom" and ".shared" not in op.instruction.spelling and op.writes & used for op in ops
    )
    if machine.blocks_interact or machine.launch.is_cooperative or draws_tickets:
        return np.arange(min(machine.launch.blocks, block + machine.blocks_per_batch))
    return np.array([block])


def _fault_in(replay: Replay, machine: Machine, observers: Sequence[Observer], blocks: Array) -> Finding | None:
    try:
        replay.run(machine, observers, blocks)
    except Rejected as rejection:
        return rejection.findings[0]
    return None


def _differences(debug: Replay, fault: Finding | None, ordinary: Replay, usual: Finding | None) -> Iterator[str]:
    opening = "These steps are of a debug build, and the verdict is of the ordinary one. They differ:"
    if (fault and (fault.kind, fault.line)) != (usual and (usual.kind, usual.line)):
        said = [f"{each.kind} on line {each.line}" if each else "no fault" for each in (fault, usual)]
        yield f"{opening} this block meets {said[0]} here, and {said[1]} there."
    for buffer in () if fault or usual else debug.job.buffers:
        regions = debug.heap.buffers[buffer.name], ordinary.heap.buffers[buffer.name]
        if kind_of(buffer.dtype) in "iufc" and any(each.changed for each in regions):
            here, there = (as_native(buffer.from_bytes(each.data)).reshape(-1) for each in regions)
            room = max(_ROUNDING, 2 * roundoff_of(buffer.dtype)) if kind_of(buffer.dtype) in "fc" else 0
            scale = float(np.abs(there[np.isfinite(there)]).max(initial=0))
            if len(apart := np.flatnonzero(~np.isclose(here, there, room, room * scale, equal_nan=True))):
                at = int(apart[0])
                yield (
                    f"{opening} {elements_named(regions[0].name, buffer.shape, at)} is {here[at]:.7g} here, and "
                    f"{there[at]:.7g} there. That is typical of a race or of a variable that was never set."
                )


def _allocations(replay: Replay, machine: Machine, kernel: Kernel) -> Iterator[Allocation]:
    pairs = zip(kernel.parameters, machine.launch.args, strict=True)
    narrow = {
        v.buffer: f"{p.kind}2" for p, v in pairs if isinstance(v, Pointer) and p.kind in "fB" and p.element_bytes == 2
    }
    for buffer in replay.job.buffers:
        region, dtype = replay.heap.buffers[buffer.name], buffer.dtype
        number = dtype.str[1:] if dtype.kind in "iufb" else f"f{dtype.itemsize // 2}" if dtype.kind == "c" else ""
        number = "B2" if dtype == BFLOAT16 else number
        number = narrow.get(buffer.name, number) if dtype.itemsize % 2 == 0 else number
        yield replace(_allocation(region, region.name, number, dtype.itemsize, buffer.shape), buffer=buffer.name)
    variables = [each for each in machine.memory.regions.values() if each.variable and each.space != "shared"]
    for region in (*machine.memory.shared, *(each for each in variables if not re.search(r"^__|\$", each.name))):
        layout, name = (
            machine.naming.layout(region),
            variable_name(region.variable.name) if region.variable else region.name,
        )
        itemsize, shape = (layout.itemsize, layout.shape) if layout else (1, (region.size,))
        shape = (region.size // itemsize // int(np.prod(shape[1:])), *shape[1:]) if shape else ()
        yield _allocation(region, name, layout.number if layout else "", itemsize, shape)
    yield _allocation(machine.memory.stack, "local", "u1", 1, (machine.memory.stack.size,))


def _allocation(region: Region, name: str, number: str, itemsize: int, shape: tuple[int, ...]) -> Allocation:
    """An element that is a vector or a struct adds an axis of its numbers or words."""
    number = number if number[:1] in tuple("iufbB") else f"u{np.gcd(itemsize, 4)}"
    own = CType(int(number[1:]), number, shape)
    own = replace(own, shape=(*shape, itemsize // own.itemsize)) if itemsize > own.itemsize else own
    return Allocation(name, region.space, region.base, own, itemsize, shape, name)
