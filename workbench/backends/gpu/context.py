"""The card as a whole program's Context. It always uses cuda-bindings: PyCUDA has no calls for texture objects."""

import contextlib
import ctypes
import mmap
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from cuda.bindings import driver

from workbench.backends.context import Error, Executed, Footprint, Span
from workbench.backends.gpu.drivers.base import DriverFailed
from workbench.backends.gpu.drivers.calls import checked, load_module, microseconds_between
from workbench.backends.gpu.failures import finding_for
from workbench.backends.gpu.harness import Harness
from workbench.backends.gpu.modules import Builder
from workbench.backends.gpu.printf import PrintfCapture
from workbench.backends.gpu.tensor_maps import encoded
from workbench.backends.gpu.textures import CardTexture
from workbench.backends.plan import Plan
from workbench.compiler.arguments import argument_bytes
from workbench.compiler.kernel import Module
from workbench.core.finding import Rejected
from workbench.core.job import Array, Launch, Pointer
from workbench.core.outcome import Outcome
from workbench.core.tensor_map import TensorMap
from workbench.core.texture import Texture
from workbench.system.progress import Phase, Progress, Report

_MOST_RANGES = 1000


@dataclass
class _Allocation:
    handle: Any
    address: int
    nbytes: int
    written: list[Span] | None = field(default_factory=list)
    """What copies have written. None once a kernel may have written anything."""


