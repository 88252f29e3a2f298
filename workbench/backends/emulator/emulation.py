"""Runs queued launches under a plan: which blocks run, which are inspected, and when to give up."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from workbench.backends.emulator import instructions  # noqa: F401 (it registers the decoders)
from workbench.backends.emulator.execution.batch import OutOfTime
from workbench.backends.emulator.execution.decoding import unsupported
from workbench.backends.emulator.execution.findings import Findings
from workbench.backends.emulator.execution.machine import Machine
from workbench.backends.emulator.execution.observer import Observer
from workbench.backends.emulator.memory.address_space import Heap
from workbench.backends.emulator.metering.steering import steering_loads
from workbench.backends.emulator.observers.inspection import always, inspectors
from workbench.backends.emulator.observers.marked.rehearsal import Rehearsal
from workbench.backends.emulator.observers.profiler import Profiler
from workbench.backends.emulator.ptx.syntax import Unsupported
from workbench.backends.plan import Plan
from workbench.compiler.kernel import Kernel
from workbench.core.finding import Finding, Rejected
from workbench.core.job import Array, Launch
from workbench.core.outcome import Inspection, Outcome
from workbench.system.limits import limits
from workbench.system.progress import Phase, Progress, Report

# About a second's work. Unlike a clock, it gives every machine the same count.
_EFFORT_TO_COUNT_A_FAULT = 3e8
_EFFORT_TO_SET_UP_A_LANE = 200
_SECONDS_TO_JUDGE_THE_PACE = 1.0
_SAMPLE_LANES = 2048
_ALWAYS_WHOLE_LANES = 8192


class Emulation:
    def __init__(
        self,
        heap: Heap,
        queued: list[tuple[Launch, Kernel]],
        plan: Plan,
        report: Report,
        machines: dict[int, Machine],
        watchers: Sequence[Observer] = (),
    ) -> None:
        """`machines` keeps decoded launches for a plan that repeats them. `watchers` see every block."""
        self._watchers = watchers
        self._heap, self._queued, self._plan, self._report, self._machines = heap, queued, plan, report, machines
        self._profiler, self._printed, self._findings = Profiler(plan.counts), bytearray(), list[Finding]()
        self._deadline, self._effort = time.monotonic() + plan.seconds, 0
        self._blocks_done, self._blocks = 0, sum(launch.blocks for launch, _ in queued)
        self._all_blocks_ran = True
        self._paced_from: tuple[float, int] | None = None

    def run(self) -> Outcome:
        try:
            sound = self._run_launches()
        except Rejected as rejection:
            return Outcome([*self._findings, *rejection.findings], effort=self._effort)
        except Unsupported as error:
            return Outcome([*self._findings, unsupported(str(error))], effort=self._effort)
        stdout, profiler = self._printed[: limits.printf_bytes + 1].decode(errors="replace"), self._profiler
        outcome = Outcome(self._findings, self._blocks_done == self._blocks, stdout=stdout, effort=self._effort)
        if not profiler.blocks:
            return outcome
        counters = profiler.counters(self._blocks) if sound and self._plan.counts else None
        inspection = Inspection(
            counters, profiler.by_launch(), profiler.trace, [], profiler.traffic(), profiler.longest_thread()
        )
        is_whole = profiler.blocks == self._blocks
        return replace(
            outcome, inspection=inspection, inspected="full" if outcome.completed and is_whole else "sampled"
        )

    def _run_launches(self) -> bool:
        """Run them in order, and say whether they ended without a fault."""
        self._pulse()
        for position, (launch, kernel) in enumerate(self._queued):
            now, launches_left = time.monotonic(), len(self._queued) - position
            deadline = now + (self._deadline - now) / launches_left if self._plan.hunts_fault else self._deadline
            try:
                sound = self._run_launch(launch, kernel, deadline)
            except OutOfTime as stop:
                sound = self._plan.hunts_fault and launches_left > 1
                self._findings += [] if sound else [self._timeout(stop)]
            if not sound:
                return False
            if self._blocks_done < sum(each.blocks for each, _ in self._queued[: position + 1]):
                self._all_blocks_ran = False
        return True

    def _run_launch(self, launch: Launch, kernel: Kernel, deadline: float) -> bool:
        """Run one launch, and say whether it ended without a fault."""
        machine = self._machines.get(id(launch)) or Machine(self._heap, launch, kernel, self._printed)
        if self._plan.repeats:
            self._machines[id(launch)] = machine
            machine.findings, machine.effort, machine.printed = Findings(), 0, self._printed
        started = time.monotonic()
        rehearsal = (
            Rehearsal(self._heap, machine, kernel, self._report)
            if self._plan.inspection and not machine.is_for_hopper
            else None
        )
        self._deadline += (compiling := time.monotonic() - started)
        machine.deadline, machine.pulse = deadline + compiling, self._pulse
        machine.most_effort = self._plan.effort - self._effort
        fault: Finding | None = None
        try:
            for blocks, observers in self._schedule(machine):
                if self._plan.foresees and not fault:
                    self._foresee(launch, is_inspected=bool(observers))
                if rehearsal and observers and not fault:
                    rehearsal.run(blocks)
                try:
                    machine.run(blocks, [*self._watchers, *always(machine), *([] if fault else observers)])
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
            self._effort += machine.effort
            doubtful = self._doubtful(machine, fault)
            self._findings += [each for each in machine.findings.summary() if each.kind not in doubtful]
        return fault is None

    def _doubtful(self, machine: Machine, fault: Finding | None) -> list[str]:
        """The kinds of finding not to trust: with blocks of an earlier launch left out, this one has rubbish."""
        if self._all_blocks_ran or self._plan.hunts_fault:
            return []
        is_steered = any(".global" in each.instruction.spelling for each in steering_loads(machine.routines.values()))
        return [*([fault.kind] if fault else []), *["race"] * is_steered]

    def _schedule(self, machine: Machine) -> Iterator[tuple[Array, list[Observer]]]:
        """Yield batches with their observers. A sample's cost decides whether the rest are inspected."""
        plan, launch, most = self._plan, machine.launch, machine.blocks_per_batch
        observers, fits = inspectors(machine, self._profiler, self._all_blocks_ran) if plan.inspection else ([], False)
        sample = np.zeros(0, np.int64)
        if (observers or plan.hunts_fault) and launch.blocks * machine.lanes_per_block > _ALWAYS_WHOLE_LANES:
            # Blocks that wait for each other rely on starting in order.
            some = _SAMPLE_LANES // machine.lanes_per_block
            sample = machine.clusters.first(most) if machine.blocks_interact else machine.clusters.sample(some)

        if len(sample):
            counted = self._profiler.thread_instructions
            for blocks in machine.clusters.split(sample, most):
                yield blocks, observers
            whole = (self._profiler.thread_instructions - counted) * launch.blocks / len(sample)
            if whole > plan.inspection or not fits:
                observers = []
                machine.findings.counts_are_complete = len(sample) == launch.blocks
        if observers or plan.needs_results or plan.hunts_fault:
            for blocks in machine.clusters.batches(most, without=sample):
                yield blocks, observers

    def _foresee(self, launch: Launch, is_inspected: bool) -> None:
        """Raises Rejected once the pace of the uninspected blocks shows that the time will run out."""
        now = time.monotonic()
        if is_inspected or self._paced_from is None:
            self._paced_from = None if is_inspected else (now, self._blocks_done)
            return
        since, done = self._paced_from
        seconds = (now - since) / max(1, self._blocks_done - done) * self._blocks
        if now - since > _SECONDS_TO_JUDGE_THE_PACE and seconds > self._plan.seconds:
            fitting = max(1, int(launch.blocks * self._plan.seconds / seconds / 2))
            message = (
                f"{launch.kernel} would take the emulator about {seconds:,.0f} s, for its {launch.blocks:,} blocks of "
                f"{launch.threads_per_block} threads. Shrink the sizes until it has {fitting:,} blocks or fewer."
            )
            raise Rejected(Finding("timeout", message))

    def _pulse(self) -> None:
        self._report(Progress("Emulating", self._blocks_done / self._blocks or None, phase=Phase.EXECUTING))

    def _timeout(self, stop: OutOfTime) -> Finding:
        place: dict[str, Any] = {"line": stop.line, "block": stop.block, "thread": stop.thread}
        if self._effort > self._plan.effort:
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
