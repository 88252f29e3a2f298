"""`wb.dataset`: small sets of samples that are made on the spot."""

import numpy as np

from workbench.core.job import Array
from workbench.ops.problem import checked_seed

NAMES = ("xor", "shapes")
SHAPES = ("disc", "ring", "square", "cross")
_SIDE, _NOISE = 16, 0.1


def dataset(name: str, count: int = 2048, *, seed: int = 0) -> tuple[Array, Array]:
    """Samples, and the class of each. XOR has its four whatever the count."""
    if name not in NAMES:
        raise ValueError(f"There is no data set {name!r}. The choices are: {', '.join(NAMES)}.")
    if isinstance(count, bool) or not isinstance(count, int | np.integer) or not 1 <= count <= 1_000_000:
        raise ValueError(f"count must be a whole number from 1 to 1,000,000, not {count!r}.")
    if name == "xor":
        x = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]], np.float32)
        return x.reshape(4, 2, 1, 1), (x[:, 0] != x[:, 1]).astype(np.int64)
    return _shapes(count, np.random.default_rng(checked_seed(seed)))


def _shapes(count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """One outline or blot to an image, of any size and a little off centre, under noise."""
    labels, radius = rng.integers(0, len(SHAPES), count), rng.uniform(3.5, 5.5, (count, 1, 1)).astype(np.float32)
    centres = (_SIDE - 1) / 2 + rng.uniform(-2, 2, (2, count, 1, 1))
    down, across = np.abs(np.indices((_SIDE, _SIDE))[:, None] - centres).astype(np.float32)
    round_, square = np.hypot(down, across) - radius, np.maximum(down, across) - radius
    distances = [round_, np.abs(round_) - 0.7, np.abs(square) - 0.7, np.maximum(np.minimum(down, across) - 0.8, square)]
    ink = np.clip(0.5 - np.choose(labels[:, None, None], distances), 0, 1)
    return (ink + rng.normal(0, _NOISE, ink.shape))[:, None].astype(np.float32), labels
