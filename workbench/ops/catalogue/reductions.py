"""Many values to one."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from workbench.core.job import Array
from workbench.core.operation import Launch, Operand, Operation, Variant
from workbench.ops.catalogue.parts import (
    BLOCK_SIZE,
    FULL_CARD_THREADS,
    PACK_SIZE,
    ceil_div,
    exact_if_long,
    lengths,
    rung,
    summable,
)
from workbench.ops.values import empty

_ORDERED_ATOMICS = (7, 0)


def _ladder(partial_type: str, second_input: str | None) -> tuple[Variant, ...]:
    def launches(blocks: int, block_size: int, count: int) -> list[Launch]:
        args = {"y": second_input, "partials": empty(count, partial_type), "count": count}
        return [
            Launch(kernel="reduce", grid=blocks, block=block_size, args=args),
            Launch(kernel="finish", grid=1, block=min(1024, 32 * ceil_div(count, 32)), args=args),
        ]

    def atomic(n: int, block_size: int) -> list[Launch]:
        reduce, finish = launches(ceil_div(n, block_size), block_size, count=1)
        return [replace(reduce, kernel="start", grid=1, block=1), reduce, finish]

    def one_each(n: int, block_size: int) -> list[Launch]:
        return launches(ceil_div(n, block_size), block_size, count=ceil_div(n, block_size))

    def packed(n: int, block_size: int, pack_size: int) -> list[Launch]:
        return one_each(min(ceil_div(n, 4 * pack_size), FULL_CARD_THREADS), block_size)

    def last_block(n: int, pack_size: int) -> Launch:
        return packed(n, 1024, pack_size)[0]

    return (
        rung("reduce/atomic", "Every thread updates one cell atomically.", atomic),
        rung("reduce/divergent_tree", "A tree in shared memory, on scattered threads.", one_each),
        rung("reduce/sequential_tree", "A tree in shared memory, on neighbouring threads.", one_each),
        rung("reduce/warp_shuffle", "A tree in registers.", one_each),
        rung("reduce/packed", "A few blocks, each thread folding many packs.", packed),
        rung("reduce/last_block", "The last block to finish joins the rest.", last_block, capability=_ORDERED_ATOMICS),
    )


def _auto(n: int) -> tuple[str, str]:
    if n < FULL_CARD_THREADS:
        return "warp_shuffle", "the job is small, so the shortest path wins"
    if n < 16 * FULL_CARD_THREADS:
        return "packed", "there is work enough for wide loads, but not for the card's fill of large blocks"
    return "last_block", "there is work enough to keep the card busy"


def _reduction(
    name: str, struct: str, reference: Callable[..., Any], variants: tuple[Variant, ...], **more: Any
) -> Operation:
    more.setdefault("outputs", {"result": 1})
    more.setdefault("flops", lambda n: n)
    return Operation(
        name,
        sizes={"n": 10_007},
        parameters={"block_size": BLOCK_SIZE, "pack_size": PACK_SIZE},
        defines={"REDUCTION": struct},
        reference=reference,
        variants=variants,
        auto=_auto,
        presets=lengths(20, 26),
        **more,
    )


def _negative(rng: np.random.Generator, n: int) -> Array:
    """Inputs with one peak, all below zero, which catches a maximum that starts from 0."""
    return rng.standard_normal(n, np.float32) - 10


_TERMS = Operand("n", fill=summable)
_SUM = {"terms": lambda n: n, "tolerance": exact_if_long}
_PEAKED = {"inputs": {"x": Operand("n", fill=_negative)}, "tolerance": 0}

OPERATIONS = (
    _reduction(
        "sum",
        "Sum",
        lambda x: x.sum(),
        _ladder("float32", None),
        formula="Σ x[i]",
        _library=lambda x: x.sum(),
        inputs={"x": _TERMS},
        **_SUM,
    ),
    _reduction(
        "max",
        "Max",
        lambda x: np.fmax.reduce(x, initial=-np.inf),
        _ladder("float32", None),
        formula="the largest x[i], ignoring NaN",
        _library=lambda x: x.max(),
        **_PEAKED,
    ),
    _reduction(
        "argmax",
        "ArgMax",
        lambda x: np.argmax(np.fmax(x, -np.inf)),
        _ladder("uint64", None),
        formula="the first i with the largest x[i], ignoring NaN",
        outputs={"result": Operand(1, "int32")},
        _library=lambda x: x.argmax(),
        **_PEAKED,
    ),
    _reduction(
        "dot",
        "Dot",
        lambda x, y: x @ y,
        _ladder("float32", "y"),
        formula="Σ x[i] y[i]",
        _library=lambda x, y: x @ y,
        inputs={"x": _TERMS, "y": _TERMS},
        flops=lambda n: 2 * n,
        **_SUM,
    ),
)
