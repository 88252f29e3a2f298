"""Stochastic gradient descent, with checkpoints, and with a fault traced to its layer."""

import contextlib
import itertools
import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from workbench.core.finding import lost_worker
from workbench.core.job import Array
from workbench.core.result import Run
from workbench.networks.checking import StageChecker, stage_inputs
from workbench.networks.report import NetworkRun
from workbench.networks.resident import Fault, Feed, ResidentStep, StrayWrite
from workbench.networks.stages import RATE, Stage
from workbench.runner.execution import DEFAULT_SECONDS
from workbench.runner.workspace import Workspace
from workbench.system.progress import Progress, ProgressMonitor, Stopped

_SECONDS_PER_CALL = 0.2
_SECONDS_TO_FINISH_A_STEP = 2.0
_RUNAWAY = 2
"""A checkpoint whose loss is this many times the first is not one to go back to after an overflow."""
_RUINED, _SMALL_LOSS = 100, 0.1
"""A training has diverged if it ends with this many times its first loss, or this small one if that is more."""
_MOST_FED_BYTES = 32 << 20


@dataclass
class Training:
    stages: Sequence[Stage]
    weights: dict[str, Array]
    """As of the last checkpoint."""
    feed: Callable[[int], Feed]
    """The batch for a step."""
    steps: int
    rate: float
    checkpoint: int
    keep: Callable[[dict[str, Array]], None]
    checker: StageChecker
    report: NetworkRun

    def run(self) -> Iterator[None]:
        """Train, and yield whenever the report has changed."""
        report, self._last_sound = self.report, (self.weights, 0)
        self._latest = self._last_sound
        # A rehearsal of the first step, which chooses and checks every kernel, and changes no weight.
        for each in self.checker.through(self.stages, self._arrays(self.weights, 0)):
            report._add(each)
            yield
        if report._fault:
            return
        with _after_a_grace(self.checker.monitor) as monitor, Workspace(report.device, monitor) as workspace:
            resident = ResidentStep(report._checked, workspace, self.checker.timeout or DEFAULT_SECONDS[report.device])
            try:
                yield from self._descend(resident)
            except Fault as fault:
                self._trace(fault, resident, workspace)
            except (Stopped, KeyboardInterrupt):
                if self._latest[1] > report.steps_kept:
                    self._go_to(*self._latest)
                raise
            finally:
                workspace.replace_worker()  # which frees the buffers, whatever state they are in
        yield

    def _descend(self, resident: ResidentStep) -> Iterator[None]:
        report, monitor, count = self.report, self.checker.monitor, 1
        most = max(1, _MOST_FED_BYTES // sum(each.nbytes for each in self.feed(0).values()))
        resident.start(self.weights)
        while (done := len(report.losses)) < self.steps and not monitor.stop.is_set():
            monitor.report(Progress(f"Step {done + 1:,} of {self.steps:,}", done / self.steps))
            end, began = min(done + count, self.steps, report.steps_kept + self.checkpoint), time.perf_counter()
            losses = resident.steps([self.feed(step) for step in range(done, end)])
            # Not time.monotonic, which on Windows may not tick during a call.
            seconds_a_step = (time.perf_counter() - began) / (end - done)
            count = max(1, min(most, int(_SECONDS_PER_CALL / seconds_a_step)))
            report.losses += itertools.takewhile(math.isfinite, losses)
            if len(report.losses) < end or (end == report.steps_kept + self.checkpoint and not self._save(resident)):
                return self._explain_overflow(resident)
            # Stop cannot wait for a slow step to end, and the weights go with the worker.
            is_at_risk = seconds_a_step > _SECONDS_PER_CALL and end > report.steps_kept
            if is_at_risk and (weights := self._finite_weights(resident)):
                self._latest = weights, end
            yield
        if len(report.losses) > report.steps_kept and not self._save(resident):
            return self._explain_overflow(resident)
        if report.losses and report.losses[-1] > _RUINED * max(abs(report.losses[0]), _SMALL_LOSS):
            return self._diverged(f"The loss grew from {report.losses[0]:.3g} to {report.losses[-1]:.3g}.")
        report.complete = report.steps_kept == self.steps
        return None

    def _save(self, resident: ResidentStep) -> bool:
        """Make a checkpoint, if the weights are finite, and say whether they were."""
        if (weights := self._finite_weights(resident)) is None:
            return False
        losses = self.report.losses
        self._go_to(weights, len(losses))
        if losses[-1] <= _RUNAWAY * abs(losses[0]):
            self._last_sound = weights, len(losses)
        return True

    def _go_to(self, weights: dict[str, Array], steps: int) -> None:
        self.keep(weights)
        self.weights, self.report.steps_kept = weights, steps

    def _finite_weights(self, resident: ResidentStep) -> dict[str, Array] | None:
        read = resident.read(list(self.weights))
        weights = {name: read[name].reshape(each.shape) for name, each in self.weights.items()}
        return weights if all(np.isfinite(each).all() for each in weights.values()) else None

    def _explain_overflow(self, resident: ResidentStep) -> None:
        """Check the step that overflowed, to tell a kernel's NaN from numbers that ran away."""
        report, before, step = self.report, self.weights, self.report.steps_kept
        resident.start(before)
        while step < len(report.losses):
            resident.steps([self.feed(step)])
            if (after := self._finite_weights(resident)) is None:
                break
            before, step = after, step + 1

        *passed, last = self.checker.through(self.stages, self._arrays(before, step), report._checked)
        if last.run.status == "failed":
            report._fail(len(passed), last, step)
        else:
            self._diverged(f"In step {step + 1:,} the numbers overflowed.")

    def _diverged(self, sign: str) -> None:
        self._go_to(*self._last_sound)
        self.report._diverged = True
        self.report.notes.append(f"{sign} Try a lower rate.")

    def _arrays(self, weights: Feed, step: int) -> dict[str, Array]:
        return {**weights, **self.feed(step), RATE: np.array(self.rate, np.float32)}

    def _trace(self, fault: Fault, resident: ResidentStep, workspace: Workspace) -> None:
        """Replays from the checkpoint up to the fault, to run that kernel alone on the very inputs that it had."""
        report = self.report
        step, position = len(report.losses) + len(fault.losses), fault.stage
        symptom = Run(report.device, list(fault.findings))
        workspace.replace_worker()
        if isinstance(fault, StrayWrite):
            step, position = self._first_stray_write(resident, step)
        if position is None or lost_worker(*fault.findings):
            report._lost = symptom
            return
        suspect = report._checked[position]
        found = replace(suspect, run=symptom)
        del report.losses[step:]
        self.checker.monitor.report(Progress(f"Replaying up to step {step + 1:,}"))
        with contextlib.suppress(Fault):
            resident.start(self.weights)
            for earlier in range(report.steps_kept, step):
                report.losses[earlier : earlier + 1] = resident.steps([self.feed(earlier)])
            resident.run_up_to(position, self.feed(step))
            arrays = resident.read([suspect.stage.buffers[name] for name in suspect.stage.operation.inputs])
            assert suspect.request
            alone = self.checker.check(suspect.request, stage_inputs(suspect.stage, self._arrays({}, step) | arrays))
            found = found if alone.ok else replace(suspect, run=alone)
        report._fail(position, found, step)

    def _first_stray_write(self, resident: ResidentStep, steps: int) -> tuple[int, int | None]:
        """The step and stage that first damage a guard band, found by looking after each."""
        step, first = steps, self.report.steps_kept
        with contextlib.suppress(Fault):
            resident.start(self.weights)
            for step in range(first, steps):
                resident.steps([self.feed(step)])
                resident.read([])
        with contextlib.suppress(Fault):
            resident.start(self.weights)
            resident.steps([self.feed(each) for each in range(first, step)])
            for position in range(len(self.stages)):
                resident.run_up_to(position + 1, self.feed(step))
                try:
                    resident.read([])
                except StrayWrite:
                    return step, position
        return step, None


@contextlib.contextmanager
def _after_a_grace(monitor: ProgressMonitor) -> Iterator[ProgressMonitor]:
    """A monitor that stops a little later than this one, so that a short step can end and be kept."""
    later, over = ProgressMonitor(), threading.Event()

    def follow() -> None:
        while not over.wait(0.05):
            if monitor.stop.is_set() and not over.wait(_SECONDS_TO_FINISH_A_STEP):
                later.stop.set()

    threading.Thread(target=follow, daemon=True).start()
    try:
        yield later
    finally:
        over.set()
