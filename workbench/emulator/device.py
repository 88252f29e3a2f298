"""Runs a Job on the emulator."""

import time
from collections.abc import Callable
from dataclasses import replace

from workbench.compiler.kernel import Kernel
from workbench.compiler.prepare import prepare
from workbench.emulator.batch import OutOfTime
from workbench.emulator.decoding import unsupported
from workbench.emulator.machine import Machine
from workbench.emulator.memory import Heap
from workbench.emulator.syntax import Unsupported
from workbench.model.card import EMULATED
from workbench.model.finding import Finding, Rejected
from workbench.model.job import Job, Launch
from workbench.model.outcome import Outcome, Progress

_SECONDS_TO_COUNT_A_FAULT = 1.0


class Emulator:
    card = EMULATED

    def execute(
        self, job: Job, report: Callable[[Progress], None], seconds: float, edges_first: bool = False
    ) -> Outcome:
        """With `edges_first`, a job too large for its time still has each launch's edge blocks tried."""
        outcome = Outcome()
        try:
            report(Progress("Compiling"))
            kernels = prepare(job, self.card, f"sm_{self.card.architecture}", outcome.findings)
            heap = Heap(job.buffers)
            _Emulation(job, heap, report, seconds, edges_first, outcome).run(kernels)
        except Rejected as rejection:
            outcome.findings += rejection.findings
        except Unsupported as error:
            outcome.findings.append(unsupported(str(error)))
        if outcome.completed:
            for buffer in job.buffers:
                if buffer.fetch and heap.buffers[buffer.name].changed:
                    outcome.changed[buffer.name] = buffer.from_bytes(heap.buffers[buffer.name].data)
        return outcome


class _Emulation:
    def __init__(
        self,
        job: Job,
        heap: Heap,
        report: Callable[[Progress], None],
        seconds: float,
        edges_first: bool,
        outcome: Outcome,
    ) -> None:
        self._job, self._heap, self._report, self._outcome = job, heap, report, outcome
        self._seconds, self._edges_first = seconds, edges_first
        self._deadline = time.monotonic() + seconds
        self._blocks_done, self._blocks = 0, sum(launch.blocks for launch in job.launches)

    def run(self, kernels: list[Kernel]) -> None:
        self._pulse()
        for position, (launch, kernel) in enumerate(zip(self._job.launches, kernels, strict=True)):
            deadline = self._deadline
            if self._edges_first:
                now = time.monotonic()
                deadline = now + (deadline - now) / (len(kernels) - position)
            try:
                self._run_launch(launch, kernel, deadline)
            except OutOfTime as stop:
                if not self._edges_first or position == len(kernels) - 1:
                    raise Rejected(self._timeout(stop)) from None
        self._outcome.completed = self._blocks_done == self._blocks

    def _run_launch(self, launch: Launch, kernel: Kernel, deadline: float) -> None:
        machine = Machine(self._heap, launch, kernel)
        machine.deadline, machine.pulse = deadline, self._pulse
        fault: Finding | None = None
        counted_all = True
        for blocks in machine.batches_from_the_edges() if self._edges_first else machine.batches_in_order():
            try:
                machine.run(blocks)
                self._blocks_done += len(blocks)
            except Rejected as rejection:
                (found,) = rejection.findings
                if found.thread is None:
                    raise
                # A fault ends its batch. The other batches still run, briefly, to count its threads.
                if fault is None:
                    fault = found
                    machine.deadline = min(deadline, time.monotonic() + _SECONDS_TO_COUNT_A_FAULT)
                elif (found.kind, found.line) == (fault.kind, fault.line):
                    fault = replace(fault, count=fault.count + found.count)
            except OutOfTime:
                if fault is None:
                    raise
                counted_all = False
                break
        if fault is not None:
            if fault.count > 1:
                tally = f" {'' if counted_all else 'At least '}{fault.count:,} threads fault here."
                fault = replace(fault, message=fault.message + tally)
            raise Rejected(fault)

    def _pulse(self) -> None:
        self._report(Progress("Emulating", self._blocks_done / self._blocks or None, executing=True))

    def _timeout(self, stop: OutOfTime) -> Finding:
        message = f"The emulator stopped after {self._seconds:g} s"
        if self._blocks_done:
            message += f", having run {self._blocks_done:,} of {self._blocks:,} blocks. Try smaller sizes"
        else:
            message += ", still in this loop. Check that the loop can end; if it can, try smaller sizes"
        return Finding(
            "timeout", f"{message} or a larger timeout=.", line=stop.line, block=stop.block, thread=stop.thread
        )
