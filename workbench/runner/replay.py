"""The emulator beside a GPU run: it inspects the same job, and finds where a failed one went wrong."""

import threading
from concurrent.futures import Future
from dataclasses import replace
from typing import Self

import numpy as np

from workbench.emulator.plan import Plan
from workbench.model.finding import Finding, Kind, Rejected, has_error
from workbench.model.job import Job
from workbench.model.outcome import Inspection, Outcome
from workbench.model.run import Run
from workbench.runner.watch import Watch
from workbench.runner.workspace import Workspace

_REPLAY = Plan(seconds=4.0, inspection=1e7, needs_results=False, hunts_fault=True)
_SAMPLE = Plan(seconds=8.0, inspection=5e7, needs_results=False)
_SECONDS_TO_FIND_A_LOOP = 1.5
_GRACE_SECONDS = 10.0
_POLL_SECONDS = 0.02
_WORTH_REPLAYING = {"crash", "out-of-bounds", "mismatch", "timeout"}
_FATAL = {"misaligned", "out-of-bounds", "assert", "crash"}
_CAUSES = _FATAL | {"barrier", "race", "uninitialized"}


def emulate(workspace: Workspace, job: Job, plan: Plan) -> Outcome:
    """The emulator watches its own clock, to name the line; the workspace's limit is the backstop."""
    try:
        outcome: Outcome = workspace.call("execute", plan.seconds + _GRACE_SECONDS, job=job, plan=plan)
    except Rejected as rejection:
        return Outcome(list(rejection.findings))
    return outcome


class Companion:
    """Emulates a job in the background. Leaving the `with` block stops it."""

    def __init__(self, job: Job, plan: Plan) -> None:
        self._job, self._plan, self._watch = job, plan, Watch()
        self._outcome: Future[Outcome] = Future()

    def __enter__(self) -> Self:
        threading.Thread(target=self._emulate, daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._watch.stop.set()

    def outcome(self, watch: Watch) -> Outcome:
        while True:
            watch.check()
            try:
                return self._outcome.result(_POLL_SECONDS)
            except TimeoutError:
                continue

    def _emulate(self) -> None:
        try:
            with Workspace("cpu", self._watch) as workspace:
                outcome = emulate(workspace, self._job, self._plan)
            self._outcome.set_result(outcome)
        except Exception as error:
            self._outcome.set_exception(error)


def needs_explaining(run: Run) -> bool:
    return any(each.kind in _WORTH_REPLAYING and each.line is None and not each._lost for each in run.findings)


def explain(run: Run, job: Job, watch: Watch) -> None:
    watch.announce("Replaying on the emulator")
    with Workspace("cpu", Watch(stop=watch.stop)) as workspace:
        is_a_hang = run.findings[0].kind == "timeout"
        replay = emulate(workspace, job, replace(_REPLAY, seconds=_SECONDS_TO_FIND_A_LOOP) if is_a_hang else _REPLAY)
    join(run, replay, mention_timeout=False)
    if replay.trace:
        run._inspection = Inspection([], replay.counters, replay.trace)


def inspect_sample(job: Job) -> Inspection:
    """For the pictures of a run that was not inspected at the time."""
    # An array that a workspace kept is still mapped, but its file has gone.
    buffers = tuple(
        each if each.contents is None else replace(each, contents=np.asarray(each.contents)) for each in job.buffers
    )
    with Workspace("cpu") as workspace:
        sample = emulate(workspace, replace(job, buffers=buffers), _SAMPLE)
    faults = [each for each in sample.findings if each.kind in _CAUSES and each.severity == "error"]
    return Inspection(faults, sample.counters, sample.trace)


def join(run: Run, emulated: Outcome, mention_timeout: bool) -> None:
    """Adds the emulator's findings to a GPU run. A cause that it found takes the place of the GPU's symptoms."""
    causes = [each for each in emulated.findings if each.kind in _CAUSES and each.thread and each not in run.findings]
    if any(each.kind in _FATAL and each.severity == "error" for each in causes):
        symptoms = [each for each in run.findings if each.kind in ("crash", "out-of-bounds") and not each.thread]
        run.findings = [each for each in run.findings if each not in symptoms]
        run.notes += [symptom.message for symptom in symptoms]
        run.notes.append("The emulator ran the same launch to find the place; its addresses are its own.")
    timed_out = any(each.kind == "timeout" for each in run.findings)
    for finding in emulated.findings:
        if finding.kind == "timeout" and timed_out:
            run.findings = [_placed(each, finding) if each.kind == "timeout" else each for each in run.findings]
        elif finding not in causes and has_error([finding]) and (finding.kind != "timeout" or mention_timeout):
            kind: Kind = "timeout" if finding.kind == "timeout" else "unsupported"
            message = f"The emulator could not inspect all of this run. {finding.message}"
            warning = Finding(kind, message, "warning", finding.line)
            run.findings += [] if warning in run.findings else [warning]
    known = {(each.kind, each.line) for each in run.findings}
    run.findings = [each for each in causes if (each.kind, each.line) not in known] + run.findings


def _placed(timeout: Finding, spin: Finding) -> Finding:
    return replace(timeout, line=spin.line, block=spin.block, thread=spin.thread)
