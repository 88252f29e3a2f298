"""Whether rounding alone can explain a mismatch: how far the reference moves when its inputs move by a rounding."""

import math

import numpy as np

from workbench.core.formats import kind_of, roundoff_of
from workbench.core.job import Array
from workbench.core.reference import Reference

_MOST_ELEMENTS = 1 << 22
# An error of this share of the output's size has left too few digits to tell a right kernel from a wrong one.
_LARGEST_SHARE = 0.02
_SAMPLE = 64


def is_rounding(actual: Array, expected: Array, reference: Reference, uses_all_inputs: bool = False) -> bool:
    """A sum of n terms rounds n times. That adds up to √n roundings of the inputs, or to n/4 if all fall one way.

    An error as large as one term's share may be a dropped term, unless it is known that none was.
    """
    floats = [name for name, each in reference.inputs.items() if kind_of(each.dtype) == "f" and each.size]
    if actual.dtype.kind != "f" or not floats or sum(reference.inputs[each].size for each in floats) > _MOST_ELEMENTS:
        return False
    got, wanted = actual.reshape(-1).astype(float), expected.reshape(-1).astype(float)
    if not np.abs(got - wanted).max() <= _LARGEST_SHARE * np.abs(wanted).max() < math.inf:
        return False
    rng, inputs = np.random.default_rng(0), reference.widened()
    roundoff = roundoff_of(np.promote_types(actual.dtype, np.float32))
    largest = max(floats, key=lambda name: inputs[name].size)

    def moved(*ways: int) -> Array:
        return reference(inputs | {e: inputs[e] * (1 + roundoff * rng.choice(ways, inputs[e].shape)) for e in floats})

    try:
        results = np.array(
            [got, reference(inputs), moved(-1, 1), moved(-1, 1), moved(1), _without_one(reference, largest)]
        )
    except ValueError:
        return False
    error, _, *scattered, biased, dropped = np.abs(results - results[1])
    terms, noise = max(1.0, inputs[largest].size * float(np.mean(dropped > 0))), np.max(scattered, axis=0)
    if not uses_all_inputs and terms > 1 and 2 * error.max() > dropped.max():
        return False
    return bool((error <= math.sqrt(terms) * (noise + np.median(noise)) + max(1, terms / 4) * biased).all())


def _without_one(reference: Reference, name: str) -> Array:
    """The output with one element of an input zeroed, one of middling size."""
    inputs = reference.widened()
    flat = inputs[name].reshape(-1)
    sample = np.flatnonzero(flat)[:: max(1, np.count_nonzero(flat) // _SAMPLE)]
    flat[sample[np.argsort(np.abs(flat[sample]))][len(sample) // 2 :][:1]] = 0
    return reference(inputs)
