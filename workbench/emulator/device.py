"""Runs a Job on the emulator."""

import contextlib
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from workbench.compiler.diagnostics import findings_in
from workbench.compiler.kernel import Kernel, compile_source
from workbench.compiler.prepare import prepare
from workbench.emulator.batch import OutOfTime
from workbench.emulator.decoding import unsupported
from workbench.emulator.inspection.inspector import MOST_BLOCKS, Inspector
from workbench.emulator.inspection.tally import Tally
from workbench.emulator.loaded import LoadedOnEmulator
from workbench.emulator.machine import Machine
from workbench.emulator.memory import Heap
from workbench.emulator.plan import Plan, batches, sample_of
from workbench.emulator.syntax import Unsupported
from workbench.model.card import EMULATED
from workbench.model.finding import Finding, Rejected
from workbench.model.job import Array, Job, Launch, Program
from workbench.model.limits import limits
from workbench.model.outcome import Outcome, Progress, Workload

Report = Callable[[Progress], None]

_TARGET = f"sm_{EMULATED.architecture}"
# About a second's work. Unlike a clock, it gives every machine the same count.
_EFFORT_TO_COUNT_A_FAULT = 3e8
_EFFORT_TO_SET_UP_A_LANE = 200
_SAMPLE_LANES = 2048
_ALWAYS_WHOLE_LANES = 8192


class Emulator:
    card = EMULATED

    def check(self, program: Program, report: Report) -> list[Finding]:
        """The compiler's errors and warnings."""
        report(Progress("Compiling"))
        compilation = compile_source(program, _TARGET)
        return findings_in(compilation.log, program.text, failed=not compilation.succeeded)

    def turn(self, report: Report) -> contextlib.AbstractContextManager[None]:
        """Nobody else uses this emulator."""
        return contextlib.nullcontext()

    def load(self, job: Job, report: Report) -> LoadedOnEmulator:
        """Raises Rejected."""
        return LoadedOnEmulator(*self._prepared(job, report, Outcome()))

    def execute(self, job: Job, plan: Plan, report: Report) -> Outcome:
        outcome = Outcome()
        try:
            job, kernels = self._prepared(job, report, outcome)
            _Emulation(job, plan, report, outcome).run(kernels)
        except Rejected as rejection:
            outcome.findings += rejection.findings
        except Unsupported as error:
            outcome.findings.append(unsupported(str(error)))
        return outcome

    def _prepared(self, job: Job, report: Report, outcome: Outcome) -> tuple[Job, list[Kernel]]:
        report(Progress("Compiling"))
        prepared = prepare(job, self.card, _TARGET, outcome)
        report(Progress("Making room"))
        return prepared


