"""A Job becomes a Run: execute, check, explain a failure, and time only what is right."""

import contextlib
import functools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from workbench.emulator.plan import Plan
from workbench.model.comparison import Comparison, Expected
from workbench.model.finding import Finding, Rejected
from workbench.model.job import Array, Job, Pointer
from workbench.model.limits import how_to_raise, limits
from workbench.model.outcome import Inspection, Outcome
from workbench.model.run import Run
from workbench.model.timing import Timing
from workbench.runner.capacity import refusal_of
from workbench.runner.export import export
from workbench.runner.pool import card_of, missing_gpu
from workbench.runner.replay import Companion, emulate, explain, inspect_sample, join, needs_explaining
from workbench.runner.workspace import Workspace

Reference = Callable[[Outcome], Mapping[str, Expected]]

DEFAULT_SECONDS = {"gpu": 10.0, "cpu": 60.0}
# The most thread instructions that are inspected whole, by the value of `inspect`.
_INSPECTION = {True: 5e9, None: 5e7, False: 0}
# Unasked, the emulator joins a GPU run only where it adds little to the wait.
_SMALL_BYTES, _SMALL_THREADS, _SMALL_EFFORT = 2 << 20, 1 << 16, 6e7


@dataclass(frozen=True)
class Options:
    inspect: bool | None = None
    timeout: float | None = None
    explain: bool = True
    """Whether a failure on the GPU is replayed on the emulator."""
    counts: bool = True
    """Whether a run on the emulator keeps counters and a trace, which a verdict does not need."""
    effort: float = math.inf
    """The emulator's budget of instructions."""
    give_up_us: float = math.inf
    """A kernel that is plainly slower than this is timed only a few times."""

    def __post_init__(self) -> None:
        if self.inspect not in (None, True, False):
            raise ValueError(f"inspect must be True, False or None, not {self.inspect!r}.")
        if self.timeout is not None and not (isinstance(self.timeout, int | float) and 0 < self.timeout < math.inf):
            raise ValueError(f"timeout must be a positive number of seconds, not {self.timeout!r}.")


def execute(workspace: Workspace, job: Job, options: Options, reference: Reference) -> tuple[Run, Outcome]:
    """`reference` gives what some of the buffers should hold afterwards."""
    run, seconds = Run(workspace.device), options.timeout or DEFAULT_SECONDS[workspace.device]
    run.reason = (missing_gpu() if workspace.device == "gpu" else None) or refusal_of(
        job, workspace.device, card_of(workspace.device), is_patient=options.timeout is not None
    )
    if run.reason:
        return run, Outcome()
    if workspace.device == "cpu":
        plan = Plan(seconds, _INSPECTION[options.inspect], effort=options.effort, counts=options.counts)
        outcome = emulate(workspace, job, plan)
        run._effort = outcome.effort
        _judge(run, workspace, job, outcome, reference)
        _take_inspection(run, outcome)
    else:
        outcome = _on_gpu(run, workspace, job, options, seconds, reference)
    run.findings.sort(key=lambda finding: finding.severity)
    return run, outcome


def array_after(job: Job, outcome: Outcome, name: str) -> Array:
    if name in outcome.changed or name in outcome.converted:
        return (outcome.converted | outcome.changed)[name]
    return job.buffer(name).initial_array()


