"""What there is to try, and what is not worth trying."""

import hashlib
import itertools
import json
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from workbench.compiler.source.text import included_files
from workbench.core.card import WARP, Card
from workbench.core.job import Launch
from workbench.core.operation import Operation, Variant, listed, traits_of
from workbench.core.request import RunRequest
from workbench.experiments.combinations import every_combination, versions_named
from workbench.experiments.tuning.first_release import as_first_released
from workbench.ops.choosing import find_variant, kernels_of, most_like
from workbench.ops.jobs import build_job, parameters_used
from workbench.ops.own.kernel import OwnKernel
from workbench.ops.own.ladder import is_a_list
from workbench.ops.sizes import bytes_moved, checked_values, flops_of, spelling
from workbench.ops.sources import text_of
from workbench.system.cards import find_profile

Sources = Mapping[str, str | os.PathLike[str]]

_HOPELESS = 20


def is_own(candidate: RunRequest) -> bool:
    """Whether the user added it, or edited it."""
    return traits_of(candidate.variant).launched_as is not None


def candidate_label(candidate: RunRequest) -> str:
    variant = candidate.variant
    traits = traits_of(variant)
    name = listed(variant) + ", edited" * (traits.launched_as == variant.name or traits.original is not None)
    return " ".join(
        [name, *(f"{spelling(candidate.operation, name)}={value}" for name, value in candidate.tuned.items())]
    )


def digest_of(candidate: RunRequest) -> str:
    """A digest of its source, headers and launches. Comments count, since a verdict names a line."""
    job = build_job(candidate)
    program, sizes = job.launches[0].program, [each.nbytes for each in job.buffers]
    # Stored caches are found by this, so a new field of Launch or Program must stay out of its repr.
    launches = [repr(replace(each, program=replace(program, text="", include_folders=()))) for each in job.launches]
    included = included_files(program.text, program.include_folders).values()
    headers = [old for each in included if (old := as_first_released(each)) or not each]
    return hashlib.sha256(json.dumps([as_first_released(program.text), headers, launches, sizes]).encode()).hexdigest()[
        :24
    ]


def with_sources(operation: Operation, sources: Sources | None) -> Operation:
    """Add sources to an operation. Each replaces its namesake, or is launched as the variant most like it."""
    if not isinstance(sources, Mapping | None):
        raise ValueError('sources must be a dict of CUDA text or pathlib.Paths, by name, such as {"mine": text}.')
    variants = {each.name: each for each in operation.variants}
    for name, source in (sources or {}).items():
        text = text_of(Variant(name, source, lambda: []))
        like = same if isinstance(same := variants.get(name), Variant) else most_like(operation, text)
        traits = replace(traits_of(like), launched_as=traits_of(like).launched_as or like.name)
        variants[name] = replace(like, name=name, source=source, fault=None, _traits=traits)
    return replace(operation, variants=tuple(variants.values()))


def candidates_of(
    operation: Operation, names: str | Sequence[str] | None, sources: Sources | None, given: Mapping[str, object]
) -> list[RunRequest]:
    """Every variant with every combination of its parameters, or of the values `given` for them."""
    if not isinstance(names, Iterable | None):
        raise ValueError(f"variants must be a name or a list of names, not {names!r}.")
    operation = with_sources(operation, sources)
    wanted = (
        [each.name for each in kernels_of(operation)] if names is None else [names] if isinstance(names, str) else names
    )
    variants = [find_variant(operation, name) for name in dict.fromkeys([*wanted, *(sources or {})])]
    if not variants:
        raise ValueError("variants is empty. Leave it out to try them all.")
    choices = {name: _choices(operation, name, given) for name in operation.parameters}
    usual = checked_values(operation, {**given, **{name: each[0] for name, each in choices.items()}})
    candidates = []
    # From the top of the ladder, so that a good time is known early.
    for variant in reversed(variants):
        if not isinstance(variant, Variant):
            raise ValueError(f"{variant.name} is a rule that chooses a kernel. Name the kernels themselves.")
        used = parameters_used(RunRequest(operation, variant, usual))
        for combination in itertools.product(*(choices[name] for name in used)):
            parameters = dict(zip(used, combination, strict=True))
            candidates.append(RunRequest(operation, variant, usual | parameters, tuned=parameters))
    return candidates


