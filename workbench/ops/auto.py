"""`auto` for the catalogue: an operation's rule proposes a rung, and the time model may overrule it.

A rule knows a few sizes and one card. The model knows the whole shape and the card at hand, but takes a moment for
each rung. So it is asked only where the job is large enough to repay that, and a tie goes to the rule.
"""

import time
from collections.abc import Mapping
from dataclasses import replace

from workbench.core.card import EMULATED
from workbench.core.estimate import Estimate
from workbench.core.job import Array, Device
from workbench.core.profile import Profile
from workbench.core.request import RunRequest
from workbench.core.time_model import least_high_us
from workbench.ops.catalogue import is_in_catalogue
from workbench.ops.choosing import out_of_range, sound_rungs
from workbench.ops.jobs import build_job, refusal
from workbench.ops.problem import Problem
from workbench.ops.sizes import bytes_moved, flops_of, size_words
from workbench.runner.estimating import estimate_job
from workbench.runner.pool import card_of
from workbench.runner.workspace import Workspace
from workbench.system.cards import find_profile, profile_for
from workbench.system.progress import ProgressMonitor

_LEAST_BYTES, _LEAST_FLOPS = 1 << 22, 1 << 28
_SECONDS = 8.0
_MOST_KEPT = 1024

_choices: dict[object, RunRequest] = {}


def profile_of(device: Device) -> Profile | None:
    return profile_for(card_of("gpu")) if device == "gpu" else find_profile()


def by_estimate(
    request: RunRequest,
    profile: Profile | None,
    arrays: Mapping[str, Array] | None = None,
    monitor: ProgressMonitor | None = None,
) -> RunRequest:
    """The request, or one for a rung that is clearly faster. `arrays` are the user's own inputs."""
    if not (profile and _is_open_to_choice(request)):
        return request
    if (key := _key(request, profile)) not in _choices:
        if len(_choices) >= _MOST_KEPT:
            _choices.clear()
        with Workspace("cpu", monitor) as workspace:
            _choices[key] = _fastest(workspace, request, profile)
    better = as_estimated_before(request, profile)
    return request if out_of_range(better.variant, arrays or {}) else better


def as_estimated_before(request: RunRequest, profile: Profile | None) -> RunRequest:
    """What `by_estimate` gives, if that is known without waiting, and else the request."""
    known = _choices.get(_key(request, profile)) if _is_open_to_choice(request) else None
    return replace(request, variant=known.variant, why=known.why) if known else request


def _key(request: RunRequest, profile: Profile | None) -> object:
    values = (*size_words(request.operation, request.values), *sorted(request.values.items()))
    return request.operation.name, request.variant.name, request.why, values, repr(request.card), repr(profile)


def _is_open_to_choice(request: RunRequest) -> bool:
    operation, values = request.operation, request.values
    return (
        request.rule == "auto"
        and request.source is None
        and is_in_catalogue(operation)
        and len(sound_rungs(operation)) > 1
        and (bytes_moved(operation, values) >= _LEAST_BYTES or flops_of(operation, values) >= _LEAST_FLOPS)
    )


def _fastest(workspace: Workspace, proposed: RunRequest, profile: Profile) -> RunRequest:
    operation, values = proposed.operation, proposed.values
    problem = Problem(operation, values)

    def estimate(request: RunRequest, seconds: float) -> Estimate | None:
        is_modelled = tuple(request.variant.capability or ()) <= EMULATED.capability
        if not is_modelled or refusal(request, request.card) or seconds <= 0:
            return None
        workspace.monitor.announce(f"Estimating {request.variant.name}")
        job = build_job(replace(request, card=profile.card), problem.scalars)
        return estimate_job(workspace, job, profile, problem.content, seconds)

    own = estimate(proposed, _SECONDS)
    if not (own and own.us and own.low_us):
        return proposed
    unbeatable = least_high_us(bytes_moved(operation, values), flops_of(operation, values), profile)
    best, to_beat, deadline = proposed, own.low_us, time.monotonic() + _SECONDS
    for rival in (replace(proposed, variant=e) for e in reversed(sound_rungs(operation)) if e != proposed.variant):
        if to_beat <= unbeatable:
            break
        found = estimate(rival, deadline - time.monotonic())
        if found and found.us and found.high_us and found.high_us < to_beat:
            gain = f"{own.us / found.us:.1f} times as fast as {proposed.variant.name}"
            why = f"it is estimated to be {gain} on {found.card}"
            best, to_beat = replace(rival, why=why), found.high_us
    return best
