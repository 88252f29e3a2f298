"""Networks that are ready to train, for the panel and the command line."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workbench.core.job import Array
from workbench.networks.datasets import SHAPES, dataset
from workbench.networks.layers import Conv2d, Layer, Linear, ReLU, Sigmoid, Softmax
from workbench.networks.plans import shapes_through
from workbench.networks.stages import Shape
from workbench.ops.accuracy import random_input

_HELD_OUT, _SIDE = 512, 16


@dataclass(frozen=True)
class Example:
    label: str
    layers: tuple[Layer, ...]
    data: str
    """A data set's name, or "random"."""
    batch: int
    steps: int
    rate: float
    loss: str = "cross_entropy"


EXAMPLES = {
    "785": Example(
        "785 → 6,000 → 784: the crash",
        (Linear(785, 6000, "dispatch_buggy"), ReLU(), Linear(6000, 784, "dispatch_buggy")),
        "random",
        batch=4,
        steps=10,
        rate=0.01,
    ),
    "xor": Example(
        "XOR, on 1 × 1 images",
        (Conv2d(2, 2, 1), Sigmoid(), Conv2d(2, 2, 1), Sigmoid(), Softmax()),
        "xor",
        batch=4,
        steps=300,
        rate=8.0,
    ),
    "shapes": Example(
        "four shapes, by convolution",
        (Conv2d(1, 8, 3, 1, 1), ReLU(), Conv2d(8, 16, 3, 2, 1), ReLU(), Linear(1024, len(SHAPES)), Softmax()),
        "shapes",
        batch=32,
        steps=300,
        rate=0.15,
    ),
}


def find_example(name: str) -> Example:
    if not isinstance(name, str) or name not in EXAMPLES:
        raise ValueError(f"There is no network {name!r}. The choices are: {', '.join(EXAMPLES)}.")
    return EXAMPLES[name]


def sample_shape(data: str, layers: Sequence[Layer]) -> Shape:
    """A sample's shape. Random data takes what the first layer with weights wants."""
    if data != "random":
        return tuple(dataset(data, 1)[0].shape[1:])
    first = next((each._sizes for each in layers if each._sizes), {"inputs": _SIDE})
    return (first["inputs"],) if "inputs" in first else (first["channels"], _SIDE, _SIDE)


def samples_for(data: str, layers: Sequence[Layer], batch: int, seed: int) -> tuple[Array, Array]:
    """An example's samples and targets. Random data is one batch, which a network can learn by heart."""
    if data != "random":
        return dataset(data, seed=seed)
    rng, sample = np.random.default_rng(seed), sample_shape(data, layers)
    width = math.prod(shapes_through(layers, sample)[-1] or ())
    return random_input(rng, (batch, *sample)), rng.integers(0, max(2, width), batch)


def held_out(data: str, seed: int) -> tuple[Array, Array]:
    """Samples that training with this seed has not seen, where there are any."""
    return dataset(data, _HELD_OUT, seed=seed + 1)


def accuracy(output: Array, labels: Array) -> float:
    return float(np.mean(output.reshape(len(labels), -1).argmax(axis=1) == labels))