def own_candidates(
    operation: OwnKernel, names: str | Sequence[str] | None, given: Mapping[str, Any]
) -> tuple[list[RunRequest], int]:
    """The candidates of a user's kernel, and how many more its rule forbids.

    Where any parameter is given a list, those that are not stay as each version has them.
    """
    if listed := [name for name in operation.sizes if is_a_list(given.get(name))]:
        raise ValueError(f"{listed[0]} is a size, and the tuner works at one. For several, use wb.sweep.")
    wanted = [each.name for each in operation.variants] if names is None else names
    usual = checked_values(operation, {name: each for name, each in given.items() if not is_a_list(each)})
    choices = {name: _choices(operation, name, given) for name in operation.parameters}
    candidates, forbidden, is_listed = [], 0, any(map(is_a_list, given.values()))
    for variant in reversed(versions_named(operation, wanted)):
        own = {n: choices[n] if n in given or not is_listed else [at] for n, at in traits_of(variant).settings.items()}
        for parameters in every_combination({name: own[name] for name in operation.parameters if name in own}):
            if operation.allows(variant, usual | parameters):
                candidates.append(RunRequest(operation, variant, usual | parameters, tuned=parameters))
            else:
                forbidden += 1
    if not candidates:
        raise ValueError(f"The rule allows none of the {forbidden} combinations.")
    return candidates, forbidden


def _choices(operation: Operation, name: str, given: Mapping[str, object]) -> list[int]:
    """The values to try for a parameter, the default first."""
    parameter = operation.parameters[name]
    wanted = given.get(name, parameter.choices)
    values = list(wanted) if isinstance(wanted, Iterable) and not isinstance(wanted, str | np.generic) else [wanted]
    if not values:
        raise ValueError(f"{name} is given no values. Leave it out to try them all.")
    checked = dict.fromkeys(checked_values(operation, {name: each})[name] for each in values)
    return sorted(checked, key=lambda each: each != parameter.default)


def _least_us(launches: Sequence[Launch], flops: int, nbytes: int, card: Card) -> float:
    """About the best that these launches could do, given how much of the card they occupy."""
    rates = find_profile("H100").rates
    width = WARP / rates.issue_cycles
    lanes = max(
        1, min(sum(each.blocks * min(each.threads_per_block, width) for each in launches), card.multiprocessors * width)
    )
    return rates.launch_us + max(flops / 2 / lanes / rates.cycles_per_us, nbytes / rates.dram_bytes)


def implausible(candidates: Sequence[RunRequest], card: Card) -> Iterator[tuple[RunRequest, str]]:
    """The candidates whose launches alone rule them out, with the reason."""
    # Nothing says how much work a user's kernel has, and each of its candidates was asked for.
    if not candidates or isinstance(candidates[0].operation, OwnKernel):
        return
    operation, values = candidates[0].operation, candidates[0].values
    flops, nbytes = flops_of(operation, values), bytes_moved(operation, values)
    jobs = {each: build_job(each) for each in candidates}
    items = max(flops // 2, *(math.prod(each.shape) for each in jobs[candidates[0]].buffers))
    floors = {each: _least_us(jobs[each].launches, flops, nbytes, card) for each in candidates}
    widest = {each: max(launch.threads_per_block for launch in jobs[each].launches) for each in candidates}
    lowest = min(floors.values())
    for each in candidates:
        narrowest = min(widest[other] for other in candidates if other.variant is each.variant)
        if widest[each] > max(2 * items, narrowest):
            yield each, f"blocks of {widest[each]:,} threads are too large for {items:,} items of work"
        # Tensor cores are faster than the floor assumes.
        elif floors[each] > _HOPELESS * lowest and not (is_own(each) or each.variant.capability):
            blocks = max(launch.blocks for launch in jobs[each].launches)
            share = floors[each] / lowest
            yield (
                each,
                f"with {blocks:,} block{'s' * (blocks != 1)} it can reach only 1/{share:.0f} of what the card allows",
            )
