"""What the emulator saw of a run. One that was not inspected at the time gets a sample inspected when asked for."""

from weakref import WeakKeyDictionary

from workbench.core.counters import Counters
from workbench.core.outcome import Inspection
from workbench.core.result import Run, evidence
from workbench.ops.jobs import build_job
from workbench.ops.problem import Problem
from workbench.runner.replay import inspect_sample

_afterwards: WeakKeyDictionary[Run, Inspection] = WeakKeyDictionary()


def known_inspection(run: Run) -> Inspection | None:
    """The inspection that can be had without waiting."""
    return evidence(run).inspection or _afterwards.get(run)


def known_counters(run: Run) -> Counters | None:
    return (known_inspection(run) or Inspection()).counters


def can_be_inspected(run: Run) -> bool:
    found = evidence(run)
    return found.can_be_emulated and bool(found.job or found.request)


def inspection_of(run: Run) -> Inspection:
    """The run's inspection, made now if need be. Arrays that were dropped are made again from its seed."""
    if not known_inspection(run) and can_be_inspected(run):
        job, request = evidence(run).job, evidence(run).request
        if job is None:
            assert request
            contents = Problem(request.operation, request.values, request.seed).contents
            job = build_job(request, contents, evidence(run).launches[0].program)
        _afterwards[run] = inspect_sample(job)
    return known_inspection(run) or Inspection()
