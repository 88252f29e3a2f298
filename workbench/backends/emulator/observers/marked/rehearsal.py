"""Runs the marked build on blocks that are about to be inspected, and then puts memory back as it was."""

import contextlib
import functools
import time
from dataclasses import dataclass, replace
from pathlib import PurePath

from workbench.backends.emulator.execution.batch import OutOfTime
from workbench.backends.emulator.execution.decoding import Decoding
from workbench.backends.emulator.execution.machine import Code, Machine, decoded
from workbench.backends.emulator.execution.observer import Observer
from workbench.backends.emulator.memory.access import Access
from workbench.backends.emulator.memory.address_space import Heap
from workbench.backends.emulator.memory.regions import Region
from workbench.backends.emulator.observers.marked.control import doubtful_barriers
from workbench.backends.emulator.observers.marked.overruns import Overruns
from workbench.backends.emulator.observers.marked.probes import Probes, marks_in
from workbench.backends.emulator.observers.marked.rounds import Rounds
from workbench.backends.emulator.observers.marked.slicing import sliced, with_probes
from workbench.backends.emulator.observers.marked.undefined import UndefinedValues
from workbench.backends.emulator.ptx.syntax import Unsupported
from workbench.compiler.kernel import Kernel
from workbench.compiler.locations import files_in
from workbench.compiler.marked_build import marked_build
from workbench.compiler.source.flattening import Origin
from workbench.compiler.source.marked_source import MarkedSource
from workbench.compiler.source.text import included_files
from workbench.core.card import EMULATED_TARGET
from workbench.core.finding import Rejected
from workbench.core.job import Array
from workbench.system.progress import Phase, Progress, Report

# About half a second's work. Blocks after the first batch get only a share of what their own run has taken so far.
_MOST_EFFORT, _SHARE_OF_EFFORT, _SHARE_OF_TIME = 1.5e8, 0.05, 0.25
_EFFORT_TO_SET_UP_A_LANE = 20
_CANNOT_BE_UNDONE = {"malloc", "free", "sust", "sured"}
_MOST_KEPT = 64


@dataclass(frozen=True)
class _Build:
    source: MarkedSource
    code: Code
    follows_barriers: bool


_builds: dict[object, _Build | None] = {}


class Rehearsal:
    def __init__(self, heap: Heap, machine: Machine, kernel: Kernel, report: Report) -> None:
        self._heap, self._ordinary, self._kernel = heap, machine, kernel
        program = machine.launch.program
        headers = included_files(kernel.text, program.include_folders) if program.include_folders else {}
        key = kernel.ptx, kernel.entry, program.module_key, program.options, *headers.values()
        if key not in _builds:
            if len(_builds) >= _MOST_KEPT:
                del _builds[next(iter(_builds))]
            report(Progress("Compiling", phase=Phase.COMPILING))
            _builds[key] = _build(machine, kernel)
            report(Progress("Emulating", phase=Phase.EXECUTING))
        self._build, self._has_ended = _builds[key], False

    @functools.cached_property
    def _machine(self) -> Machine:
        assert self._build
        return Machine(self._heap, self._ordinary.launch, self._kernel, bytearray(), self._build.code)

    @functools.cached_property
    def _observers(self) -> list[Observer]:
        assert self._build
        routines, source, findings = list(self._machine.routines.values()), self._build.source, self._ordinary.findings
        values = UndefinedValues(routines, source, findings)
        rounds = [Rounds(routines, source.marks, findings)] if self._build.follows_barriers else []
        return [Overruns(routines, source.marks, findings), *rounds, *[values] * bool(values.breakpoints)]

    def run(self, blocks: Array) -> None:
        """Add what the marks show to the ordinary run's findings. Whatever else goes wrong is for that run to find."""
        if self._build is None or self._has_ended:
            return
        undo, ordinary, now = _Undo(), self._ordinary, time.monotonic()
        self._has_ended = True
        with contextlib.suppress(Rejected, Unsupported, OutOfTime), contextlib.closing(undo):
            machine = self._machine
            if machine.effort > _SHARE_OF_EFFORT * ordinary.effort:
                ordinary.findings.counts_are_complete &= not ordinary.findings.has_marked
            else:
                machine.deadline, machine.pulse = now + _SHARE_OF_TIME * (ordinary.deadline - now), ordinary.pulse
                machine.most_effort = max(_MOST_EFFORT, _SHARE_OF_EFFORT * ordinary.effort)
                for start in range(0, len(blocks), machine.blocks_per_batch):
                    machine.run(blocks[start : start + machine.blocks_per_batch], [undo, *self._observers])
                machine.effort += len(blocks) * machine.lanes_per_block * _EFFORT_TO_SET_UP_A_LANE + undo.nbytes // 8
            self._has_ended = False


class _Undo(Observer):
    """Gives a copy of each region of global memory to the run that writes it."""

    def __init__(self) -> None:
        self._originals: dict[Region, Region] = {}
        self.nbytes = 0

    def accessed(self, access: Access, values: list[Array] | None = None) -> None:
        region = access.region
        if access.site.verb != "reads" and region.space == "global" and region not in self._originals:
            self._originals[region] = replace(region)
            data = region.data.copy()
            region.views, region.unwritten = {size: data.view(each.dtype) for size, each in region.views.items()}, None
            self.nbytes += data.nbytes

    def close(self) -> None:
        for region, original in self._originals.items():
            vars(region).update(vars(original))


def _build(machine: Machine, kernel: Kernel) -> _Build | None:
    """None where the source has no place for a mark, or the optimiser has shown that none is needed."""
    program, routines = machine.launch.program, machine.routines.values()
    ops = [op for routine in routines for block in routine.blocks for op in block.decoded]
    if any(op.name in _CANNOT_BE_UNDONE or op.reads & _CANNOT_BE_UNDONE for op in ops):
        return None
    files = {number: PurePath(path).name for number, path in files_in(kernel.ptx).items()}

    def lines_of(chosen: list[Decoding]) -> set[Origin]:
        origins = {op.instruction.origin for op in chosen}
        places = (each[at : at + 2] for each in origins for at in range(0, len(each), 3))
        return {Origin(files.get(file, ""), int(line)) for file, line in places}

    barriers = lines_of(list(doubtful_barriers(routines)))
    # The workbench's own headers get no marks, so a thread that returns in one would seem to have skipped.
    returning = {path.name for path, text in included_files(kernel.text).items() if "return;" in text}
    if any(op.name == "exit" for op in ops) or any(each.file in returning for each in barriers):
        barriers = set()
    build = marked_build(program, kernel, f"compute_{EMULATED_TARGET}", lines_of(ops), barriers)
    if build is None or not (build.source.follows_barriers or "__mark." in build.ptx):
        return None
    try:
        code, follows_barriers = decoded(build.ptx, kernel.entry), build.source.follows_barriers
    except Unsupported:
        return None
    probes = {name: Probes(each, follows_barriers) for name, each in code.routines.items()}
    has_unset = any(marks_in(code.routines.values(), "unset"))
    may_overrun = any(marks_in(code.routines.values(), "index")) or any(each.before for each in probes.values())
    if not (has_unset or may_overrun or follows_barriers):
        return None
    rebuild = with_probes if has_unset or len(code.routines) > 1 else sliced
    rebuilt = {name: rebuild(each, probes[name]) for name, each in code.routines.items()}
    return _Build(build.source, code._replace(routines=rebuilt), follows_barriers)
