"""A GPU says only that a kernel failed. The emulator runs the same job to say where."""

from dataclasses import replace

from workbench.model.finding import Finding, Rejected
from workbench.model.job import Job
from workbench.model.outcome import Outcome
from workbench.model.run import Run
from workbench.runner.watch import Watch
from workbench.runner.workspace import Workspace

_SECONDS = 4.0
_GRACE_SECONDS = 10.0
_WORTH_REPLAYING = {"crash", "out-of-bounds", "mismatch", "timeout"}
_CAUSES = {"misaligned", "out-of-bounds", "barrier", "assert"}


def emulate(workspace: Workspace, job: Job, seconds: float, edges_first: bool = False) -> Outcome:
    """The emulator watches its own clock, to name the line; the workspace's limit is the backstop."""
    try:
        outcome: Outcome = workspace.call(
            "execute", seconds + _GRACE_SECONDS, job=job, seconds=seconds, edges_first=edges_first
        )
    except Rejected as rejection:
        return Outcome(list(rejection.findings))
    return outcome


def explain(run: Run, job: Job, watch: Watch) -> None:
    """Puts the cause of a failed GPU run, if the emulator finds one, in place of its symptoms."""
    if _WORTH_REPLAYING.isdisjoint(finding.kind for finding in run.findings):
        return
    watch.announce("Replaying on the emulator")
    unfetched = replace(job, buffers=tuple(replace(buffer, fetch=False) for buffer in job.buffers))
    with Workspace("cpu", Watch(stop=watch.stop)) as workspace:
        replayed = emulate(workspace, unfetched, _SECONDS, edges_first=True).findings
    causes = [finding for finding in replayed if finding.kind in _CAUSES]
    if causes:
        symptoms = [finding for finding in run.findings if finding.kind in ("crash", "out-of-bounds")]
        run.notes += [symptom.message for symptom in symptoms]
        run.notes.append("The emulator replayed the launch to find the place; its addresses are its own.")
        run.findings = causes + [finding for finding in run.findings if finding not in symptoms]
    for finding in replayed:
        if finding.kind == "timeout":
            run.findings = [_placed(each, finding) if each.kind == "timeout" else each for each in run.findings]
        elif finding.kind == "unsupported":
            run.findings.append(replace(finding, severity="warning"))


def _placed(timeout: Finding, spin: Finding) -> Finding:
    return replace(timeout, line=spin.line, block=spin.block, thread=spin.thread)