def _judge(run: Run, workspace: Workspace, job: Job, outcome: Outcome, reference: Reference) -> None:
    run.findings, run.notes, run.stdout = outcome.findings, outcome.notes, outcome.stdout
    run._source = job.launches[0].program.text
    if len(run.stdout.encode()) >= limits.printf_bytes:
        run.notes.append(f"printf output was cut off at {limits.printf_bytes:,} bytes. {how_to_raise('printf_bytes')}")
    if outcome.bound:
        run._exporter = functools.partial(export, job, outcome.bound, outcome.converted)
        run._launches = [
            replace(each, kernel=bound.kernel) for each, bound in zip(job.launches, outcome.bound, strict=True)
        ]
        run._files = frozenset(file for each in outcome.bound for file in each.files)
        run._bytes = sum(each.data_bytes for each in job.buffers)
        if all(each.kind != "launch" for each in run.findings):
            run._inspect = functools.partial(inspect_sample, job)
    if outcome.completed:
        workspace.watch.announce("Checking the results")
        labels = {
            value.buffer: name
            for each in outcome.bound
            for name, _, value in each.arguments
            if isinstance(value, Pointer)
        }
        for name, expected in reference(outcome).items():
            label = labels.get(name, name) if name.startswith("args[") else name
            run._comparisons[label] = Comparison.of(label, array_after(job, outcome, name), expected)
            run.findings += filter(None, [run._comparisons[label].finding()])


def _take_inspection(run: Run, outcome: Outcome) -> None:
    run.inspected, run.counters, run._workloads = outcome.inspected, outcome.counters, outcome.workloads
    run._inspection = Inspection([], outcome.counters, outcome.trace) if outcome.trace else None
    if (counters := run.counters) and run.inspected == "sampled":
        run.notes.append(
            f"Only a sample was inspected, {counters.blocks_counted:,} of {counters.blocks_launched:,} blocks: "
            "races and unwritten reads in the others would go unseen."
        )


def _on_gpu(
    run: Run, workspace: Workspace, job: Job, options: Options, seconds: float, reference: Reference
) -> Outcome:
    plan = _companion_plan(job, options)
    with Companion(job, plan) if plan else contextlib.nullcontext() as companion:
        try:
            outcome: Outcome = workspace.call("execute", seconds, job=job)
        except Rejected as rejection:
            outcome = Outcome(list(rejection.findings))
        _judge(run, workspace, job, outcome, reference)
        # A stray write may have hit the arrays kept on the card, so that costs the worker too.
        if outcome.context_lost or any(finding.kind == "out-of-bounds" for finding in run.findings):
            workspace.replace_worker()
        timed_out = any(finding.kind == "timeout" for finding in run.findings)
        if companion and not (timed_out and options.inspect):
            workspace.watch.announce("Inspecting on the emulator")
            inspection = companion.outcome(workspace.watch)
            if outcome.completed or outcome.context_lost:
                join(run, inspection, mention_timeout=bool(options.inspect))
                _take_inspection(run, inspection)
    if run.ok:
        _time(workspace, run, seconds, options.give_up_us)
    if run.ok:
        with contextlib.suppress(Rejected):
            run.notes += workspace.call("waits", seconds)
    if options.explain and run.inspected != "full" and needs_explaining(run):
        explain(run, job, workspace.watch)
    return outcome


def _companion_plan(job: Job, options: Options) -> Plan | None:
    seconds, inspection = max(options.timeout or 0, DEFAULT_SECONDS["cpu"]), _INSPECTION[options.inspect]
    if options.inspect is not None:
        return Plan(seconds, inspection, needs_results=False) if options.inspect else None
    threads = sum(launch.blocks * launch.threads_per_block for launch in job.launches)
    is_small = threads <= _SMALL_THREADS and sum(buffer.nbytes for buffer in job.buffers) <= _SMALL_BYTES
    return Plan(seconds, inspection, needs_results=False, effort=_SMALL_EFFORT) if is_small else None


def _time(workspace: Workspace, run: Run, seconds: float, give_up_us: float) -> None:
    try:
        result: Timing | Finding = workspace.call("time", seconds, give_up_us=give_up_us)
    except Rejected as rejection:
        result = rejection.findings[0]
    if isinstance(result, Timing):
        run.timing = result
        if result._includes_queueing:
            run.notes.append("The launches could not all be queued in advance, so the time includes the host's share.")
    else:
        run.findings.append(result)
        workspace.replace_worker()