class GpuContext:
    def __init__(
        self,
        builder: Builder,
        report: Report,
        printf: PrintfCapture,
        turn: Callable[[], AbstractContextManager[None]],
        harness: Harness,
    ) -> None:
        self._harness, self._can_hold = harness, True
        self._builder, self._report, self._printf, self._turn = builder, report, printf, turn
        self._allocations: dict[str, _Allocation] = {}
        self._addresses: dict[str, int] = {}
        """Also of those that were freed, which a kernel may be given all the same."""
        self._functions: dict[object, Any] = {}
        self._modules: list[Any] = []
        self._textures: list[CardTexture] = []
        self._start, self._end = (checked(driver.cuEventCreate(0)) for _ in range(2))

    def attribute(self, number: int) -> int:
        known = {each.value: each for each in driver.CUdevice_attribute}
        error, value = (
            driver.cuDeviceGetAttribute(known[number], checked(driver.cuCtxGetDevice())) if number in known else (1, 0)
        )
        return 0 if error else int(value)

    def free_bytes(self) -> int:
        return int(checked(driver.cuMemGetInfo()))

    def allocate(self, name: str, nbytes: int, is_shared_with_host: bool) -> int | None:
        page = mmap.ALLOCATIONGRANULARITY if is_shared_with_host else 1
        error, handle = driver.cuMemAlloc(nbytes + 2 * (page - 1))
        if error:
            return None
        allocation = self._allocations[name] = _Allocation(handle, int(handle) + -int(handle) % page, nbytes)
        checked(driver.cuMemsetD8(allocation.address, 0, nbytes))
        self._addresses[name] = allocation.address
        return allocation.address

    def free(self, name: str) -> None:
        driver.cuMemFree(self._allocations.pop(name).handle)

    def read(self, span: Span) -> Array:
        return span.rows_of(self._download(span)).reshape(-1)

    def write(self, span: Span, raw: Array) -> None:
        if span.height > 1 and span.pitch != span.width:
            whole = self._download(span)
            span.rows_of(whole)[:] = raw.reshape(span.height, span.width) if raw.size > 1 else raw
            raw = whole
        with self._turn():
            if raw.size == 1:
                checked(driver.cuMemsetD8(span.address, int(raw[0]), span.extent))
            else:
                checked(driver.cuMemcpyHtoD(span.address, (raw := np.ascontiguousarray(raw)).ctypes.data, raw.size))
        self._note_written(span)

    def copy(self, target: Span, source: Span) -> None:
        if target.height > 1:
            self.write(target, self.read(source))
            return
        with self._turn():
            checked(driver.cuMemcpyDtoD(target.address, source.address, target.width))
        self._note_written(target)

    def unwritten(self, span: Span) -> Array | None:
        if (allocation := self._holding(span)) is None or allocation.written is None:
            return None
        marks = np.ones(allocation.nbytes, np.uint8)
        for each in allocation.written:
            each.rows_of(marks[each.address - allocation.address :])[:] = 0
        marks = span.rows_of(marks[span.address - allocation.address :]).flatten()
        return marks if marks.any() else None

    def load(self, module: Module) -> Mapping[str, int]:
        self._modules.append(loaded := self._loaded(module))
        for name, kernel in module.kernels.items():
            self._functions[module.program.module_key, name] = checked(
                driver.cuModuleGetFunction(loaded, kernel.entry.encode())
            )
        return {
            name: int(checked(driver.cuModuleGetGlobal(loaded, symbol.entry.encode())))
            for name, symbol in module.symbols.items()
        }

    def create_texture(self, texture: Texture) -> int:
        shared = next((each.array for each in self._textures if each.texture.buffer == texture.buffer), None)
        self._textures.append(CardTexture(texture, shared))
        return self._textures[-1].handle

    def encode(self, tensor: TensorMap) -> bytes:
        return encoded(tensor)

    def execute(self, launch: Launch, plan: Plan, watched: Sequence[str], is_exact: bool) -> Executed:
        spans = {name: Span(self._allocations[name].address, self._allocations[name].nbytes) for name in watched}
        before = {name: self._download(span) for name, span in spans.items()}
        try:
            with self._turn():
                self._report(Progress("Running", phase=Phase.EXECUTING))
                started = time.monotonic()
                us = self._run(launch)
        except DriverFailed as failure:
            is_lost = bool(driver.cuCtxSynchronize()[0])
            finding = finding_for(failure, str(launch.kernel), self._builder.card, time.monotonic() - started, is_lost)
            return Executed(Outcome([finding], stdout=self._printf.take(), context_lost=is_lost), failure.error)
        is_opaque = any(isinstance(each, np.void) for each in launch.args) or len(self._allocations) > len(launch.args)
        pointed = {each.buffer for each in launch.args if isinstance(each, Pointer)}
        for name, allocation in self._allocations.items():
            if name in pointed or (is_opaque and not allocation.written):
                allocation.written = None
        differences = {name: np.flatnonzero(self._download(span) != before[name]) for name, span in spans.items()}
        changed = [
            Footprint(name, "writes", np.array([[at[0], at[-1] + 1]]), False)
            for name, at in differences.items()
            if len(at)
        ]
        outcome = Outcome(completed=True, stdout=self._printf.take())
        return Executed(outcome, Error.Success, changed, us, changed=[each.buffer for each in changed])

    def close(self) -> None:
        for name in list(self._allocations):
            self.free(name)
        for each in self._modules:
            driver.cuModuleUnload(each)
        for each in self._textures:
            each.destroy()

    def _loaded(self, module: Module) -> Any:
        """From its cubin, or from its PTX if the card or the driver is too old for that."""
        if module.compilation.cubin:
            with contextlib.suppress(DriverFailed):
                return load_module(module.compilation.cubin)
        image = self._builder.portable(module.compilation.ptx)
        try:
            return load_module(image)
        except DriverFailed as failure:
            raise Rejected(self._builder.refusal(failure, image)) from None

    def _run(self, launch: Launch) -> float:
        function = self._functions[launch.program.module_key, launch.kernel]
        values = [ctypes.create_string_buffer(argument_bytes(each, self._addresses)) for each in launch.args]
        parameters = (ctypes.c_void_p * max(1, len(values)))(*map(ctypes.addressof, values))
        most_shared = driver.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
        checked(driver.cuFuncSetAttribute(function, most_shared, launch.shared))
        live = [each for each in self._textures if each.texture.buffer in self._allocations]
        for each in live:
            each.fill()
        shape = function, *launch.grid, *launch.block, launch.shared, 0, ctypes.addressof(parameters)
        # Unheld, the time would include the host's, which is long at a first launch.
        with self._harness.holding(None) if self._can_hold else contextlib.nullcontext():
            checked(driver.cuEventRecord(self._start, 0))
            checked(
                driver.cuLaunchCooperativeKernel(*shape) if launch.is_cooperative else driver.cuLaunchKernel(*shape, 0)
            )
            checked(driver.cuEventRecord(self._end, 0))
        checked(driver.cuCtxSynchronize())
        self._can_hold &= not self._harness.hold_gave_up  # as it would at every launch, if launches block
        for each in live:
            if each.texture.is_surface:
                each.read_back()
                self._allocations[each.texture.buffer].written = None
        return microseconds_between(self._start, self._end)

    def _download(self, span: Span) -> Array:
        raw = np.empty(span.extent, np.uint8)
        with self._turn():
            checked(driver.cuMemcpyDtoH(raw.ctypes.data, span.address, span.extent))
        return raw

    def _holding(self, span: Span) -> _Allocation | None:
        return next((a for a in self._allocations.values() if 0 <= span.address - a.address < a.nbytes), None)

    def _note_written(self, span: Span) -> None:
        if (allocation := self._holding(span)) and allocation.written is not None:
            is_whole = span.width * span.height == allocation.nbytes or len(allocation.written) > _MOST_RANGES
            allocation.written = None if is_whole else [*allocation.written, span]
