"""Whether rounding alone can explain a mismatch: how far the reference moves when its inputs move by a rounding."""

import math

import numpy as np

from workbench.core.job import Array
from workbench.core.reference import Reference

_MOST_ELEMENTS = 1 << 22
# An error of this share of the output's size has left too few digits to tell a right kernel from a wrong one.
_LARGEST_SHARE = 0.02


def is_rounding(actual: Array, expected: Array, reference: Reference) -> bool:
    """A sum of n terms rounds n times, so it may be off by √n times what one rounding of the inputs does."""
    floats = {name: each for name, each in reference.inputs.items() if each.dtype.kind == "f" and each.size}
    if actual.dtype.kind != "f" or not floats or sum(each.size for each in floats.values()) > _MOST_ELEMENTS:
        return False
    got, wanted = actual.reshape(-1).astype(float), expected.reshape(-1).astype(float)
    if not np.abs(got - wanted).max() <= _LARGEST_SHARE * np.abs(wanted).max() < math.inf:
        return False
    rng, inputs = np.random.default_rng(0), reference.widened()
    roundoff = {name: float(np.finfo(each.dtype).eps) / 2 for name, each in floats.items()}
    try:
        exact = reference(inputs)
        moved = [
            reference(
                inputs
                | {name: inputs[name] * (1 + u * rng.choice(ways, floats[name].shape)) for name, u in roundoff.items()}
            )
            for ways in ([-1, 1], [-1, 1], [1])
        ]
        terms = _terms(reference, inputs, max(floats, key=lambda name: floats[name].size), exact)
    except ValueError:
        return False
    if any(each.shape != got.shape for each in (exact, *moved)):
        return False
    noise = np.max([np.abs(each - exact) for each in moved], axis=0)
    return bool((np.abs(got - exact) <= math.sqrt(terms) * (noise + np.median(noise))).all())


def _terms(reference: Reference, inputs: dict[str, Array], name: str, exact: Array) -> float:
    """About how many of an input's elements go into an output, by how many outputs one of them changes."""
    changed = inputs[name].copy()
    changed.flat[changed.size // 2] += 1 + np.abs(changed).max()
    return max(1.0, changed.size * float(np.mean(reference(inputs | {name: changed}) != exact)))
