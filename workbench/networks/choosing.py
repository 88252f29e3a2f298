"""What a layer asks of the kernel for one of its roles, and how that becomes a request."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from workbench.core.job import Array, Device
from workbench.core.operation import Operation, Values
from workbench.core.request import RunRequest
from workbench.experiments.tuning.candidates import with_sources
from workbench.experiments.tuning.search import Search
from workbench.experiments.tuning.tuning import Tuning, ranking, tuning_progress
from workbench.ops.auto import by_estimate, profile_of
from workbench.ops.choosing import find_variant, most_like, out_of_range, resolve
from workbench.ops.jobs import parameters_used
from workbench.ops.sizes import checked_values
from workbench.ops.sources import check_source
from workbench.runner.pool import card_of
from workbench.system.progress import ProgressMonitor

Asked = str | Mapping[str, Any] | None
"""A variant's name, "auto" or "tune"; or a dict of that `variant`, parameters, and a `source` or `sources`."""


Keywords = dict[str, Any]
_KEYWORDS = ("variant", "source", "sources")


@dataclass(frozen=True)
class NetworkOptions:
    device: Device
    tunes: bool
    """Whether the tuner chooses for a layer that asks for nothing."""
    timeout: float | None
    monitor: ProgressMonitor


def checked_keywords(operation: Operation, asked: Asked, other_roles: Sequence[str] = ()) -> Keywords:
    """What a layer asks for one role, as keywords. Raises ValueError."""
    if not isinstance(asked, str | Mapping | None):
        raise ValueError(f"A kernel is asked for by a variant's name or a dict, not {asked!r}.")
    given: Keywords = dict(asked) if isinstance(asked, Mapping) else {"variant": asked}
    if unknown := [name for name in given if name not in (*_KEYWORDS, *operation.parameters)]:
        takes = ", ".join([*_KEYWORDS, *operation.parameters, *other_roles])
        raise ValueError(f"{operation.name} has no {unknown[0]!r} to choose. It takes {takes}.")
    checked_values(operation, _parameters(given))
    variant, source, sources = map(given.get, _KEYWORDS)
    if variant is not None and variant != "tune":
        find_variant(operation, variant)
    if source is not None:
        check_source(source)
    if (source is not None and variant == "tune") or (sources is not None and variant != "tune"):
        raise ValueError('source= replaces a variant\'s text, and sources= adds candidates for variant="tune".')
    with_sources(operation, sources)
    return given


def choose(
    operation: Operation, sizes: Values, asked: Keywords, arrays: Mapping[str, Array], options: NetworkOptions
) -> tuple[RunRequest | None, Tuning | None]:
    """The request for one stage, and the search that found it. There is no request if no candidate works."""
    (variant, source, sources), parameters = map(asked.get, _KEYWORDS), _parameters(asked)
    values = checked_values(operation, {**sizes, **parameters})
    if source is not None and variant in (None, "auto"):
        like = most_like(operation, source)
        return RunRequest(operation, like, values, source, why=f"your source is most like {like.name}"), None
    if variant == "tune" or (variant is None and options.tunes):
        search = Search(operation, None, sources, {**sizes, **parameters}, options.device, timeout=options.timeout)
        return _tuned(search, arrays, options), search.tuning
    request = replace(resolve(operation, variant or "auto", values, card_of(options.device), arrays), source=source)
    request = by_estimate(request, profile_of(options.device), arrays, options.monitor)
    why = f"{request.rule}: {request.why}" if request.rule else "you asked for it"
    used = parameters_used(request) if parameters else []
    why += "".join(f"; it has no use for {name.upper()}" for name in parameters if name not in used)
    return replace(request, rule=None, why=why), None


def _tuned(search: Search, arrays: Mapping[str, Array], options: NetworkOptions) -> RunRequest | None:
    for entry in search.run(options.monitor):
        done, total = tuning_progress(search.tuning)
        options.monitor.announce(f"Tuning {entry.candidate.operation.name}, {done} of {total}")
    working = [each.candidate for each in ranking(search.tuning) if each.result.us]
    fit = [each for each in working if not out_of_range(each.variant, arrays)] or working
    rank = "fastest" if options.device == "gpu" else "lowest estimate"
    return replace(fit[0], why=f"tuner: {rank} of {len(fit)} that work") if fit else None


def _parameters(asked: Keywords) -> dict[str, int]:
    return {name: value for name, value in asked.items() if name not in _KEYWORDS}
