"""The emulator as a whole program's Context."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import psutil

from workbench.backends.context import Error, Executed, Footprint, Span
from workbench.backends.emulator.emulation import Emulation
from workbench.backends.emulator.execution.decoding import unsupported
from workbench.backends.emulator.memory.address_space import Heap, Memory
from workbench.backends.emulator.memory.regions import FAR_SPACING, NEAR_SPACING, PACKED, UNWRITTEN, Region, slot_of
from workbench.backends.emulator.observers.footprints import Footprints
from workbench.backends.emulator.ptx.parser import parse
from workbench.backends.emulator.ptx.syntax import Unsupported
from workbench.backends.emulator.repeats import Repeats
from workbench.backends.plan import Plan
from workbench.compiler.arguments import argument_bytes
from workbench.compiler.kernel import Kernel, Module
from workbench.core.attributes import ATTRIBUTES, EMULATED_MEMORY_BYTES
from workbench.core.finding import FaultingAccesses, Finding, Rejected, cause_of
from workbench.core.job import Array, Job, Launch, Pointer
from workbench.core.tensor_map import TensorMap
from workbench.core.texture import Texture
from workbench.system.limits import how_to_raise, limits
from workbench.system.progress import Report

# Below where Linux puts a program, its heap, its libraries and its stack, so that no host pointer looks like ours.
_MAPPABLE = range(FAR_SPACING, 80 * FAR_SPACING, FAR_SPACING)
_FIRST_UNMAPPABLE = 512 * FAR_SPACING
_KEPT_FOR_LARGE = 40
_ERRORS = {"misaligned": Error.MisalignedAddress, "out-of-bounds": Error.IllegalAddress, "assert": Error.Assert}
# A buffer, its marks and a launch's bookkeeping.
_COPIES = 3


class EmulatedContext:
    def __init__(self, report: Report) -> None:
        self._report, self._repeats = report, Repeats()
        self._heap = Heap(tracks_writes=True, first_address=_FIRST_UNMAPPABLE, serves_a_program=True)
        self._kernels: dict[object, Kernel] = {}
        self._regions: dict[int, Region] = {}
        self._fresh: set[Region] = set()
        """Those that nothing has written. They get their marks only once a part may be."""
        self._far, self._packed = list(reversed(_MAPPABLE)), iter(PACKED)
        self._variables: dict[tuple[object, str], Region] = {}

    def attribute(self, number: int) -> int:
        return dict(ATTRIBUTES.values()).get(number, 0)

    def free_bytes(self) -> int:
        return EMULATED_MEMORY_BYTES - sum(each.size for each in self._heap.buffers.values())

    def allocate(self, name: str, nbytes: int, is_shared_with_host: bool) -> int | None:
        if nbytes > self.free_bytes():
            return None
        needed = EMULATED_MEMORY_BYTES - self.free_bytes() + nbytes
        if needed > (most := min(limits.buffer_bytes, psutil.virtual_memory().total // _COPIES)):
            advice = how_to_raise("buffer_bytes") if most == limits.buffer_bytes else "That is for want of memory."
            said = f"This makes {needed / 1e9:.1f} GB on the device, and the emulator can hold {most / 1e9:.1f}."
            raise Rejected(Finding("launch", f"{said} {advice} Shrink the arrays {math.ceil(needed / most)} times."))
        if (address := self._address_for(nbytes, is_shared_with_host)) is not None:
            region = self._regions[address] = Region(name, "global", address, nbytes, key=name)
            region.allocate()
            self._heap.buffers[name] = region
            self._fresh.add(region)
        return address

    def _address_for(self, nbytes: int, must_be_mappable: bool) -> int | None:
        if len(self._far) <= _KEPT_FOR_LARGE and nbytes <= NEAR_SPACING // 4 and (packed := next(self._packed, None)):
            return packed
        if self._far:
            return self._far.pop()
        if not must_be_mappable:
            return self._heap.new_address()
        freed = next((each for each in self._regions.values() if each.is_freed and each.base in _MAPPABLE), None)
        return self._heap.buffers.pop(freed.key).base if freed else None

    def free(self, name: str) -> None:
        """The region stays, empty, to explain a later access."""
        self._fresh.discard(region := self._heap.buffers[name])
        self._repeats.changed(region)
        region.size, region.is_freed, region.views, region.unwritten = 0, True, {}, None

    def read(self, span: Span) -> Array:
        region, offset = self._locate(span)
        return span.rows_of(region.data[offset:]).reshape(-1)

    def write(self, span: Span, raw: Array, marks: Array | None = None) -> None:
        region, offset = self._locate(span)
        shape = (span.height, span.width)
        span.rows_of(region.data[offset:])[:] = raw.reshape(shape) if raw.size > 1 else raw
        self._repeats.changed(region)
        if marks is None and span.width * span.height == region.size:
            self._fresh.discard(region)
            region.unwritten = None
            return
        self._give_marks(region)
        if marks is not None and region.unwritten is None:
            region.unwritten = np.zeros(len(region.data), np.uint8)
        if region.unwritten is not None:
            span.rows_of(region.unwritten[offset:])[:] = 0 if marks is None else marks.reshape(shape)
            region.marks_changed(only_to_written=marks is None)

    def copy(self, target: Span, source: Span) -> None:
        self.write(target, self.read(source).copy(), self.unwritten(source))

    def unwritten(self, span: Span) -> Array | None:
        region, offset = self._locate(span)
        self._give_marks(region)
        marks = None if region.unwritten is None else span.rows_of(region.unwritten[offset:])
        return marks.flatten() if marks is not None and marks.any() else None

    def load(self, module: Module) -> Mapping[str, int]:
        key = module.program.module_key
        self._kernels |= {(key, name): kernel for name, kernel in module.kernels.items()}
        try:
            parsed, memory = parse(module.compilation.ptx), Memory(self._heap, key, 0)
            for name in parsed.functions:
                memory.add_function(name)
            memory.add_variables([each for each in parsed.variables if each.space != "shared"], 0)
        except Unsupported as error:
            raise Rejected(unsupported(str(error))) from None
        regions = self._heap.variables_of(key)
        self._regions |= {each.base: each for each in regions.values()}
        for name, symbol in module.symbols.items():
            self._variables[key, name] = regions[symbol.entry]
            regions[symbol.entry].key = module.key_of(name)
        return {name: self._variables[key, name].base for name in module.symbols}

    def create_texture(self, texture: Texture) -> int:
        self._heap.textures[handle := len(self._heap.textures) + 1] = texture
        return handle

    def encode(self, tensor: TensorMap) -> bytes:
        if feature := tensor.beyond_the_emulator():
            raise Rejected(unsupported(f"a tensor map with {feature}"))
        return tensor.for_the_emulator()

    def execute(self, launch: Launch, plan: Plan, watched: Sequence[str], is_exact: bool) -> Executed:
        kernel, buffers = self._kernels[launch.program.module_key, launch.kernel], self._heap.buffers
        addresses = {each.buffer: buffers[each.buffer].base for each in launch.args if isinstance(each, Pointer)}
        key = (kernel.entry, launch.program.module_key, launch.grid, launch.block, launch.shared, is_exact,
               *(argument_bytes(each, addresses) for each in launch.args))  # fmt: skip
        live = [each for each in self._regions.values() if not each.is_freed]
        state = self._repeats.state(live, launch.blocks * launch.threads_per_block)
        if repeated := self._repeats.replay(key, state):
            return repeated
        self._label(launch, kernel)
        footprints = Footprints(is_exact)
        outcome = Emulation(self._heap, [(launch, kernel)], plan, self._report, {}, [footprints]).run()
        written = list({region: None for region, verb in footprints.hulls if verb != "reads"})
        for region in written:
            self._repeats.changed(region)
            if region.unwritten is not None and not region.unwritten.any():
                region.unwritten = None
        touched = [
            Footprint(region.key, verb, footprints.intervals(region, verb), is_exact)
            for region, verb in footprints.hulls
            if region.key
        ]
        executed = Executed(
            outcome, _error_of(outcome.findings, outcome.completed), touched, changed=[each.key for each in written]
        )
        if outcome.completed and not any(each.kind == "unsupported" for each in outcome.findings):
            self._repeats.keep(key, state, footprints.hulls, replace(executed, outcome=replace(outcome, findings=[])))
        return executed

    def replay(self, job: Job, plan: Plan, is_exact: bool) -> Executed:
        """Run a launch on copies of the memory that it had on another device."""
        (launch,) = job.launches
        launch = replace(launch, args=tuple(np.uint64(0) if each is None else each for each in launch.args))
        for name in list(self._heap.buffers):
            del self._regions[self._heap.buffers.pop(name).base]
        self._repeats, self._fresh = Repeats(), set()
        for buffer in job.buffers:
            self._heap.allocate(buffer)
            (region := self._heap.buffers[buffer.name]).key = buffer.name
            self._regions[region.base] = region
        for symbol in job.symbols:
            raw = symbol.initial_array().reshape(-1).view(np.uint8)
            self._variables[launch.program.module_key, symbol.name].data[: len(raw)] = raw
        return self.execute(launch, plan, (), is_exact)

    def _label(self, launch: Launch, kernel: Kernel) -> None:
        """Give each buffer the type of the parameter that points at it, and every one its marks."""
        for region in self._heap.buffers.values():
            region.name = region.key.partition("#")[0]
            self._give_marks(region)
        for parameter, value in zip(kernel.parameters, launch.args, strict=True):
            if isinstance(value, Pointer):
                region = self._heap.buffers[value.buffer]
                region.itemsize = parameter.element_bytes or 8 * (parameter.kind == "P")
                region.shape = (region.size // region.itemsize,) if region.itemsize else ()

    def _give_marks(self, region: Region) -> None:
        if region in self._fresh:
            self._fresh.remove(region)
            region.unwritten = np.zeros(len(region.data), np.uint8)
            region.unwritten[: region.size] = UNWRITTEN

    def _locate(self, span: Span) -> tuple[Region, int]:
        region = self._regions[slot_of(span.address)]
        return region, span.address - region.base


def _error_of(findings: Sequence[Finding], completed: bool) -> Error:
    """What a card would say of a launch that ended so."""
    errors = [each for each in findings if each.severity == "error" and not completed]
    fatal = (each for each in errors if not (isinstance(c := cause_of(each), FaultingAccesses) and c.is_survived))
    codes = itertools.chain((_ERRORS[each.kind] for each in fatal if each.kind in _ERRORS), [Error.LaunchFailure])
    return Error.Success if completed else next(codes)
