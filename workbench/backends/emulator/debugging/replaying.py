"""A job run again on fresh memory, as far as a question needs."""

import time
from collections.abc import Iterable, Sequence

import numpy as np

from workbench.backends.emulator import instructions  # noqa: F401 (it registers the decoders)
from workbench.backends.emulator.execution.batch import OutOfTime
from workbench.backends.emulator.execution.decoding import Step, unsupported
from workbench.backends.emulator.execution.flow import Block
from workbench.backends.emulator.execution.machine import Machine
from workbench.backends.emulator.execution.observer import Observer
from workbench.backends.emulator.memory.address_space import Heap
from workbench.backends.emulator.memory.regions import Region
from workbench.backends.emulator.ptx.syntax import Unsupported
from workbench.compiler.kernel import Kernel
from workbench.core.finding import Finding, Rejected
from workbench.core.job import Array, Job
from workbench.system.progress import Phase, Progress, Report

_NO_BLOCKS = np.zeros(0, np.int64)


def in_order(breakpoints: Iterable[tuple[Block, int, Step]]) -> list[tuple[Block, int, Step]]:
    """An observer's breakpoints, such that those at one place are called in the order given."""
    return list(breakpoints)[::-1]


class Replay:
    def __init__(self, job: Job, seconds: float, report: Report) -> None:
        self.job, self.heap, self._report = job, Heap(tracks_writes=False), report
        self._seconds, self._deadline = seconds, time.monotonic() + seconds
        self.heap.symbols = job.symbols
        for buffer in job.buffers:
            self.heap.allocate(buffer)

    @property
    def regions(self) -> dict[str, Region]:
        """The job's buffers, and the symbols that are loaded so far."""
        return self.heap.symbol_regions | self.heap.buffers

    def machine(self, position: int, kernel: Kernel) -> Machine:
        try:
            machine = Machine(self.heap, self.job.launches[position], kernel, bytearray())
        except Unsupported as error:
            raise Rejected(unsupported(str(error))) from None
        machine.deadline = self._deadline
        machine.pulse = lambda: self._report(Progress("Replaying on the emulator", phase=Phase.EXECUTING))
        return machine

    def run(self, machine: Machine, observers: Sequence[Observer] = (), only: Array | None = None) -> None:
        """Run a launch's blocks, or only these, in the batches of a whole run. Raises Rejected."""
        clusters, most = machine.clusters, machine.blocks_per_batch
        size, chosen = len(next(clusters.batches(most, _NO_BLOCKS))) // clusters.size, None
        if only is not None:
            only = clusters.completed(only)
            chosen = np.split(only, np.flatnonzero(np.diff(clusters.holding(only) // size)) + 1)
        try:
            for blocks in filter(len, chosen or clusters.batches(most, _NO_BLOCKS)):
                machine.run(blocks, observers)
        except OutOfTime as stop:
            message = f"The replay was stopped after {self._seconds:g} s. Try smaller sizes, or a larger timeout=."
            raise Rejected(Finding("timeout", message, line=stop.line)) from None
