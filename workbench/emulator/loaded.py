"""A job whose buffers stay in the emulator while its launches are repeated. Accesses are checked, but not inspected."""

import time
from collections.abc import Callable, Sequence

import numpy as np

from workbench.compiler.kernel import Kernel
from workbench.emulator.batch import OutOfTime
from workbench.emulator.machine import Machine
from workbench.emulator.memory import Heap
from workbench.emulator.plan import batches
from workbench.model.finding import Finding, Rejected, has_error
from workbench.model.job import Array, Job


class LoadedOnEmulator:
    def __init__(self, job: Job, kernels: Sequence[Kernel]) -> None:
        self._job, self._heap, self._printed = job, Heap(job.buffers, job.symbols, tracks_writes=False), bytearray()
        self._machines = [
            Machine(self._heap, launch, kernel, self._printed)
            for launch, kernel in zip(job.launches, kernels, strict=True)
        ]

    def write(self, name: str, array: Array) -> None:
        self._heap.buffers[name].data[: array.nbytes] = np.ascontiguousarray(array).reshape(-1).view(np.uint8)

    def read(self, name: str) -> Array:
        return self._job.buffer(name).from_bytes(self._heap.buffers[name].data).copy()

    def launch(self, position: int, seconds: float, pulse: Callable[[], None]) -> None:
        machine = self._machines[position]
        machine.deadline, machine.pulse = time.monotonic() + seconds, pulse
        self._printed.clear()
        try:
            for blocks in batches(machine.launch.blocks, machine.blocks_per_batch, without=np.zeros(0, np.int64)):
                machine.run(blocks, None)
        except OutOfTime as stop:
            raise Rejected(Finding("timeout", f"The emulator stopped after {seconds:g} s.", line=stop.line)) from None
        if has_error(findings := machine.findings.summary()):
            raise Rejected(*findings)

    def stray_writes(self) -> list[Finding]:
        """Here they are caught as they happen."""
        return []
