"""Which variant's kernel runs."""

from collections.abc import Mapping
from difflib import SequenceMatcher

import numpy as np

from workbench.compiler.source.text import without_comments
from workbench.core.calling import call_by_name
from workbench.core.card import EMULATED, Card
from workbench.core.job import Array
from workbench.core.operation import Dispatch, Operation, Values, Variant, listed, traits_of
from workbench.core.request import RunRequest
from workbench.ops.jobs import refusal
from workbench.ops.number_formats import every_format, format_of
from workbench.ops.sizes import with_derived
from workbench.ops.sources import text_of


def find_variant(operation: Operation, name: str) -> Variant | Dispatch:
    if name == "auto":
        rungs = sound_rungs(operation) or kernels_of(operation)
        highest = rungs[-1].name, f"it is the {'highest' if rungs[1:] else 'only'} rung"
        return Dispatch("auto", "The best sound variant for the shape.", operation.auto or (lambda: highest))
    for variant in operation.variants:
        if variant.name == name:
            return variant
    if others := [format_of(e) for e in every_format(operation) if any(each.name == name for each in e.variants)]:
        raise ValueError(f"{operation.name} has {name} only with dtype {' or '.join(others)}.")
    choices = ", ".join(["auto", *map(listed, operation.variants)])
    raise ValueError(f"{operation.name} has no variant {name!r}. The choices are: {choices}.")


def resolve(
    operation: Operation, name: str, values: Values, card: Card = EMULATED, arrays: Mapping[str, Array] | None = None
) -> RunRequest:
    """The request for a variant, or for the one that a dispatcher chooses. `arrays` are the user's own inputs."""
    variant = find_variant(operation, name)
    if isinstance(variant, Variant):
        return RunRequest(operation, variant, values, card=card)
    answer = call_by_name(name, variant.choose, {**with_derived(operation, values), "card": card})
    wanted, reason = (answer, "the operation's rule says so") if isinstance(answer, str) else answer
    chosen = resolve(operation, wanted, values, card).variant

    def obstacle_to(each: Variant) -> object:
        return refusal(RunRequest(operation, each, values), card) or out_of_range(each, arrays or {})

    if name == "auto" and (obstacle := obstacle_to(chosen)):
        able = (each for each in reversed(sound_rungs(operation)) if not obstacle_to(each))
        if fallback := next(able, None):
            chosen, reason = fallback, str(obstacle).rstrip(".")
    return RunRequest(operation, chosen, values, rule=name, why=reason, card=card)


def out_of_range(variant: Variant, arrays: Mapping[str, Array]) -> str | None:
    if accurate := traits_of(variant).magnitudes:
        least, greatest = accurate
        for name, array in arrays.items():
            magnitudes = np.abs(array)
            if (outside := array[(magnitudes > greatest) | ((magnitudes > 0) & (magnitudes < least))]).size:
                return (
                    f"{variant.name} is accurate only for magnitudes from {least:.0e} to {greatest:.0e}, "
                    f"and {name} holds {outside[0]:.2g}."
                )
    return None


def most_like(operation: Operation, source: str) -> Variant:
    """The variant that a source was most likely edited from, and whose launches it therefore expects."""
    words = without_comments(source).split()
    return max(
        kernels_of(operation),
        key=lambda each: SequenceMatcher(None, without_comments(text_of(each)).split(), words).ratio(),
    )


def kernels_of(operation: Operation) -> list[Variant]:
    return [each for each in operation.variants if isinstance(each, Variant)]


def sound_rungs(operation: Operation) -> list[Variant]:
    return [each for each in kernels_of(operation) if not each.fault]
