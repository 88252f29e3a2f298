"""A Job becomes a Run: execute, check, explain a failure, and time only what is right."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from workbench.model.comparison import Comparison, Expected
from workbench.model.finding import Finding, Rejected
from workbench.model.job import Array, Job
from workbench.model.outcome import Outcome
from workbench.model.run import Run
from workbench.model.timing import Timing
from workbench.runner.pool import find_gpu
from workbench.runner.replay import emulate, explain
from workbench.runner.workspace import Workspace

DEFAULT_SECONDS = {"gpu": 10.0, "cpu": 60.0}


@dataclass(frozen=True)
class Options:
    inspect: bool | None = None
    timeout: float | None = None
    explain: bool = True
    """Whether a failure on the GPU is replayed on the emulator."""

    def __post_init__(self) -> None:
        if self.inspect not in (None, True, False):
            raise ValueError(f"inspect must be True, False or None, not {self.inspect!r}.")
        if self.timeout is not None and not (isinstance(self.timeout, int | float) and 0 < self.timeout < math.inf):
            raise ValueError(f"timeout must be a positive number of seconds, not {self.timeout!r}.")


def execute(
    workspace: Workspace, job: Job, options: Options, reference: Callable[[], Mapping[str, Expected]] = dict
) -> tuple[Run, dict[str, Array]]:
    """The run, and the buffers that it changed. `reference` gives what some buffers should hold."""
    run, on_gpu = Run(workspace.device), workspace.device == "gpu"
    if on_gpu and isinstance(obstacle := find_gpu(), str):
        run.reason = f'No GPU can be used: {obstacle}. See `workbench doctor`, or pass device="cpu".'
        return run, {}
    seconds = options.timeout or DEFAULT_SECONDS[workspace.device]
    outcome = _on_gpu(workspace, job, seconds) if on_gpu else emulate(workspace, job, seconds)
    run.findings, run.notes, run.stdout = outcome.findings, outcome.notes, outcome.stdout
    if outcome.completed:
        workspace.watch.announce("Checking the results")
        for name, expected in reference().items():
            actual = outcome.changed[name] if name in outcome.changed else job.buffer(name).initial_array()
            run._comparisons[name] = Comparison.of(name, actual, expected)
            run.findings += filter(None, [run._comparisons[name].finding()])
    if on_gpu and run.ok:
        _time(workspace, run, seconds)
    if on_gpu and not run.ok:
        # A stray write may have hit the arrays kept on the card, so that costs the worker too.
        if outcome.context_lost or any(finding.kind == "out-of-bounds" for finding in run.findings):
            workspace.replace_worker()
        if options.explain:
            explain(run, job, workspace.watch)
    run.findings.sort(key=lambda finding: finding.severity)
    return run, outcome.changed


def _on_gpu(workspace: Workspace, job: Job, seconds: float) -> Outcome:
    try:
        outcome: Outcome = workspace.call("execute", seconds, job=job)
    except Rejected as rejection:
        return Outcome(list(rejection.findings))
    return outcome


def _time(workspace: Workspace, run: Run, seconds: float) -> None:
    try:
        result: Timing | Finding = workspace.call("time", seconds)
    except Rejected as rejection:
        result = rejection.findings[0]
    if isinstance(result, Timing):
        run.timing = result
    else:
        run.findings.append(result)
        workspace.replace_worker()
