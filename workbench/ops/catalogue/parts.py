"""What the built-in descriptions share."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from workbench.core.calling import call_by_name
from workbench.core.job import Array
from workbench.core.operation import Launch, Parameter, Values, Variant
from workbench.ops.accuracy import random_input
from workbench.ops.values import Unwritten
from workbench.system.folders import KERNELS

BLOCK_SIZE = Parameter(256, (32, 64, 128, 256, 512, 1024))
TILE = Parameter(16, (8, 16, 32))
PACK_SIZE = Parameter(
    4,
    (1, 2, 4, 8),
    remarks={
        8: "Up to the H100 the widest load is 16 bytes, so a pack of 8 is two loads: "
        "it needs the same alignment as a pack of 4, but reads twice as far."
    },
)
# About as many as an H100 holds at once.
FULL_CARD_THREADS = 1 << 18
_EXACT_FROM = 1 << 16


def rung(file: str, summary: str, launch: Callable[..., Launch | Sequence[Launch]], **more: Any) -> Variant:
    """A variant named after its file under kernels/."""
    return Variant(file.rpartition("/")[2], KERNELS / f"{file}.cu", launch, summary=summary, **more)


def ceil_div(count: int, size: int) -> int:
    return -(-count // size)


def even_share(tiles: int, most: int) -> int:
    """The fewest persistent blocks that need no more rounds than `most` would."""
    return ceil_div(tiles, ceil_div(tiles, most))


def striding(items: int, block_size: int) -> Launch:
    """The launch of a grid-stride loop: four items a thread, or more once the card is full."""
    return Launch(threads=min(max(1, ceil_div(items, 4)), FULL_CARD_THREADS), block=block_size)


def thread_per_row(rows: int, block_size: int) -> Launch:
    return Launch(threads=rows, block=block_size)


def warp_per_row(rows: int, block_size: int) -> Launch:
    return Launch(threads=32 * rows, block=block_size)


def tiles(cols: int, rows: int, tile: int, **more: Any) -> Launch:
    return Launch(threads=(cols, rows), block=(tile, tile), **more)


def summing(slices: Unwritten, total: str) -> Launch:
    """The launch of common/sum_slices.cuh."""
    count, length = slices.shape
    args = {"slices": slices, "total": total, "count": count, "length": length}
    return Launch(kernel="sum_slices", threads=length, block=256, args=args)


def by_work(
    items: Callable[..., int], few: str, many: str, threshold: int = FULL_CARD_THREADS
) -> Callable[..., tuple[str, str]]:
    """A rule for `auto`, where the higher rung pays only once there is work enough."""

    def rule(**known: int) -> tuple[str, str]:
        if call_by_name("auto", items, known) < threshold:
            return few, "the job is small, so the shortest path wins"
        return many, "there is work enough to keep the card busy"

    return rule


def lengths(*powers: int) -> dict[str, Values]:
    return {"10,007: for a laptop": {"n": 10_007}} | {f"2^{power}: for a GPU": {"n": 1 << power} for power in powers}


def layers(*shapes: tuple[int, int, int, str]) -> dict[str, Values]:
    return {
        f"{batch} × {inputs:,} → {outputs:,}: {label}": {"batch": batch, "inputs": inputs, "outputs": outputs}
        for batch, inputs, outputs, label in shapes
    }


def matrices(*shapes: tuple[int, int, str]) -> dict[str, Values]:
    return {f"{rows:,} × {cols:,}: {label}": {"rows": rows, "cols": cols} for rows, cols, label in shapes}


def summable(rng: np.random.Generator, n: int) -> Array:
    """Terms for a sum. A long one's are eighths, which add up exactly: rounding would hide a dropped term."""
    values = random_input(rng, (n,))
    return values if n < _EXACT_FROM else np.round(8 * values) / np.float32(8)


def exact_if_long(n: int) -> float | None:
    return None if n < _EXACT_FROM else 0.0
