"""A worker's side of every call. It drives the worker's backend as host code drives a card."""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from workbench.backends.base import Backend, OutOfMemory
from workbench.backends.calls import Allocate, CheckBounds, CopyIn, CopyOut, Synchronize, calls_of, loads_of, perform
from workbench.backends.context import Context
from workbench.backends.plan import Plan
from workbench.compiler.diagnostics import findings_in
from workbench.compiler.front_end import front_end
from workbench.compiler.kernel import Kernel, compile_source
from workbench.compiler.launch_checks import check_limits
from workbench.compiler.lint import source_warnings
from workbench.compiler.prepare import prepare
from workbench.core.card import Card
from workbench.core.finding import Finding, Rejected
from workbench.core.job import Array, Device, Job, Launch, Program
from workbench.core.outcome import Outcome
from workbench.core.setup import Setup
from workbench.core.timing import Timing
from workbench.system.progress import Phase, Progress, Report

T = TypeVar("T")
_COMPILING = Progress("Compiling", phase=Phase.COMPILING)


def open_backend(device: Device, report: Report) -> Backend:
    """Import and start a device's backend. Only a worker may: the notebook's process never starts CUDA."""
    if device == "gpu":
        from workbench.backends.gpu.backend import Gpu

        return Gpu(report)
    from workbench.backends.emulator.backend import Emulator

    return Emulator(report)


class Host:
    """What a worker can be asked, through `Workspace.call`, which passes on any Rejected."""

    def __init__(self, backend: Backend, report: Report) -> None:
        self.backend, self.report = backend, report
        self._held: Sequence[Launch] = ()
        self._context: Context | None = None

    def card(self) -> Card:
        """It fails if the card was reset while this worker was idle, as by a watchdog or by sleep."""
        self.backend.check_alive()
        return self.backend.card

    def setup(self) -> Setup | None:
        return self.backend.setup

    def release(self) -> None:
        self._context = None
        self.backend.release()

    def open_context(self) -> None:
        self._context = self.backend.open_context()

    def in_context(self, method: str, *arguments: object) -> object:
        """Call a method of the open context."""
        return getattr(self._context, method)(*arguments)

    def compile(self, function: Callable[..., T], *arguments: object) -> T:
        """Call a function of the compiler's, under the compiler's limits of time and memory."""
        front_end().set_up(self.report)
        self.report(_COMPILING)
        return function(*arguments)

    def diagnose(self, program: Program) -> list[Finding]:
        compilation = self.compile(compile_source, program, self.backend.target)
        findings = findings_in(compilation.log, program.text, failed=not compilation.succeeded)
        return [*findings, *source_warnings(compilation.text or program.text)] if compilation.succeeded else findings

    def compile_ahead(self, job: Job, card: Card, setup: Setup | None) -> None:
        """Leave a job's modules for the GPU in the cache. It needs no context, so many workers can do it at once."""
        from workbench.backends.gpu.modules import Builder

        assert setup
        builder = Builder(card, setup, has_context=False)
        job, kernels, _ = self.compile(prepare, job, builder.target)
        for launch, kernel in zip(job.launches, kernels, strict=True):
            check_limits(launch, kernel, card)
        for each in loads_of(job, kernels):
            builder.image(each.program, each.kernels)

    def execute(self, job: Job, plan: Plan) -> Outcome:
        """Run a job once. On a device with a stopwatch it stays loaded, to be timed."""
        known = Outcome()
        try:
            job, kernels, known = self.compile(prepare, job, self.backend.target)
            with self._loaded(job, kernels, plan):
                ran = perform(self.backend, calls_of(job, kernels, plan.needs_results))
            known = replace(known, notes=known.notes + self.backend.notes)
        except Rejected as rejection:
            ran = Outcome(list(rejection.findings))
        if not self.backend.stopwatch:
            self.release()
        bound = [replace(each, entry=ran.entries.get(each.kernel, each.entry)) for each in known.bound]
        findings, notes = known.findings + ran.findings, known.notes
        return replace(
            ran, findings=findings, notes=notes, converted=known.converted, as_bits=known.as_bits, bound=bound
        )

    def time(self, give_up_us: float) -> tuple[Timing, list[str]]:
        assert self.backend.stopwatch
        return self.backend.stopwatch.time(give_up_us)

    def hold(self, job: Job, plan: Plan) -> None:
        """Load a job and allocate its buffers, for `repeat` and `read`."""
        job, kernels, _ = self.compile(prepare, job, self.backend.target)
        with self._loaded(job, kernels, plan):
            perform(self.backend, map(Allocate, job.buffers))
        self._held = job.launches

    def repeat(
        self, feeds: Sequence[Mapping[str, Array]], launches: int, read: Sequence[str], marker: Path
    ) -> tuple[list[dict[str, Array]], list[Finding]]:
        """For each feed: copy it in, run the first `launches`, and copy out `read`. Gives any findings that ended it.

        The file `marker` always holds the feed and the launch in progress, for an owner who has to kill this process.
        """
        results, where = list[dict[str, Array]](), np.load(marker, mmap_mode="r+")
        with self.backend.turn():
            for number, feed in enumerate(feeds):
                perform(self.backend, itertools.starmap(CopyIn, feed.items()))
                for position, launch in enumerate(self._held[:launches]):
                    where[:] = number, position
                    if not (outcome := perform(self.backend, [launch, Synchronize()])).completed:
                        return results, outcome.findings
                results.append({name: self.backend.copy_out(name).copy() for name in read})
        return results, []

    def read(self, names: Sequence[str]) -> Outcome:
        with self.backend.turn():
            return perform(self.backend, [CheckBounds({}), *map(CopyOut, names)])

    @contextlib.contextmanager
    def _loaded(self, job: Job, kernels: Sequence[Kernel], plan: Plan) -> Iterator[None]:
        """Check the launches and load the modules, and only then take a turn at the device."""
        self.backend.reset(plan)
        for launch, kernel in zip(job.launches, kernels, strict=True):
            check_limits(launch, kernel, self.backend.card)
        try:
            perform(self.backend, loads_of(job, kernels))
            with self.backend.turn():
                yield
        except OutOfMemory as error:
            message = (
                f"The card ran out of memory: the buffers take {sum(b.nbytes for b in job.buffers) / 1e9:.2f} GB, "
                f"inputs are held twice, and {error.free_bytes / 1e9:.2f} GB is left. Try smaller sizes."
            )
            raise Rejected(Finding("launch", message)) from None
