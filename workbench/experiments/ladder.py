"""The variants of an operation side by side, at one shape."""

import time
from dataclasses import dataclass, field

import numpy as np

from workbench.analysis.estimates import known_estimate
from workbench.analysis.recorded import recorded_time
from workbench.core.calling import bound_by_name
from workbench.core.counters import cost
from workbench.core.estimate import Estimate, costs_in
from workbench.core.operation import Values, listed
from workbench.core.request import RunRequest
from workbench.core.result import Run, evidence, verdict_of
from workbench.core.timing import Timing, timing_of
from workbench.ops.choosing import find_variant
from workbench.ops.problem import Problem
from workbench.ops.sources import is_edited

_NUMPY_SECONDS, _LONGEST_NUMPY_SECONDS = 0.1, 1.0
_FEWEST_SAMPLES, _MOST_SAMPLES = 3, 30


@dataclass(frozen=True)
class Rung:
    name: str
    label: str
    run: Run | None
    """None for a variant shown by its recorded time alone."""
    edited: bool = False
    recorded: Timing | None = None
    values: Values = field(default_factory=dict)
    estimate: Estimate | None = None
    """Only where there is no timing."""

    @property
    def us(self) -> float | None:
        """Measured, recorded or estimated."""
        return self.timing.median_us if self.timing else self.estimate.us if self.estimate else None

    @property
    def is_sampled(self) -> bool:
        """Whether its costs are scaled up from some of its blocks."""
        return bool(self.run and (self.run.inspected != "full" or evidence(self.run).stands_for))

    @property
    def timing(self) -> Timing | None:
        return self.run.timing if self.run and self.run.timing else self.recorded

    @property
    def verdict(self) -> str:
        return verdict_of(self.run) if self.run else "not run"

    @property
    def need(self) -> str:
        """What the variant needs, if it refused the sizes. Empty where the refusal was not its own."""
        refusal = evidence(self.run).refusal if self.run else None
        return refusal.text if refusal and refusal.variant == self.name else ""

    def cost(self, name: str) -> int | None:
        """One of COSTS. Like a time it is given only for a right kernel."""
        if not (self.run and self.run.ok):
            return None
        if self.is_sampled:
            return costs_in(guess).get(name) if (guess := known_estimate(self.run)) else None
        return cost(self.run.counters, name).actual if self.run.counters else None


def rung_of(request: RunRequest, run: Run) -> Rung:
    """A run in its ladder. A recorded time stands in only without a GPU, for an unedited kernel that has not failed."""
    name, edited = request.asked_for, is_edited(request)
    recorded = recorded_time(request) if not edited and run.device == "cpu" and run.status != "failed" else None
    label = listed(find_variant(request.operation, name)) + ", edited" * edited
    guess = None if recorded or run.timing else known_estimate(run)
    return Rung(name, label, run, edited, recorded, request.values, guess if guess and guess.us else None)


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
    return timing_of(samples, "this machine's CPU")
