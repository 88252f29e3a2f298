"""A user's samples and targets, checked, and dealt out in batches."""

import functools
import math

import numpy as np
from numpy.typing import ArrayLike

from workbench.core.job import Array
from workbench.networks.stages import INPUT, TARGET, Shape


def samples(name: str, given: ArrayLike) -> Array:
    array = np.asarray(given)
    if array.dtype.kind not in "biuf" or array.ndim < 2 or not array.size:
        raise ValueError(
            f"{name} must hold numbers, a sample along its first axis, not {array.dtype} of shape {array.shape}. "
            f"For one sample, pass {name}[None]."
        )
    with np.errstate(over="ignore"):
        array = np.array(array, np.float32, order="C")
    if not np.isfinite(array).all():
        raise ValueError(f"Sample {np.argwhere(~np.isfinite(array))[0][0]} of {name} holds a NaN or an infinity.")
    return array


class Batches:
    """Gives each step's batch. One that runs past the last sample goes on into the next pass."""

    def __init__(self, x: Array, targets: ArrayLike, output: Shape, size: int, seed: tuple[int, ...] | None) -> None:
        """Without a `seed` the samples come in order."""
        self._x, self._size, self._width = x, size, math.prod(output)
        self._targets = self._checked(np.asarray(targets))
        self._order = functools.lru_cache(2)(
            lambda epoch: np.random.default_rng([*seed, epoch]).permutation(len(x)) if seed else np.arange(len(x))
        )

    def __call__(self, step: int) -> dict[str, Array]:
        epochs, places = np.divmod(np.arange(step * self._size, (step + 1) * self._size), len(self._x))
        chosen = np.concatenate([self._order(int(each))[places[epochs == each]] for each in np.unique(epochs)])
        targets = self._targets[chosen]
        if targets.ndim == 1:
            targets = (targets[:, None] == np.arange(self._width)).astype(np.float32)
        return {INPUT: self._x[chosen], TARGET: targets}

    def _checked(self, targets: Array) -> Array:
        count, width = len(self._x), self._width
        if targets.shape == (count,) and targets.dtype.kind in "biu" and width > 1:
            if (strange := targets[(targets < 0) | (targets >= width)]).size:
                raise ValueError(f"targets has the class {strange[0]}, but the network tells 0 to {width - 1:,} apart.")
            return targets
        if targets.shape[:1] != (count,) or targets.size != count * width:
            raise ValueError(
                f"targets has shape {targets.shape}. For {count:,} samples and {width:,} outputs "
                f"it needs a whole-numbered class for each sample, or shape {(count, width)}."
            )
        return samples("targets", targets.reshape(count, width))
