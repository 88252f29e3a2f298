"""An answer's time beside its peers': the solution, or for a challenge the rungs of a ladder."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import resources
from typing import TypeVar

from workbench.analysis.estimates import estimate_request
from workbench.compiler.front_end import chosen_front_end
from workbench.core import time_model
from workbench.core.card import WARP
from workbench.core.estimate import Estimate, costs_in
from workbench.core.finding import lost_worker
from workbench.core.job import Device
from workbench.core.operation import Operation
from workbench.core.profile import Profile
from workbench.core.request import RunRequest
from workbench.core.result import Refusal, Run, evidence, refused
from workbench.core.timing import format_time
from workbench.course.exercises.exercise import Assignment
from workbench.ops.choosing import kernels_of
from workbench.ops.problem import Problem
from workbench.runner.execution import Options
from workbench.runner.workspace import Workspace
from workbench.system.cards import find_profile
from workbench.system.progress import ProgressMonitor

Found = TypeVar("Found", Estimate, Run)

AS_FAST = 1.1
"""A time within this factor of the fastest peer's is as good as it."""
# Running into either is no verdict on the answer, so a slow machine gives no other mark.
_SECONDS_TO_ESTIMATE, _SECONDS_TO_EMULATE = 60.0, 300.0
_LEAST_SHARE_CHECKED = 0.1
"""A slower answer would keep the emulator for minutes, and has next to nothing to gain by being wrong."""
_MOST_UNSEEN = 2.5
"""How far the effort of the whole run may exceed that of the instructions which the estimate counted."""
_LARGE_RUNS = threading.BoundedSemaphore(2)  # each holds about a gigabyte
_estimated_peers: dict[tuple[str, Profile], dict[str, float]] = {}


@dataclass(frozen=True)
class Speed:
    us: float
    card: str
    peers: Mapping[str, float]
    """Their times, by name, on the same card."""
    request: RunRequest
    estimate: Estimate | None = None
    """None where the times were measured."""

    @property
    def target(self) -> str:
        return min(self.peers, key=self.peers.__getitem__)

    @property
    def share(self) -> float:
        """Of the marks for speed."""
        return min(1.0, AS_FAST * self.peers[self.target] / self.us)

    @property
    def origin(self) -> str:
        return f"estimated for {self.card}" if self.estimate else f"measured on {self.card}"

    def __str__(self) -> str:
        own, target = "about " * bool(self.estimate) + format_time(self.us), format_time(self.peers[self.target])
        return f"{own}, against {target} for {self.target}, {self.origin}"


def marking_profile() -> Profile:
    """The H100 as shipped. WORKBENCH_CARD and saved profiles are passed over, since they differ between machines."""
    return find_profile(str(resources.files("workbench.system") / "profiles" / "h100.json"))


def current_model() -> str:
    """What an estimate depends on besides the kernel and the card: the time model and the compiler."""
    return f"{time_model.VERSION} {chosen_front_end()}"


def speed_of(
    assignment: Assignment,
    operation: Operation,
    source: str,
    seed: int,
    profile: Profile | None,
    monitor: ProgressMonitor | None = None,
) -> Speed | Run:
    """An answer's speed, estimated for `profile` or with None measured on the GPU; or else the run that failed."""
    request = RunRequest(operation, kernels_of(operation)[0], assignment.timed_values, source, is_answer=True)
    with Workspace("cpu" if profile else "gpu", monitor) as workspace:
        if profile:
            return _estimated(workspace, assignment, request, seed, profile)
        return _measured(workspace, assignment, request, seed)


def _estimated(
    workspace: Workspace, assignment: Assignment, request: RunRequest, seed: int, profile: Profile
) -> Speed | Run:
    def estimate(each: RunRequest) -> Estimate:
        problem = Problem(each.operation, each.values)  # on fixed inputs, so that one kernel always has one time
        return retried(lambda: estimate_request(workspace, each, problem, profile, _SECONDS_TO_ESTIMATE))

    if not (peers := _estimated_peers.get((assignment.digest, profile))):
        guesses = {name: estimate(each) for name, each in assignment.peers().items()}
        if any(f.kind in ("timeout", "crash") for each in guesses.values() for f in each.findings) or not (
            peers := {name: each.us for name, each in guesses.items() if each.us}
        ):
            name, lacking = next(pair for pair in guesses.items() if not pair[1].us)
            return _untimed("cpu", f"{name} has no estimate. {lacking.reason}")
        _estimated_peers[assignment.digest, profile] = peers
    guess = estimate(request)
    speed = Speed(guess.us, guess.card, peers, request, guess) if guess.us else None
    is_slow = speed.share < _LEAST_SHARE_CHECKED if speed else any(each.kind == "timeout" for each in guess.findings)
    if not is_slow:
        # An estimate checks no result, and a kernel that skips its work at this size would be the fastest of all.
        with _LARGE_RUNS:
            problem, options = Problem(request.operation, request.values, seed), Options(None, _SECONDS_TO_EMULATE)
            if not (run := retried(lambda: problem.run(workspace, request, options))).ok:
                return run
        if speed and evidence(run).effort > _MOST_UNSEEN * WARP * costs_in(guess)["warp_instructions"]:
            return _untimed("cpu", "Most of its work lies in a few blocks, which the estimate's sample missed.")
    return speed or _untimed("cpu", f"It has no estimate. {guess.reason}")


def _measured(workspace: Workspace, assignment: Assignment, request: RunRequest, seed: int) -> Speed | Run:
    options, runs = Options(inspect=False, explain=False), dict[str, Run]()
    problem = None
    for name, each in assignment.peers().items():
        problem = problem or Problem(each.operation, each.values, seed)
        runs[name] = problem.run(workspace, each, options, keep=True)
    peers = {name: each.timing.median_us for name, each in runs.items() if each.timing}
    # A rung that this card refuses is left out, but one that fails would lower the target.
    if untimed := [name for name, each in runs.items() if not each.timing and not (each.reason and peers)]:
        return _untimed("gpu", f"{untimed[0]} has no time. {runs[untimed[0]].reason or runs[untimed[0]].findings[0]}")
    if assignment.is_challenge or not problem:
        problem = Problem(request.operation, request.values, seed)
    if not (run := problem.run(workspace, request, options)).timing:
        workspace.replace_worker()
        return run
    return Speed(run.timing.median_us, run.timing.card, peers, request)


def retried(attempt: Callable[[], Found]) -> Found:
    """The result, from a second attempt if the first lost its worker."""
    return attempt() if lost_worker(*(found := attempt()).findings) else found


def _untimed(device: Device, why: str) -> Run:
    return refused(device, Refusal(why))
