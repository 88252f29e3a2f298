"""The variants of an operation side by side, at one shape."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from workbench.compiler.text import code_digest
from workbench.model.run import Run
from workbench.model.timing import Timing
from workbench.ops.operation import Dispatch, Variant, listed
from workbench.ops.problem import Problem
from workbench.runner.execution import Options
from workbench.runner.workspace import Workspace
from workbench.studies.recorded import recorded_time

_NUMPY_SECONDS = 0.1
_FEWEST_SAMPLES, _MOST_SAMPLES = 3, 30


@dataclass(frozen=True)
class Rung:
    name: str
    label: str
    run: Run | None
    """None for a variant shown by its recorded time alone."""
    edited: bool
    recorded: Timing | None

    @property
    def timing(self) -> Timing | None:
        return self.run.timing if self.run and self.run.timing else self.recorded

    @property
    def verdict(self) -> str:
        if self.run is None:
            return "not run"
        return self.run.findings[0].kind if self.run.status == "failed" else self.run.status


def rung(problem: Problem, variant: Variant | Dispatch, run: Run | None, source: str | None = None) -> Rung:
    """A recorded time stands in only without a GPU, and only for an unedited kernel that has not failed."""
    chosen, _ = problem.operation.resolve(variant.name, problem.values)
    edited = source is not None and code_digest(source) != code_digest(chosen.source)
    may_stand_in = not edited and (run is None or (run.device == "cpu" and run.status != "failed"))
    recorded = recorded_time(problem.operation, chosen, problem.values) if may_stand_in else None
    return Rung(variant.name, listed(variant) + (", edited" if edited else ""), run, edited, recorded)


def climb(problem: Problem, workspace: Workspace, options: Options, edits: Mapping[str, str]) -> Iterator[Rung]:
    """Runs each variant in turn. `edits` replaces the text of some of their files."""
    operation = problem.operation
    if not problem.refusal(workspace.device, options):
        problem.keep_in(workspace)
    runs: dict[str, Run] = {}
    for variant in operation.variants:
        chosen, _ = operation.resolve(variant.name, problem.values)
        source = edits.get(chosen.file)
        if chosen.name not in runs:
            runs[chosen.name] = problem.run(workspace, chosen.name, source, options)
        yield rung(problem, variant, runs[chosen.name], source)


def time_numpy(problem: Problem) -> Timing:
    samples: list[float] = []
    with np.errstate(all="ignore"):
        problem.operation.numpy(problem.inputs)
        deadline = time.perf_counter() + _NUMPY_SECONDS
        while len(samples) < _FEWEST_SAMPLES or (len(samples) < _MOST_SAMPLES and time.perf_counter() < deadline):
            start = time.perf_counter()
            problem.operation.numpy(problem.inputs)
            samples.append(1e6 * (time.perf_counter() - start))
    return Timing._of(samples, "this machine's CPU")