class _Emulation:
    def __init__(self, job: Job, plan: Plan, report: Report, outcome: Outcome) -> None:
        self._job, self._plan, self._report, self._outcome = job, plan, report, outcome
        self._heap = Heap(job.buffers, job.symbols, tracks_writes=bool(plan.inspection))
        self._tally, self._printed = Tally(plan.counts), bytearray()
        self._deadline = time.monotonic() + plan.seconds
        self._blocks_done, self._blocks = 0, sum(launch.blocks for launch in job.launches)
        self._all_blocks_ran = True

    def run(self, kernels: list[Kernel]) -> None:
        outcome, sound = self._outcome, True
        self._pulse()
        for position, (launch, kernel) in enumerate(zip(self._job.launches, kernels, strict=True)):
            now, launches_left = time.monotonic(), len(kernels) - position
            deadline = now + (self._deadline - now) / launches_left if self._plan.hunts_fault else self._deadline
            try:
                sound = self._run_launch(launch, kernel, deadline)
            except OutOfTime as stop:
                sound = self._plan.hunts_fault and launches_left > 1
                outcome.findings += [] if sound else [self._timeout(stop)]
            if not sound:
                break
            if self._blocks_done < sum(each.blocks for each in self._job.launches[: position + 1]):
                self._all_blocks_ran = False
        outcome.stdout = self._printed[: limits.printf_bytes].decode(errors="replace")
        outcome.completed = self._blocks_done == self._blocks
        if self._tally.blocks:
            outcome.trace = self._tally.trace
            outcome.workloads = [Workload(**each) for each in self._tally.workloads]
            outcome.inspected = "full" if outcome.completed and self._tally.blocks == self._blocks else "sampled"
            outcome.counters = self._tally.counters(self._blocks) if sound and self._plan.counts else None
        if outcome.completed and self._plan.needs_results:
            outcome.changed |= self._heap.results()

    def _run_launch(self, launch: Launch, kernel: Kernel, deadline: float) -> bool:
        """Whether it ended without a fault."""
        machine = Machine(self._heap, launch, kernel, self._printed)
        machine.deadline, machine.pulse = deadline, self._pulse
        machine.most_effort = self._plan.effort - self._outcome.effort
        fault: Finding | None = None
        try:
            for blocks, inspector in self._schedule(machine):
                try:
                    machine.run(blocks, None if fault else inspector)
                    self._blocks_done += len(blocks)
                except Rejected as rejection:
                    (found,) = rejection.findings
                    # A fault ends its batch. The other batches still run, briefly, to count its threads.
                    fault = fault or found
                    if (found.kind, found.line, found.buffer) == (fault.kind, fault.line, fault.buffer):
                        machine.findings.add(found)
                    machine.most_effort = min(machine.most_effort, machine.effort + _EFFORT_TO_COUNT_A_FAULT)
                    machine.most_effort -= _EFFORT_TO_SET_UP_A_LANE * len(blocks) * machine.lanes_per_block
                    if found.thread is None:
                        break
        except OutOfTime:
            machine.findings.counts_are_complete = False
            if fault is None:
                raise
        finally:
            self._outcome.effort += machine.effort
            # With blocks of an earlier launch left out, this one computes on rubbish and may fault on that.
            doubtful = None if self._all_blocks_ran or self._plan.hunts_fault or not fault else fault.kind
            self._outcome.findings += [each for each in machine.findings.summary() if each.kind != doubtful]
        return fault is None

    def _schedule(self, machine: Machine) -> Iterator[tuple[Array, Inspector | None]]:
        """A sample of the blocks runs first. What it costs decides whether the rest are inspected too."""
        plan, launch, most = self._plan, machine.launch, machine.blocks_per_batch
        inspector = Inspector(machine, self._tally) if plan.inspection else None
        sample = np.zeros(0, np.int64)
        if (inspector or plan.hunts_fault) and launch.blocks * machine.lanes_per_block > _ALWAYS_WHOLE_LANES:
            # Blocks that wait for each other rely on starting in order.
            in_order = np.arange(min(most, launch.blocks))
            sample = (
                in_order
                if machine.blocks_interact
                else sample_of(launch.grid, _SAMPLE_LANES // machine.lanes_per_block)
            )
        if inspector:
            inspector.sees_all_global_writes = self._all_blocks_ran
        if len(sample):
            counted = self._tally.thread_instructions
            for blocks in np.array_split(sample, -(-len(sample) // most)):
                yield blocks, inspector
            whole = (self._tally.thread_instructions - counted) * launch.blocks / len(sample)
            if whole > plan.inspection or launch.blocks > MOST_BLOCKS or not (inspector and inspector.fits_in_memory):
                inspector = None
                machine.findings.counts_are_complete = len(sample) == launch.blocks
        if inspector or plan.needs_results or plan.hunts_fault:
            for blocks in batches(launch.blocks, most, without=sample):
                yield blocks, inspector

    def _pulse(self) -> None:
        self._report(Progress("Emulating", self._blocks_done / self._blocks or None, executing=True))

    def _timeout(self, stop: OutOfTime) -> Finding:
        place: dict[str, Any] = {"line": stop.line, "block": stop.block, "thread": stop.thread}
        if self._outcome.effort > self._plan.effort:
            advice = "Check that this loop can end, and that the work is shared between the threads."
            return Finding("timeout", f"The kernel used up its budget of instructions. {advice}", **place)
        message = f"The emulator stopped after {self._plan.seconds:g} s"
        if self._blocks_done:
            message += f", having run {self._blocks_done:,} of {self._blocks:,} blocks"
        if stop.line:
            message += ", still in this loop. Check that the loop can end; if it can, try"
        else:
            message += ". Try"
        message += " smaller sizes or a larger timeout=."
        return Finding("timeout", message, **place)
