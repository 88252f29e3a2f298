"""`wb.estimate`, and the estimate of a run."""

import inspect
import os
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from numpy.typing import ArrayLike

from workbench.core.card import EMULATED
from workbench.core.estimate import Estimate
from workbench.core.operation import Operation
from workbench.core.profile import Profile
from workbench.core.request import RunRequest
from workbench.core.result import Run, evidence, without_arrays
from workbench.core.time_model import VERSION, card_name
from workbench.ops.auto import by_estimate
from workbench.ops.catalogue import operation_for
from workbench.ops.choosing import find_variant, resolve
from workbench.ops.jobs import build_job, refusal
from workbench.ops.launching import bare_request
from workbench.ops.problem import Problem
from workbench.ops.sizes import checked_values, sizes_shown_by
from workbench.ops.sources import Folders, check_source
from workbench.runner.capacity import too_long
from workbench.runner.estimating import estimate_job
from workbench.runner.execution import Options
from workbench.runner.pool import card_of
from workbench.runner.workspace import Workspace
from workbench.system.cards import find_profile, profile_for

_known: WeakKeyDictionary[Run, Estimate] = WeakKeyDictionary()


def estimate(
    what: Any = None,
    which: str | None = None,
    /,
    *,
    card: str | os.PathLike[str] | None = None,
    timeout: float | None = None,
    **keywords: Any,
) -> Estimate:
    """A time with no GPU. It takes what `wb.launch` or `wb.run` takes, or a Run."""
    profile, seconds = find_profile(card), Options(timeout=timeout).timeout
    if isinstance(what, Run):
        if which or keywords:
            raise ValueError(f"A Run is estimated as it ran, so {which or next(iter(keywords))!r} cannot be given.")
        return _of_run(what, profile, seconds)
    form = _of_launch if keywords.keys() & {"grid", "block", "args"} else _of_operation
    given = [each for each in (what, which) if each is not None]
    try:
        inspect.signature(form).bind(profile, seconds, *given, **keywords)
    except TypeError as error:
        raise ValueError(f"estimate takes what wb.launch or wb.run takes: {error}.") from None
    return form(profile, seconds, *given, **keywords)


def _of_launch(
    profile: Profile,
    seconds: float | None,
    /,
    source: Any,
    kernel: str | None = None,
    *,
    grid: int | Sequence[int],
    block: int | Sequence[int],
    args: Sequence[Any] = (),
    shared: int = 0,
    symbols: Mapping[str, Any] | None = None,
    defines: Mapping[str, object] | None = None,
    include_dirs: Folders = (),
    options: str | Sequence[str] = (),
) -> Estimate:
    request, _ = bare_request(source, kernel, grid, block, args, shared, symbols, defines, include_dirs, options)
    if reason := too_long(source):
        return Estimate(card_name(profile), reason=reason)
    with Workspace("cpu") as workspace:
        return estimate_job(workspace, build_job(request), profile, seconds=seconds)


def _of_operation(
    profile: Profile,
    seconds: float | None,
    /,
    operation: str | Operation,
    variant: str = "auto",
    *,
    source: str | None = None,
    arrays: Mapping[str, ArrayLike] | None = None,
    seed: int = 0,
    **sizes: Any,
) -> Estimate:
    if source is not None:
        check_source(source)
    found, sizes = operation_for(operation, sizes)
    find_variant(found, variant)
    problem = Problem(found, checked_values(found, sizes_shown_by(found, arrays) | sizes), seed, arrays)
    # Of the card's kernels, those that the emulator can run.
    card = replace(profile.card, capability=min(profile.card.capability, EMULATED.capability))
    request = (
        by_estimate(resolve(found, variant, problem.values, card, problem.given), profile, problem.given)
        if source is None
        else problem.request(variant, "cpu", source)
    )
    with Workspace("cpu") as workspace:
        guess = estimate_request(workspace, request, problem, profile, seconds)
    return replace(guess, notes=[*filter(None, [request.note]), *guess.notes])


def estimate_request(
    workspace: Workspace,
    request: RunRequest,
    problem: Problem,
    profile: Profile | None = None,
    seconds: float | None = None,
) -> Estimate:
    """An operation's inputs are made only if they steer its kernel."""
    profile = profile or find_profile()
    reason = too_long(request.source or "") or refusal(request, profile.card)
    if not reason and tuple(request.variant.capability or ()) > EMULATED.capability:
        reason = f"The time model does not know {request.variant.name}'s instructions."
    if reason:
        return Estimate(card_name(profile), reason=str(reason))
    job = build_job(replace(request, card=profile.card), problem.scalars)
    return estimate_job(workspace, job, profile, problem.content, seconds)


def model_identity() -> str:
    """Changes with the model and with the usual card, so that cached estimates are made again."""
    return f"{VERSION} {zlib.crc32(repr(find_profile()).encode()):x}"


def can_be_estimated(run: Run) -> bool:
    found = evidence(run)
    return run.ok and found.can_be_emulated and bool(found.job or found.request)


def known_estimate(run: Run) -> Estimate | None:
    """The estimate that can be had without waiting."""
    return _known.get(run)


def attach(run: Run, found: Estimate) -> None:
    """Make this the run's estimate, as where it was made for larger sizes than the run could check."""
    _known[run] = found


def lightened(run: Run) -> Run:
    """A copy without its arrays, which keeps its estimate."""
    light = without_arrays(run)
    _known.update({light: _known[run]} if run in _known else {})
    return light


def estimate_of(run: Run) -> Estimate:
    """For the card that it ran on, if that has a profile, and else for the usual one."""
    if run not in _known:
        _known[run] = _of_run(run, (run.device == "gpu" and profile_for(card_of("gpu"))) or find_profile())
    return _known[run]


def _of_run(run: Run, profile: Profile, seconds: float | None = None) -> Estimate:
    job, request = evidence(run).job, evidence(run).request
    if not run.ok:
        return Estimate(card_name(profile), reason=run.reason or str(run.findings[0]), findings=run.findings)
    if not (evidence(run).can_be_emulated and (job or request)):
        return Estimate(card_name(profile), reason="The emulator cannot run this launch again.")
    with Workspace("cpu") as workspace:
        if job and not evidence(run).stands_for:
            return estimate_job(workspace, job, profile, seconds=seconds)
        request = evidence(run).stands_for or request
        assert request
        return estimate_request(
            workspace, request, Problem(request.operation, request.values, request.seed), profile, seconds
        )
