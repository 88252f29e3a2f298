"""A run as the debugger needs it: with its arrays, and with the names that its kernels give them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Concatenate, ParamSpec, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from workbench.compiler.arguments import buffer_names
from workbench.compiler.prepare import prepare
from workbench.core.comparison import Comparison
from workbench.core.finding import Rejected
from workbench.core.job import Buffer, Job
from workbench.core.result import Run, evidence
from workbench.ops.problem import Problem
from workbench.runner.execution import DEFAULT_SECONDS, Options
from workbench.runner.host import Host
from workbench.runner.workspace import Workspace

P = ParamSpec("P")
T = TypeVar("T")
_known: WeakKeyDictionary[Run, "Replayable"] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Replayable:
    job: Job
    buffers: Mapping[str, Buffer]
    """The job's buffers and symbols, typed and without their contents."""
    labels: Mapping[str, str]
    aliases: Mapping[str, str]
    """The buffer that each name a user may give stands for."""
    comparisons: Mapping[str, Comparison]
    """By buffer."""


def can_be_debugged(run: Run) -> bool:
    found = evidence(run)
    return found.can_be_emulated and bool(found.job or found.request)


def replayable(run: Run) -> Replayable:
    if run not in _known:
        _known[run] = _replayable(run)
    return _known[run]


def _replayable(run: Run) -> Replayable:
    found, request = evidence(run), evidence(run).request
    if not can_be_debugged(run):
        why = "Its kernel needs instructions that the emulator lacks" if found.launches else "It never reached a launch"
        raise ValueError(f"This run cannot be replayed. {why}.")
    if found.job is None:  # its arrays were dropped, as in a sweep
        assert request
        with Workspace("cpu") as workspace:
            again = Problem(request.operation, request.values, request.seed).run(workspace, request, Options(False))
        if again.reason:
            raise ValueError(f"This run cannot be replayed: {again.reason}")
        return _replayable(again)
    # An array that a workspace kept is still mapped, but its file has gone.
    held = (e if e.contents is None else replace(e, contents=np.asarray(e.contents)) for e in found.job.buffers)
    job = replace(found.job, buffers=tuple(held))
    buffers, parameters = in_worker(1, _outline, job)
    operands = {*request.operation.inputs, *request.operation.outputs} if request else set()
    labels = {name: name if name in operands else parameters.get(name, name).partition("/")[0] for name in buffers}
    aliases = {alias: name for name, each in parameters.items() for alias in each.split("/")}
    aliases |= {label: name for name, label in labels.items()}
    return Replayable(job, buffers, labels, aliases, {aliases[name]: each for name, each in found.comparisons.items()})


def _outline(host: Host, job: Job) -> tuple[dict[str, Buffer], dict[str, str]]:
    job, kernels, _ = host.compile(prepare, job, host.backend.target)
    pairs = zip(job.launches, kernels, strict=True)
    buffers = {each.name: replace(each, contents=None, unwritten=None) for each in (*job.buffers, *job.symbols)}
    return buffers, {name: label for pair in pairs for name, label in buffer_names(*pair).items()}


def seconds_for(timeout: float | None) -> float:
    return Options(timeout=timeout).timeout or DEFAULT_SECONDS["cpu"]


def in_worker(seconds: float, function: Callable[Concatenate[Host, P], T], *args: P.args, **named: P.kwargs) -> T:
    """Call a function on the emulator's side. It watches its own clock, so the worker's limit is only the backstop."""
    try:
        with Workspace("cpu") as workspace:
            return workspace.call(2 * seconds + 10, function, *args, **named)
    except Rejected as rejection:
        first = next(each for each in rejection.findings if each.severity == "error")
        raise ValueError(f"This run cannot be replayed. {first.message}") from None
