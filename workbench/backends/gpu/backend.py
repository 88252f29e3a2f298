"""The card as a Backend."""

import contextlib
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from workbench.backends.base import OutOfMemory, Stopwatch
from workbench.backends.context import Error
from workbench.backends.gpu.buffers import GuardedBuffer, upload, uploaded
from workbench.backends.gpu.context import GpuContext
from workbench.backends.gpu.drivers.base import Allocation, Device, DriverFailed, Function
from workbench.backends.gpu.drivers.choosing import open_driver
from workbench.backends.gpu.failures import finding_for
from workbench.backends.gpu.harness import Harness
from workbench.backends.gpu.launches import ContextLost, ReadyLaunch
from workbench.backends.gpu.modules import function_in
from workbench.backends.gpu.printf import PrintfCapture
from workbench.backends.gpu.probing import notes_on, working_builder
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
        try:
            driver, pycuda_problem = open_driver()
            self._driver, self._report, self._shared = driver, report, SharedCard(driver)
            (device := self._shared.device).activate()
        except DriverFailed as failure:
            raise Rejected(Finding("launch", str(failure))) from None
        self.card = _card_of(device)
        self._builder, harness = working_builder(driver, self.card, pycuda_problem)
        self.setup, self.target = self._builder.setup, self._builder.target
        self.notes = notes_on(self.setup)
        self._harness = Harness(driver, harness, device.attribute("L2_CACHE_SIZE"))
        self._printf, self._stream = PrintfCapture(), driver.stream()
        self._kept: dict[str, Allocation] = {}
        self._opened: GpuContext | None = None
        self.release()

    @property
    def stopwatch(self) -> Stopwatch:
        return self

    def check_alive(self) -> None:
        self._driver.synchronize()

    def reset(self, plan: Plan) -> None:
        self._functions: dict[object, tuple[Kernel, Function]] = {}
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
        self._opened = GpuContext(self._builder, self._report, self._printf, self.turn, self._harness)
        return self._opened

    def turn(self) -> contextlib.AbstractContextManager[None]:
        return self._shared.turn(self._report)

    def load(self, program: Program, kernels: Sequence[Kernel], symbols: Sequence[Buffer]) -> None:
        with self._within_memory():
            for own in self._builder.by_module(kernels):
                module, image = self._builder.load(self._driver, program, own)
                named = (each for each in symbols if each.name in own[0].symbols)
                self._symbols |= {each.name: Symbol(self._driver, each, module, own[0]) for each in named}
                self._snapshots += snapshots(self._driver, module, own[0])
                self._functions |= {(program.module_key, each.name): function_in(module, image, each) for each in own}

    def allocate(self, buffer: Buffer) -> None:
        self._report(Progress("Copying to the GPU"))
        buffer = buffer.linked(lambda name: self._buffers[name].address)
        with self._within_memory():
            original = self._uploaded(buffer.contents)
            self._buffers[buffer.name] = GuardedBuffer(self._driver, buffer, len(self._buffers), original)

    def free(self, name: str) -> None:
        del self._buffers[name]

    def copy_in(self, name: str, array: Array) -> None:
        upload(self._driver, self._buffers[name].address, array)

    def copy_out(self, name: str) -> Array:
        return (self._buffers.get(name) or self._symbols[name]).fetch()

    def launch(self, launch: Launch) -> None:
        if id(launch) not in self._launches:
            kernel, function = self._functions[launch.program.module_key, launch.kernel]
            check_limits(launch, kernel, self.card)
            addresses = {name: each.address for name, each in self._buffers.items()}
            self._launches[id(launch)] = ReadyLaunch(launch, kernel, function, addresses, self.card)
        self._queue.append(self._launches[id(launch)])

    def synchronize(self) -> Outcome:
        queued, self._queue = self._queue, []
        outcome = Outcome(completed=True, entries={each.kernel.name: each.kernel.entry for each in queued})
        self._report(Progress("Running", phase=Phase.EXECUTING))
        try:
            for each in queued:
                each.run_alone(self._driver, self.card)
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
        self._last_pulse = time.monotonic()
        try:
            with self.turn():
                changed = [each for name, each in self._buffers.items() if self.is_written(name)]
                timing, held = self._timed(launches, [*changed, *self._snapshots], give_up_us)
        except DriverFailed as failure:
            finding = finding_for(failure, "the kernel", self.card, time.monotonic() - self._last_pulse, is_lost=True)
            raise Rejected(
                replace(finding, message=f"It passed once, and failed when repeated. {finding.message}")
            ) from None
        finally:
            self._printf.take()
        queueing = "The launches could not all be queued in advance, so the time includes the host's share."
        return timing, [queueing] * (not held) + self._shared.take_notes()

    def time_library(
        self, routes: Mapping[str, Callable[..., Any]], values: Mapping[str, Any]
    ) -> tuple[dict[str, Timing], Array]:
        self._report(Progress("Starting PyTorch"))
        from workbench.backends.gpu import library

        with self.turn():
            (output, queues), timings = library.prepared(routes, values, self._shared.ordinal), {}
            for name, queue in queues.items():
                queue(self._stream)  # a library's first call on a stream allocates, and waits for the card
                self._stream.synchronize()
                timings[name] = self._timed([(0, queue)], [], math.inf)[0]
        return timings, output

    def _timed(
        self, launches: Sequence[QueuedOnStream], changed: Sequence[GuardedBuffer | Snapshot], give_up_us: float
    ) -> tuple[Timing, bool]:
        samples, held = sample_times(
            self._driver, launches, changed, self._harness, self._stream, self._pulse, give_up_us
        )
        return timing_of(samples, self.card.name), held

    def _pulse(self) -> None:
        self._last_pulse = time.monotonic()
        self._report(Progress("Timing", phase=Phase.EXECUTING))

    def _uploaded(self, contents: Array | None) -> Allocation | None:
        if not isinstance(contents, np.memmap):
            return None if contents is None else uploaded(self._driver, contents)
        # The workspace keeps this array in a file, for more jobs than this one.
        if (key := str(contents.filename)) not in self._kept:
            self._kept[key] = uploaded(self._driver, contents)
        return self._kept[key]

    @contextlib.contextmanager
    def _within_memory(self) -> Iterator[None]:
        try:
            yield
        except DriverFailed as failure:
            if failure.error is not Error.MemoryAllocation:
                raise
            raise OutOfMemory(self._driver.free_bytes()) from None


def _card_of(device: Device) -> Card:
    return Card(
        device.name,
        device.capability,
        shared_bytes_per_block=device.attribute("MAX_SHARED_MEMORY_PER_BLOCK_OPTIN"),
        memory_bytes=device.memory_bytes,
        registers_per_block=device.attribute("MAX_REGISTERS_PER_BLOCK"),
        multiprocessors=device.attribute("MULTIPROCESSOR_COUNT"),
        threads_per_multiprocessor=device.attribute("MAX_THREADS_PER_MULTIPROCESSOR"),
        blocks_per_multiprocessor=device.attribute("MAX_BLOCKS_PER_MULTIPROCESSOR"),
        registers_per_multiprocessor=device.attribute("MAX_REGISTERS_PER_MULTIPROCESSOR"),
        shared_bytes_per_multiprocessor=device.attribute("MAX_SHARED_MEMORY_PER_MULTIPROCESSOR"),
        has_watchdog=bool(device.attribute("KERNEL_EXEC_TIMEOUT")),
    )
