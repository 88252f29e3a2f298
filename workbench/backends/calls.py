"""A job as a list of calls on a backend."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from workbench.backends.base import Backend
from workbench.compiler.arguments import buffer_names
from workbench.compiler.kernel import Kernel
from workbench.core.finding import Finding
from workbench.core.job import Array, Buffer, Job, Launch, Program
from workbench.core.outcome import Outcome


class Load(NamedTuple):
    program: Program
    kernels: Sequence[Kernel]
    symbols: Sequence[Buffer]


class Allocate(NamedTuple):
    buffer: Buffer


class CopyIn(NamedTuple):
    name: str
    array: Array


class CopyOut(NamedTuple):
    name: str
    only_if_written: bool = False


class CheckBounds(NamedTuple):
    labels: Mapping[str, str]


class Synchronize:
    pass


Call = Load | Allocate | CopyIn | Launch | Synchronize | CheckBounds | CopyOut


def loads_of(job: Job, kernels: Sequence[Kernel]) -> list[Load]:
    """A module for each of the job's programs. These calls compile, so they are made outside the device's turn."""
    pairs, loads = list(zip(job.launches, kernels, strict=True)), list[Load]()
    for launch in job.launches:
        if all(each.program != launch.program for each in loads):
            loads.append(Load(launch.program, [k for each, k in pairs if each.program == launch.program], job.symbols))
    return loads


def calls_of(job: Job, kernels: Sequence[Kernel], needs_results: bool) -> list[Call]:
    """The calls that run a typed job, once its modules are loaded."""
    labels = {k: v for pair in zip(job.launches, kernels, strict=True) for k, v in buffer_names(*pair).items()}
    results = [CopyOut(each.name, only_if_written=True) for each in job.buffers if each.fetch]
    results += [CopyOut(each.name) for each in job.symbols]
    return [*map(Allocate, job.buffers), *job.launches, Synchronize(), CheckBounds(labels), *results * needs_results]


def perform(backend: Backend, calls: Iterable[Call]) -> Outcome:
    """Make the calls, up to a Synchronize that leaves a launch unfinished. Raises Rejected."""
    outcome, findings, printed, copied = Outcome(completed=True), list[Finding](), "", dict[str, Array]()
    for call in calls:
        match call:
            case Load():
                backend.load(*call)
            case Allocate():
                backend.allocate(*call)
            case CopyIn():
                backend.copy_in(*call)
            case Launch():
                backend.launch(call)
            case CheckBounds():
                findings += backend.stray_writes(*call)
            case CopyOut() if not call.only_if_written or backend.is_written(call.name):
                copied[call.name] = backend.copy_out(call.name)
            case Synchronize():
                outcome = backend.synchronize()
                findings, printed = findings + outcome.findings, printed + outcome.stdout
                if not outcome.completed:
                    break
    return replace(outcome, findings=findings, stdout=printed, changed=copied)
