"""The combinations of a user's macros and block sizes."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from workbench.core.operation import Variant, traits_of
from workbench.ops.choosing import find_variant
from workbench.ops.own.kernel import OwnKernel
from workbench.ops.own.ladder import OwnLadder, is_a_list
from workbench.ops.sizes import checked_values

_MOST_COMBINATIONS = 10_000


def every_combination(choices: Mapping[str, Sequence[int]]) -> Iterator[dict[str, int]]:
    if empty := [name for name, each in choices.items() if not each]:
        raise ValueError(f"{empty[0]} is given no values.")
    if (count := math.prod(map(len, choices.values()))) > _MOST_COMBINATIONS:
        raise ValueError(f"That is {count:,} combinations, and the limit is {_MOST_COMBINATIONS:,}. Shorten the lists.")
    return (dict(zip(choices, each, strict=True)) for each in itertools.product(*choices.values()))


def versions_named(operation: OwnKernel, names: str | Sequence[str]) -> list[Variant]:
    if not isinstance(names, Iterable) or not names:
        raise ValueError(f"variants must be a version's name or a list of names, not {names!r}.")
    found = [find_variant(operation, each) for each in dict.fromkeys([names] if isinstance(names, str) else names)]
    if not all(isinstance(each, Variant) for each in found):
        raise ValueError("auto is a rule that chooses a kernel. Name the versions themselves.")
    return [each for each in found if isinstance(each, Variant)]


def combinations_of(ladder: OwnLadder, names: str | Sequence[str] | None) -> tuple[OwnKernel, dict[str, Any]]:
    """An operation with a variant for each version at each allowed combination of the lists, and its sizes."""
    operation, asked = ladder.operation(), ladder.asked
    if listed := [name for name in operation.sizes if is_a_list(asked.get(name))]:
        raise ValueError(f"{listed[0]} is a size, and a comparison is at one. For several, use wb.sweep.")
    single = {name: each for name, each in asked.items() if not is_a_list(each)}
    values, variants = checked_values(operation, single), []
    for version in versions_named(operation, [each.name for each in operation.variants] if names is None else names):
        traits = traits_of(version)
        lists = {name: each for name, each in asked.items() if name in traits.settings and name not in single}
        for chosen in every_combination(lists):
            settings = {name: single.get(name, each) for name, each in traits.settings.items()} | chosen
            if not chosen or operation.allows(version, values | settings):
                name = " ".join([version.name, *(f"{key}={each}" for key, each in chosen.items())])
                variants.append(replace(version, name=name, _traits=replace(traits, settings=settings)))
    if not variants:
        raise ValueError("The rule allows none of the combinations.")
    return replace(operation, variants=variants), single
