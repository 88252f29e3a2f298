"""What there is to try, and what is not worth trying."""

import functools
import hashlib
import itertools
import json
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from workbench.compiler.text import included_files
from workbench.model.card import Card
from workbench.model.job import Job
from workbench.ops.choosing import find_variant, kernels_of, most_like
from workbench.ops.jobs import build_job, parameters_used, program_of
from workbench.ops.operation import Operation, Values, Variant, listed
from workbench.ops.sizes import bytes_moved, checked_values, flops_of
from workbench.studies.tuning.estimate import least_us

Sources = Mapping[str, str | os.PathLike[str]]

_HOPELESS = 20


@dataclass(frozen=True, eq=False)
class Candidate:
    operation: Operation
    variant: Variant
    values: Values
    parameters: Values
    """Those that make a difference to the variant."""

    @property
    def is_own(self) -> bool:
        """The user added it, or edited it."""
        return self.variant._launched_as is not None

    @property
    def label(self) -> str:
        name = listed(self.variant) + ", edited" * (self.variant._launched_as == self.variant.name)
        return " ".join([name, *(f"{name.upper()}={value}" for name, value in self.parameters.items())])

    @functools.cached_property
    def outline(self) -> Job:
        program = program_of(self.operation, self.variant, self.values)
        return build_job(self.operation, self.variant, self.values, program)

    @functools.cached_property
    def digest(self) -> str:
        """Of its source, headers and launches. Comments count, since a verdict names a line."""
        program = self.outline.launches[0].program
        launches = [
            repr(replace(each, program=replace(program, text="", include_folders=()))) for each in self.outline.launches
        ]
        headers = list(included_files(program.text, program.include_folders).values())
        sizes = [each.nbytes for each in self.outline.buffers]
        return hashlib.sha256(json.dumps([program.text, headers, launches, sizes]).encode()).hexdigest()[:24]


def with_sources(operation: Operation, sources: Sources | None) -> Operation:
    """Each source replaces the variant of its name, or else is launched as the one that it most resembles."""
    if not isinstance(sources, Mapping | None):
        raise ValueError('sources must be a dict of CUDA text or pathlib.Paths, by name, such as {"mine": text}.')
    variants = {each.name: each for each in operation.variants}
    for name, source in (sources or {}).items():
        text = Variant(name, source, lambda: [])._text
        like = same if isinstance(same := variants.get(name), Variant) else most_like(operation, text)
        variants[name] = replace(
            like, name=name, source=source, fault=None, _launched_as=like._launched_as or like.name
        )
    return replace(operation, variants=tuple(variants.values()))


def candidates_of(
    operation: Operation, names: str | Sequence[str] | None, sources: Sources | None, given: Mapping[str, object]
) -> list[Candidate]:
    """A parameter that is `given` takes only that value, or those values."""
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
        used = parameters_used(operation, variant, usual)
        for combination in itertools.product(*(choices[name] for name in used)):
            parameters = dict(zip(used, combination, strict=True))
            candidates.append(Candidate(operation, variant, usual | parameters, parameters))
    return candidates


def _choices(operation: Operation, name: str, given: Mapping[str, object]) -> list[int]:
    """The default comes first."""
    parameter = operation.parameters[name]
    wanted = given.get(name, parameter.choices)
    values = list(wanted) if isinstance(wanted, Iterable) and not isinstance(wanted, str | np.generic) else [wanted]
    if not values:
        raise ValueError(f"{name} is given no values. Leave it out to try them all.")
    checked = dict.fromkeys(checked_values(operation, {name: each})[name] for each in values)
    return sorted(checked, key=lambda each: each != parameter.default)


def implausible(candidates: Sequence[Candidate], card: Card) -> Iterator[tuple[Candidate, str]]:
    """Judged by their launches alone, of candidates that none refuses."""
    if not candidates:
        return
    operation, values = candidates[0].operation, candidates[0].values
    flops, nbytes = flops_of(operation, values), bytes_moved(operation, values)
    items = max(flops // 2, *(math.prod(each.shape) for each in candidates[0].outline.buffers))
    floors = {each: least_us(each.outline.launches, flops, nbytes, card) for each in candidates}
    widest = {each: max(launch.threads_per_block for launch in each.outline.launches) for each in candidates}
    lowest = min(floors.values())
    for each in candidates:
        narrowest = min(widest[other] for other in candidates if other.variant is each.variant)
        if widest[each] > max(2 * items, narrowest):
            yield each, f"blocks of {widest[each]:,} threads are too large for {items:,} items of work"
        # Tensor cores are faster than the floor assumes.
        elif floors[each] > _HOPELESS * lowest and not (each.is_own or each.variant.capability):
            blocks = max(launch.blocks for launch in each.outline.launches)
            share = floors[each] / lowest
            yield (
                each,
                f"with {blocks:,} block{'s' * (blocks != 1)} it can reach only 1/{share:.0f} of what the card allows",
            )
