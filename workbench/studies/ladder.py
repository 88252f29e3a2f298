"""The variants of an operation side by side, at one shape."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from workbench.model.counters import Counters
from workbench.model.run import Run
from workbench.model.timing import Timing
from workbench.ops.calling import bound_by_name
from workbench.ops.jobs import parameters_used
from workbench.ops.operation import Dispatch, Values, Variant, listed
from workbench.ops.problem import Problem, is_edited
from workbench.runner.execution import Options
from workbench.runner.workspace import Workspace
from workbench.studies.recorded import recorded_time

_NUMPY_SECONDS, _LONGEST_NUMPY_SECONDS = 0.1, 1.0
_FEWEST_SAMPLES, _MOST_SAMPLES = 3, 30
COSTS = {
    "global_sectors": ("global_load_sectors", "global_store_sectors"),
    "shared_wavefronts": ("shared_load_wavefronts", "shared_store_wavefronts"),
    "warp_instructions": ("warp_instructions",),
}


def total_cost(counters: Counters, name: str) -> int:
    return sum(getattr(counters, part) for part in COSTS[name])


@dataclass(frozen=True)
class Rung:
    name: str
    label: str
    run: Run | None
    """None for a variant shown by its recorded time alone."""
    edited: bool = False
    recorded: Timing | None = None
    values: Values = field(default_factory=dict)

    @property
    def timing(self) -> Timing | None:
        return self.run.timing if self.run and self.run.timing else self.recorded

    @property
    def verdict(self) -> str:
        return self.run._verdict if self.run else "not run"

    @property
    def need(self) -> str:
        """What a variant that refused the sizes needs. Empty where the refusal was not its own."""
        name, _, rest = ((self.run and self.run.reason) or "").partition(" needs ")
        return f"needs {rest.rstrip('.')}" if rest and name == self.name else ""

    def cost(self, name: str) -> int | None:
        """One of COSTS. Like a time it is given only for a right kernel, and a sample does not count."""
        if self.run and self.run.ok and self.run.counters and self.run.inspected == "full":
            return total_cost(self.run.counters, name)
        return None


def rung(problem: Problem, variant: Variant | Dispatch, run: Run | None, source: str | None = None) -> Rung:
    """A recorded time stands in only without a GPU, and only for an unedited kernel that has not failed."""
    chosen, _ = problem.choose(variant.name, "cpu")
    edited = is_edited(chosen, source)
    may_stand_in = not edited and (run is None or (run.device == "cpu" and run.status != "failed"))
    recorded = recorded_time(problem.operation, chosen, problem.values) if may_stand_in else None
    return Rung(variant.name, listed(variant) + (", edited" if edited else ""), run, edited, recorded, problem.values)


class Ladder:
    """Runs variants on one problem's inputs, and never runs the same kernel with the same parameters twice."""

    def __init__(self, problem: Problem, workspace: Workspace, options: Options, edits: Mapping[str, str]) -> None:
        """`edits` replaces the text of some of the variants."""
        self._problem, self._workspace, self._options, self._edits = problem, workspace, options, edits
        self._runs: dict[object, Run] = {}

    def climb(self, variants: Sequence[Variant | Dispatch]) -> Iterator[Rung]:
        problem, operation, values = self._problem, self._problem.operation, self._problem.values
        for variant in variants:
            chosen, _ = problem.choose(variant.name, self._workspace.device)
            source = self._edits.get(chosen.name)
            used = parameters_used(operation, chosen, values, source)
            key = chosen.name, *((name, values[name]) for name in used)
            if key not in self._runs:
                self._runs[key] = problem.run(self._workspace, chosen.name, source, self._options, keep=True)
            yield rung(problem, variant, self._runs[key], source)


def time_numpy(problem: Problem) -> Timing:
    inputs = {name: array.copy() for name, array in problem.inputs.items()}
    call = bound_by_name("reference", problem.operation.reference, problem.known | inputs, list(inputs.values()))

    def once() -> float:
        start = time.perf_counter()
        with np.errstate(all="ignore"):
            call()
        return 1e6 * (time.perf_counter() - start)

    warm_up = once()
    samples = [warm_up] if warm_up > 1e6 * _LONGEST_NUMPY_SECONDS else [once() for _ in range(_FEWEST_SAMPLES)]
    while len(samples) < _MOST_SAMPLES and sum(samples) < 1e6 * _NUMPY_SECONDS:
        samples.append(once())
    return Timing._of(samples, "this machine's CPU")
