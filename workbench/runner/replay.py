"""The emulator beside a GPU run: it inspects the same job, and finds where a failed one went wrong."""

from dataclasses import replace

import numpy as np

from workbench.backends.plan import Plan
from workbench.core.finding import Finding, Kind, Rejected, has_error, lost_worker
from workbench.core.job import Job
from workbench.core.outcome import Inspection, Outcome
from workbench.core.result import Run, with_evidence
from workbench.runner.host import Host
from workbench.runner.workspace import Workspace
from workbench.system.progress import ProgressMonitor

_REPLAY = Plan(seconds=4.0, inspection=1e7, needs_results=False, hunts_fault=True)
_SAMPLE = Plan(seconds=8.0, inspection=5e7, needs_results=False)
_SECONDS_TO_FIND_A_LOOP = 1.5
_GRACE_SECONDS = 10.0
_WORTH_REPLAYING = {"crash", "out-of-bounds", "mismatch", "timeout"}
_FATAL = {"misaligned", "out-of-bounds", "assert", "crash"}
_CAUSES = _FATAL | {"barrier", "race", "uninitialized"}


def emulate(workspace: Workspace, job: Job, plan: Plan) -> Outcome:
    """Run a job on the emulator. That watches its own clock, to name the line; the worker's limit is the backstop."""
    try:
        return workspace.call(plan.seconds + _GRACE_SECONDS, Host.execute, job, plan)
    except Rejected as rejection:
        return Outcome(list(rejection.findings))


def emulate_apart(job: Job, plan: Plan, monitor: ProgressMonitor | None = None) -> Outcome:
    with Workspace("cpu", monitor) as workspace:
        return emulate(workspace, job, plan)


def needs_explaining(run: Run) -> bool:
    return any(each.kind in _WORTH_REPLAYING and each.line is None and not lost_worker(each) for each in run.findings)


def explained(run: Run, job: Job, monitor: ProgressMonitor) -> Run:
    """A failed GPU run, with what a replay on the emulator finds."""
    monitor.announce("Replaying on the emulator")
    plan = replace(_REPLAY, seconds=_SECONDS_TO_FIND_A_LOOP) if run.findings[0].kind == "timeout" else _REPLAY
    replay = emulate_apart(job, plan, ProgressMonitor(stop=monitor.stop))
    run = joined(run, replay, mention_timeout=False)
    return with_evidence(run, inspection=replay.inspection) if replay.inspection.trace else run


def inspect_sample(job: Job) -> Inspection:
    """Inspect a sample of blocks, for the pictures of a run that was not inspected at the time."""
    # An array that a workspace kept is still mapped, but its file has gone.
    buffers = tuple(
        each if each.contents is None else replace(each, contents=np.asarray(each.contents)) for each in job.buffers
    )
    sample = emulate_apart(replace(job, buffers=buffers), _SAMPLE)
    faults = [each for each in sample.findings if each.kind in _CAUSES and each.severity == "error"]
    return replace(sample.inspection, findings=faults)


def joined(run: Run, emulated: Outcome, mention_timeout: bool) -> Run:
    """A GPU run with the emulator's findings added. A cause that it found takes the place of the GPU's symptoms."""
    findings, notes = list(run.findings), list(run.notes)
    causes = [each for each in emulated.findings if each.kind in _CAUSES and each.thread and each not in findings]
    if any(each.kind in _FATAL and each.severity == "error" for each in causes):
        symptoms = [each for each in findings if each.kind in ("crash", "out-of-bounds") and not each.thread]
        findings = [each for each in findings if each not in symptoms]
        notes += [symptom.message for symptom in symptoms]
        notes.append("The emulator ran the same launch to find the place; its addresses are its own.")
    timed_out = any(each.kind == "timeout" for each in findings)
    for finding in emulated.findings:
        if finding.kind == "timeout" and timed_out:
            findings = [_placed(each, finding) if each.kind == "timeout" else each for each in findings]
        elif finding not in causes and has_error([finding]) and (finding.kind != "timeout" or mention_timeout):
            kind: Kind = "timeout" if finding.kind == "timeout" else "unsupported"
            message = f"The emulator could not inspect all of this run. {finding.message}"
            warning = Finding(kind, message, "warning", finding.line)
            findings += [] if warning in findings else [warning]
    known = {(each.kind, each.line) for each in findings}
    return replace(
        run, findings=[each for each in causes if (each.kind, each.line) not in known] + findings, notes=notes
    )


def _placed(timeout: Finding, spin: Finding) -> Finding:
    return replace(timeout, line=spin.line, block=spin.block, thread=spin.thread)
