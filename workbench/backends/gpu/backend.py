"""The card as a Backend, through PyCUDA."""

import contextlib
import functools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pycuda.driver as cuda

from workbench.backends.base import OutOfMemory, Stopwatch
from workbench.backends.gpu.buffers import GuardedBuffer, upload
from workbench.backends.gpu.context import GpuContext
from workbench.backends.gpu.harness import Harness
from workbench.backends.gpu.launches import ContextLost, ReadyLaunch, words_of
from workbench.backends.gpu.modules import ModuleLoader, function_in
from workbench.backends.gpu.printf import PrintfCapture
from workbench.backends.gpu.sharing import SharedCard
from workbench.backends.gpu.stopwatch import QueuedOnStream, sample_times
from workbench.backends.gpu.variables import Snapshot, Symbol, snapshots
from workbench.backends.plan import Plan
from workbench.compiler.kernel import Kernel
from workbench.compiler.launch_checks import check_limits
from workbench.core.card import Card
from workbench.core.finding import Finding, Rejected
from workbench.core.job import Array, Buffer, Launch, Program
from workbench.core.outcome import Outcome
from workbench.core.timing import Timing, timing_of
from workbench.system.progress import Phase, Progress, Report


class Gpu:
    def __init__(self, report: Report) -> None:
        cuda.init()
        self._report, self._shared = report, SharedCard()
        device, attribute = self._shared.device, cuda.device_attribute
        self._context = device.retain_primary_context()
        self._context.push()
        self.card = Card(
            device.name(),
            device.compute_capability(),
            shared_bytes_per_block=device.get_attribute(attribute.MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
            memory_bytes=device.total_memory(),
            registers_per_block=device.get_attribute(attribute.MAX_REGISTERS_PER_BLOCK),
            multiprocessors=device.get_attribute(attribute.MULTIPROCESSOR_COUNT),
            threads_per_multiprocessor=device.get_attribute(attribute.MAX_THREADS_PER_MULTIPROCESSOR),
            blocks_per_multiprocessor=device.get_attribute(attribute.MAX_BLOCKS_PER_MULTIPROCESSOR),
            registers_per_multiprocessor=device.get_attribute(attribute.MAX_REGISTERS_PER_MULTIPROCESSOR),
            shared_bytes_per_multiprocessor=device.get_attribute(attribute.MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
        )
        self._loader = ModuleLoader(self.card)
        self.target, self.notes = self._loader.nvrtc_target, self._loader.notes
        self._harness = Harness(self._loader, device.get_attribute(attribute.L2_CACHE_SIZE))
        self._printf, self._stream = PrintfCapture(), cuda.Stream()
        self._kept: dict[str, Any] = {}
        self._opened: GpuContext | None = None
        self.release()

    @property
    def stopwatch(self) -> Stopwatch:
        return self

    def reset(self, plan: Plan) -> None:
        self._functions: dict[object, tuple[Kernel, Any]] = {}
        self._buffers: dict[str, GuardedBuffer] = {}
        self._symbols: dict[str, Symbol] = {}
        self._snapshots: list[Snapshot] = []
        self._launches: dict[int, ReadyLaunch] = {}
        """By the identity of the launch, so that one that is repeated is made ready once."""
        self._queue: list[ReadyLaunch] = []

    def release(self) -> None:
        self.reset(Plan(0))
        self._kept.clear()
        if self._opened:
            self._opened.close()
        self._opened = None
        self._shared.take_notes()

    def open_context(self) -> GpuContext:
        self._opened = GpuContext(self._report, self._printf, self.turn)
        return self._opened

    def turn(self) -> contextlib.AbstractContextManager[None]:
        return self._shared.turn(self._report)

    def load(self, program: Program, kernels: Sequence[Kernel], symbols: Sequence[Buffer]) -> None:
        with _within_memory():
            for own in self._loader.by_module(kernels):
                module, cubin = self._loader.load(program, own)
                self._symbols |= {s.name: Symbol(s, module, own[0]) for s in symbols if s.name in own[0].symbols}
                self._snapshots += snapshots(module, own[0])
                self._functions |= {(program.module_key, each.name): function_in(module, cubin, each) for each in own}

    def allocate(self, buffer: Buffer) -> None:
        self._report(Progress("Copying to the GPU"))
        buffer = buffer.linked(lambda name: self._buffers[name].address)
        with _within_memory():
            self._buffers[buffer.name] = GuardedBuffer(buffer, len(self._buffers), self._uploaded(buffer.contents))

    def free(self, name: str) -> None:
        del self._buffers[name]

    def copy_in(self, name: str, array: Array) -> None:
        cuda.memcpy_htod(self._buffers[name].address, np.ascontiguousarray(array))

    def copy_out(self, name: str) -> Array:
        return (self._buffers.get(name) or self._symbols[name]).fetch()

    def launch(self, launch: Launch) -> None:
        if id(launch) not in self._launches:
            kernel, function = self._functions[launch.program.module_key, launch.kernel]
            check_limits(launch, kernel, self.card)
            addresses = {name: each.address for name, each in self._buffers.items()}
            self._launches[id(launch)] = ReadyLaunch(launch, kernel, function, addresses)
        self._queue.append(self._launches[id(launch)])

    def synchronize(self) -> Outcome:
        queued, self._queue = self._queue, []
        outcome = Outcome(completed=True, entries={each.kernel.name: each.kernel.entry for each in queued})
        self._report(Progress("Running", phase=Phase.EXECUTING))
        try:
            for each in queued:
                each.run_alone()
        except Rejected as rejection:
            is_lost = isinstance(rejection, ContextLost)
            outcome = replace(outcome, findings=list(rejection.findings), completed=False, context_lost=is_lost)
        return replace(outcome, stdout=self._printf.take())

    def is_written(self, name: str) -> bool:
        return self._buffers[name].has_changed(self._harness)

    def stray_writes(self, labels: Mapping[str, str]) -> list[Finding]:
        self._report(Progress("Reading the results"))
        return list(filter(None, (each.stray_write(labels.get(name, name)) for name, each in self._buffers.items())))

    def time(self, give_up_us: float) -> tuple[Timing, list[str]]:
        launches = [(each.launch.stream, each.queue) for each in self._launches.values()]
        try:
            with self.turn():
                changed = [each for name, each in self._buffers.items() if self.is_written(name)]
                timing, held = self._timed(launches, [*changed, *self._snapshots], give_up_us)
        except cuda.Error as error:
            message = f'The kernel passed once, then crashed when repeated: "{words_of(error)}".'
            raise Rejected(Finding("crash", message)) from None
        finally:
            self._printf.take()
        queueing = "The launches could not all be queued in advance, so the time includes the host's share."
        return timing, [queueing] * (not held) + self._shared.take_notes()

    def time_library(self, routes: Sequence[Callable[..., Any]], values: Mapping[str, Any]) -> tuple[Timing, Array]:
        self._report(Progress("Starting PyTorch"))
        from workbench.backends.gpu import library

        with self.turn():
            (output, queues), timings = library.prepared(routes, values, self._shared.ordinal), []
            for queue in queues:
                queue(self._stream)  # a library's first call on a stream allocates, and waits for the card
                self._stream.synchronize()
                timings.append(self._timed([(0, queue)], [], math.inf)[0])
        return min(timings, key=lambda each: each.median_us), output

    def _timed(
        self, launches: Sequence[QueuedOnStream], changed: Sequence[GuardedBuffer | Snapshot], give_up_us: float
    ) -> tuple[Timing, bool]:
        pulse = functools.partial(self._report, Progress("Timing", phase=Phase.EXECUTING))
        samples, held = sample_times(launches, changed, self._harness, self._stream, pulse, give_up_us)
        return timing_of(samples, self.card.name), held

    def _uploaded(self, contents: Array | None) -> Any:
        if not isinstance(contents, np.memmap):
            return None if contents is None else upload(contents)
        # The workspace keeps this array in a file, for more jobs than this one.
        if (key := str(contents.filename)) not in self._kept:
            self._kept[key] = upload(contents)
        return self._kept[key]


@contextlib.contextmanager
def _within_memory() -> Iterator[None]:
    try:
        yield
    except cuda.MemoryError:
        raise OutOfMemory(cuda.mem_get_info()[0]) from None
