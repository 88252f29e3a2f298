"""Runs a Job on the card: once to check it, and then, if asked, many times to time it."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pycuda.driver as cuda

from workbench.compiler.arguments import buffer_names
from workbench.compiler.kernel import Kernel
from workbench.compiler.launch_checks import check_limits
from workbench.compiler.prepare import prepare
from workbench.compiler.toolkit import entry_in
from workbench.gpu.buffers import GuardedBuffer, upload
from workbench.gpu.harness import Harness
from workbench.gpu.launches import ContextLost, ReadyLaunch, words_of
from workbench.gpu.loaded import LoadedOnGpu
from workbench.gpu.modules import Loader, sharing_a_module
from workbench.gpu.printed import Printed
from workbench.gpu.sharing import SharedCard
from workbench.gpu.stopwatch import sample_times
from workbench.gpu.variables import Snapshot, Symbol, snapshots
from workbench.model.card import Card
from workbench.model.finding import Finding, Rejected
from workbench.model.job import Array, Buffer, Job
from workbench.model.outcome import Outcome, Progress
from workbench.model.timing import Timing

Report = Callable[[Progress], None]


class Gpu:
    def __init__(self) -> None:
        cuda.init()
        self._shared = SharedCard()
        device = self._shared.device
        self._context = device.retain_primary_context()
        self._context.push()
        attribute = cuda.device_attribute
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
        self._loader = Loader(self.card)
        self._harness = Harness(self._loader, device.get_attribute(attribute.L2_CACHE_SIZE))
        self._printed, self._stream = Printed(), cuda.Stream()
        self._kept: dict[str, Any] = {}
        self._modules: dict[object, Any] = {}
        self._buffers: list[GuardedBuffer] = []
        self._changed: list[GuardedBuffer] = []
        self._launches: list[ReadyLaunch] = []
        self._symbols: list[Symbol] = []
        self._snapshots: list[Snapshot] = []

    def execute(self, job: Job, report: Report) -> Outcome:
        outcome = Outcome(notes=self._loader.notes)
        try:
            with self._loaded(job, report, outcome):
                report(Progress("Running", executing=True))
                for each in self._launches:
                    each.run_alone()
                report(Progress("Reading the results"))
                self._collect(outcome)
        except Rejected as rejection:
            outcome.findings += rejection.findings
            outcome.context_lost = isinstance(rejection, ContextLost)
        outcome.stdout = self._printed.take()
        return outcome

    def load(self, job: Job, report: Report) -> LoadedOnGpu:
        """Raises Rejected."""
        with self._loaded(job, report, Outcome()):
            return LoadedOnGpu(self._buffers, self._launches)

    def turn(self, report: Report) -> contextlib.AbstractContextManager[None]:
        return self._shared.turn(report)

    def waits(self, report: Report) -> list[str]:
        """Notes on the turns since it was last asked."""
        return self._shared.take_notes()

    @contextlib.contextmanager
    def _loaded(self, job: Job, report: Report, outcome: Outcome) -> Iterator[None]:
        """The turn at the card begins once the compiling is done."""
        self._drop_job()
        report(Progress("Compiling"))
        job, kernels = prepare(job, self.card, self._loader.nvrtc_target, outcome)
        with _within_memory(job):
            functions = self._functions(job, kernels, outcome)
        with self.turn(report):
            report(Progress("Copying to the GPU"))
            with _within_memory(job):
                self._buffers = [self._place(buffer, number) for number, buffer in enumerate(job.buffers)]
            addresses = {each.buffer.name: each.address for each in self._buffers}
            launches = zip(job.launches, kernels, functions, strict=True)
            self._launches = [ReadyLaunch(*each, addresses) for each in launches]
            yield

    def time(self, give_up_us: float, report: Report) -> Timing | Finding:
        """Of the job last executed."""
        try:
            with self.turn(report):
                samples, held = sample_times(
                    [(each.launch.stream, each.queue) for each in self._launches],
                    [*self._changed, *self._snapshots],
                    self._harness,
                    self._stream,
                    lambda: report(Progress("Timing", executing=True)),
                    give_up_us,
                )
        except cuda.Error as error:
            return Finding("crash", f'The kernel passed once, then crashed when repeated: "{words_of(error)}".')
        finally:
            self._printed.take()
        return replace(Timing._of(samples, self.card.name), _includes_queueing=not held)

    def time_library(
        self, operation: str, arrays: Mapping[str, Array], sizes: Mapping[str, int], report: Report
    ) -> tuple[Timing | None, Array]:
        """PyTorch's fastest route, timed as our kernels are, and the first output of its plainest."""
        from workbench.gpu import library

        report(Progress("Starting PyTorch"))
        with self.turn(report):
            output, routes = library.prepared(operation, arrays, sizes, self._shared.ordinal)
            timings = []
            for route in routes:
                route(self._stream)  # a library's first call on a stream allocates, and waits for the card
                self._stream.synchronize()
                samples, _ = sample_times(
                    [(0, route)], [], self._harness, self._stream, lambda: report(Progress("Timing", executing=True))
                )
                timings.append(Timing._of(samples, self.card.name))
        return min(timings, key=lambda each: each.median_us, default=None), output

    def release(self, report: Report) -> None:
        self._drop_job()
        self._kept.clear()
        self._shared.take_notes()

    def _drop_job(self) -> None:
        self._launches, self._buffers, self._changed, self._modules = [], [], [], {}
        self._symbols, self._snapshots = [], []

    def _functions(self, job: Job, kernels: list[Kernel], outcome: Outcome) -> list[Any]:
        functions: list[Any] = []
        for launch, kernel in zip(job.launches, kernels, strict=True):
            key = self._loader.module_key(launch.program, kernel)
            if key not in self._modules:
                module, _ = self._modules[key] = self._loader.load(
                    launch.program, sharing_a_module(job, kernels, launch, kernel)
                )
                self._symbols += [Symbol(each, module, kernel) for each in job.symbols if each.name in kernel.symbols]
                self._snapshots += snapshots(module, kernel)
            module, cubin = self._modules[key]
            entry = entry_in(cubin, kernel.entry)
            outcome.bound[len(functions)] = replace(outcome.bound[len(functions)], entry=entry)
            try:
                function = module.get_function(entry)
            except cuda.LogicError:
                message = f"nvcc keeps {kernel.name} private to its file. Take it out of its unnamed namespace."
                raise Rejected(Finding("compile", message)) from None
            built = replace(kernel, registers=function.num_regs, static_shared_bytes=function.shared_size_bytes)
            check_limits(launch, built, self.card)
            functions.append(function)
        return functions

    def _place(self, buffer: Buffer, number: int) -> GuardedBuffer:
        contents = buffer.contents
        if not isinstance(contents, np.memmap):
            return GuardedBuffer(buffer, number, None if contents is None else upload(contents))
        # The workspace keeps this array in a file, for more jobs than this one.
        if (key := str(contents.filename)) not in self._kept:
            self._kept[key] = upload(contents)
        return GuardedBuffer(buffer, number, self._kept[key])

    def _collect(self, outcome: Outcome) -> None:
        names: dict[str, str] = {}
        for each in self._launches:
            names |= buffer_names(each.launch, each.kernel)
        strays = [each.stray_write(names.get(each.buffer.name, each.buffer.name)) for each in self._buffers]
        outcome.findings += filter(None, strays)
        self._changed = [each for each in self._buffers if each.has_changed(self._harness)]
        outcome.changed = {each.buffer.name: each.fetch() for each in self._changed if each.buffer.fetch}
        outcome.changed |= {each.buffer.name: each.fetch() for each in self._symbols}
        outcome.completed = True


@contextlib.contextmanager
def _within_memory(job: Job) -> Iterator[None]:
    try:
        yield
    except cuda.MemoryError:
        needed, free = sum(buffer.nbytes for buffer in job.buffers), cuda.mem_get_info()[0]
        message = (
            f"The card ran out of memory: the buffers take {needed / 1e9:.2f} GB, inputs are held twice, "
            f"and {free / 1e9:.2f} GB is left. Try smaller sizes."
        )
        raise Rejected(Finding("launch", message)) from None
