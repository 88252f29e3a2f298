"""A Job becomes a Run: execute, check, explain a failure, and time only what is right."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from workbench.backends.plan import Plan
from workbench.core.comparison import Comparison, Expected
from workbench.core.finding import Rejected
from workbench.core.job import Array, Job, pointer_in
from workbench.core.outcome import BoundLaunch, Outcome
from workbench.core.request import RunRequest
from workbench.core.result import Refusal, Run, refused, with_evidence
from workbench.runner.capacity import refusal_of
from workbench.runner.export import export_to_pycuda
from workbench.runner.export_torch import export_to_torch
from workbench.runner.host import Host
from workbench.runner.pool import card_of, gpu_setup, missing_gpu
from workbench.runner.replay import emulate, emulate_apart, explained, joined, needs_explaining
from workbench.runner.workspace import Workspace
from workbench.system.limits import how_to_raise, limits
from workbench.system.threads import ThreadPool, as_done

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


def execute(
    workspace: Workspace, request: RunRequest, job: Job, options: Options, reference: Reference
) -> tuple[Run, Outcome]:
    """Run a request's job. `reference` gives what some of the buffers should hold afterwards."""
    device, seconds = workspace.device, options.timeout or DEFAULT_SECONDS[workspace.device]
    no_card = missing_gpu() if device == "gpu" else None
    if reason := no_card or refusal_of(job, device, card_of(device), is_patient=options.timeout is not None):
        return refused(device, Refusal(reason), request), Outcome()
    judge = functools.partial(_judged, workspace, request, job, reference)
    if device == "cpu":
        plan = Plan(seconds, _INSPECTION[options.inspect], effort=options.effort, counts=options.counts)
        outcome = emulate(workspace, job, plan)
        run = _inspected(judge(outcome), outcome)
    else:
        run, outcome = _on_gpu(workspace, job, options, seconds, judge)
        run = replace(run, driver=setup.driver if (setup := gpu_setup()) else None)
    return replace(run, findings=sorted(run.findings, key=lambda finding: finding.severity)), outcome


def array_after(job: Job, outcome: Outcome, name: str) -> Array:
    if name in outcome.changed or name in outcome.converted:
        return (outcome.converted | outcome.changed)[name]
    return job.buffer(name).initial_array()


def _judged(workspace: Workspace, request: RunRequest, job: Job, reference: Reference, outcome: Outcome) -> Run:
    """The run that an outcome amounts to, with its outputs held against the reference."""
    notes, bound, comparisons = list(outcome.notes), outcome.bound, {}
    stdout = outcome.stdout.encode()[: limits.printf_bytes].decode(errors="ignore")
    if stdout != outcome.stdout:
        notes.append(f"printf output was cut off at {limits.printf_bytes:,} bytes. {how_to_raise('printf_bytes')}")
    if outcome.completed:
        workspace.monitor.announce("Checking the results")
        labels = {p.buffer: name for each in bound for name, _, v in each.arguments if (p := pointer_in(v))}
        for name, expected in reference(outcome).items():
            label = name if name in request.operation.outputs else labels.get(name, name)
            comparisons[label] = Comparison.of(label, array_after(job, outcome, name), expected)
    findings = [*outcome.findings, *filter(None, (each.finding(job.launches) for each in comparisons.values()))]
    return with_evidence(
        Run(workspace.device, findings, notes=notes, stdout=stdout),
        request=request,
        job=job,
        source=job.launches[0].program.text,
        launches=[replace(each, kernel=own.kernel) for each, own in zip(job.launches, bound, strict=False)],
        nbytes=sum(each.data_bytes for each in job.buffers) if bound else 0,
        files=frozenset(file for each in bound for file in each.files),
        effort=outcome.effort,
        comparisons=comparisons,
        has_dynamic_shared=any(each.has_dynamic_shared for each in bound),
        can_be_emulated=bool(bound) and all(each.kind != "launch" for each in outcome.findings),
        export=functools.partial(_export, job, bound, outcome.converted) if bound else None,
    )


def _export(job: Job, bound: Sequence[BoundLaunch], converted: Mapping[str, Array], path: Path, to: str) -> None:
    writers = {"pycuda": export_to_pycuda, "torch": export_to_torch}
    if not isinstance(to, str) or to not in writers:
        raise ValueError(f'to must be "pycuda" or "torch", not {to!r}.')
    writers[to](job, bound, converted, path)


def _inspected(run: Run, emulated: Outcome) -> Run:
    notes, inspection = list(run.notes), emulated.inspection
    if (counters := inspection.counters) and emulated.inspected == "sampled":
        notes.append(
            f"Only a sample was inspected, {counters.blocks_counted:,} of {counters.blocks_launched:,} blocks: "
            "races and unwritten reads in the others would go unseen."
        )
    run = replace(run, inspected=emulated.inspected, counters=counters, notes=notes)
    return with_evidence(run, inspection=inspection if inspection.trace else None)


def _on_gpu(
    workspace: Workspace, job: Job, options: Options, seconds: float, judge: Callable[[Outcome], Run]
) -> tuple[Run, Outcome]:
    with ThreadPool(1) as pool:
        plan = _plan_beside_gpu(job, options)
        emulating = pool.submit(emulate_apart, job, plan, pool.monitor) if plan else None
        try:
            outcome = workspace.call(seconds, Host.execute, job, Plan(seconds))
        except Rejected as rejection:
            outcome = Outcome(list(rejection.findings))
        run = judge(outcome)
        kinds = {each.kind for each in run.findings}
        # A stray write may have hit the arrays kept on the card, so that costs the worker too.
        if outcome.context_lost or "out-of-bounds" in kinds:
            workspace.replace_worker()
        if emulating and not ("timeout" in kinds and options.inspect):
            workspace.monitor.announce("Inspecting on the emulator")
            emulated = next(as_done([emulating], workspace.monitor)).result()
            if outcome.completed or outcome.context_lost:
                run = _inspected(joined(run, emulated, mention_timeout=bool(options.inspect)), emulated)
    if run.ok:
        try:
            timing, notes = workspace.call(seconds, Host.time, options.give_up_us)
            run = replace(run, timing=timing, notes=run.notes + notes)
        except Rejected as rejection:
            run = replace(run, findings=[*run.findings, *rejection.findings])
            workspace.replace_worker()
    if options.explain and run.inspected != "full" and needs_explaining(run):
        run = explained(run, job, workspace.monitor)
    return run, outcome


def _plan_beside_gpu(job: Job, options: Options) -> Plan | None:
    seconds, inspection = max(options.timeout or 0, DEFAULT_SECONDS["cpu"]), _INSPECTION[options.inspect]
    if options.inspect is not None:
        return Plan(seconds, inspection, needs_results=False) if options.inspect else None
    threads = sum(launch.blocks * launch.threads_per_block for launch in job.launches)
    is_small = threads <= _SMALL_THREADS and sum(buffer.nbytes for buffer in job.buffers) <= _SMALL_BYTES
    return Plan(seconds, inspection, needs_results=False, effort=_SMALL_EFFORT) if is_small else None
