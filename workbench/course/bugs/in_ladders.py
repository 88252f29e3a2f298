"""A mistake that is typical of each of the ladders of transformers and of irregular work."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from workbench.core.operation import Operand, Operation, Values, Variant
from workbench.course.bugs.bug import Bug, forms, like
from workbench.ops.accuracy import random_input
from workbench.ops.catalogue import operations
from workbench.ops.choosing import find_variant

_LAYERNORM = operations["layernorm"]


def _broken(
    name: str, rung: tuple[str, str], breaking: Mapping[str, str], shows: Values, hides: Values, **changed: Any
) -> Operation:
    """An operation with one of its rungs, and that rung with some pieces replaced."""
    operation = operations[rung[0]]
    variant = find_variant(operation, rung[1])
    assert isinstance(variant, Variant)
    file = f"{Path(variant.source).parent.name}/{variant.name}"
    return like(operation, name, forms(file, variant.launch, breaking), shows, hides, **changed)


BUGS = (
    Bug(
        "A variance in one pass",
        "Layernorm passes its tests, and turns to noise in the late layers, where activations are large.",
        "The mean of the squares and the square of the mean agree in all of a float's digits, so their difference "
        "is only rounding. Subtract the mean before squaring.",
        "mismatch",
        _broken(
            "one_pass_variance",
            ("layernorm", "block_per_row"),
            {
                "(float(x[i]) - mean) * (float(x[i]) - mean);": "float(x[i]) * float(x[i]);",
                "Add()) / cols;": "Add()) / cols - mean * mean;",
            },
            {"level": 3000},
            {"level": 1},
            sizes={**_LAYERNORM.sizes, "level": 1},
            inputs={
                **_LAYERNORM.inputs,
                "x": Operand(("rows", "cols"), fill=lambda rng, shape, level: level + random_input(rng, shape)),
            },
        ),
    ),
    Bug(
        "The running softmax that forgets to rescale",
        "Attention is right for short prompts, and drifts for longer ones.",
        "When a later tile raises the peak, the total is scaled down to match and the weighted sums are not.",
        "mismatch",
        _broken(
            "sums_not_rescaled",
            ("attention", "shared_tiles"),
            {"      for (float& sum : sums[r]) sum *= rescale;\n": ""},
            {"heads": 1, "length": 64, "depth": 32},
            {"length": 32},
        ),
    ),
    Bug(
        "Words counted as weights",
        "The quantised layer is exact up to 128 inputs, and plausible but wrong beyond.",
        "A scale serves 128 weights, but the index counts words, of which that is 16.",
        "mismatch",
        _broken("wrong_scale", ("matvec_int4", "warp_per_row"), {"at / 16": "at / 128"}, {"cols": 256}, {"cols": 128}),
    ),
    Bug(
        "The edge that wraps",
        "Heat that reaches the right edge of the plate comes back in on the left, one row down.",
        "A test of the flat index keeps the read inside the array, but not inside its row.",
        "mismatch",
        _broken(
            "wrapped_edge",
            ("stencil", "naive"),
            {"0 <= c && c < cols": "0 <= r * cols + c && r * cols + c < rows * cols"},
            {"rows": 24, "cols": 40},
            {"rows": 1},
        ),
    ),
    Bug(
        "The empty row",
        "The product is right for every matrix in the tests, and has rubbish in it for a real graph.",
        "The store is inside the loop, and a row with no nonzeros never enters that.",
        "mismatch",
        _broken(
            "empty_row",
            ("spmv", "thread_per_row"),
            {"sum += values[i] * x[columns[i]];\n  y[row] = sum;": "y[row] = sum += values[i] * x[columns[i]];"},
            {"rows": 200, "cols": 200, "nonzeros": 600},
            {"rows": 3},
        ),
    ),
    Bug(
        "Padding that is sorted too",
        "The sort is right for every power of two from 2,048 up, and loses keys at other lengths.",
        "Zeros fill the last tile and are ranked among the real keys, so two keys are sent to one place. "
        "Padding must be the largest key.",
        "race",
        _broken("sorted_padding", ("sort", "staged"), {": 0x7fffffff;": ": 0;"}, {"n": 2000}, {"n": 2048}),
    ),
)
