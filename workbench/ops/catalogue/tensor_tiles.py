"""Chooses tiles and splits for the kernels on common/tensor_product.cuh and common/skinny_product.cuh."""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from workbench.core.card import H100, Card
from workbench.core.operation import Launch, Traits
from workbench.ops.catalogue.parts import ceil_div, summing
from workbench.ops.values import empty

TF32_CAPABILITY = (8, 0)
# Above these an operand's head can round to infinity, and below them its tail loses bits.
TENSOR_CORES: dict[str, Any] = {
    "capability": TF32_CAPABILITY,
    "_traits": Traits(magnitudes=(1e-30, 1e38), sees_card=True),
}
TENSOR_CORES_ON_SQUARES = TENSOR_CORES | {"_traits": Traits(magnitudes=(1e-15, 1e19), sees_card=True)}
_SKINNY_THREADS = 512
_DEPTH, _STAGES, _THREADS = 32, 3, 256
_MOST_SPLITS = 32
# Microseconds on an H100: a launch, filling a pipeline, and each multiply-add, staged operand and partial result.
_LAUNCH, _MMA_FILL, _SUM_FILL, _MMA, _STAGED, _SUMMED = 1.5, 3.0, 0.5, 3e-6, 1e-4, 3e-6


@dataclass(frozen=True)
class Tiling:
    rows: int
    cols: int
    grid: tuple[int, int, int]
    share: int
    """The terms that each block sums."""
    terms_down: bool
    """Whether the second operand lies in memory a row per term."""

    @property
    def shared(self) -> int:
        second = _DEPTH * (self.cols + 8) if self.terms_down else self.cols * (_DEPTH + 4)
        return 4 * _STAGES * (self.rows * (_DEPTH + 4) + second)

    def launches(self, kernel: str, output: str, length: int, args: Mapping[str, Any] | None = None) -> list[Launch]:
        slices = empty((self.grid[2], length)) if self.grid[2] > 1 else None
        given = {**(args or {}), "share": self.share, output: slices or output}
        product = Launch(
            kernel=f"{kernel}<{self.rows}, {self.cols}>", grid=self.grid, block=_THREADS, shared=self.shared, args=given
        )
        return [product, summing(slices, output)] if slices else [product]


def waves(blocks: int, card: Card = H100) -> int:
    return ceil_div(blocks, card.multiprocessors)


def product_cost(blocks: int, block_us: float, splits: int, outputs: int, card: Card = H100) -> float:
    """What tilings are ranked by: whole waves of blocks, and the launch that adds up a split product's slices."""
    return _LAUNCH + waves(blocks, card) * block_us + (_LAUNCH + _SUM_FILL + _SUMMED * splits * outputs) * (splits > 1)


@functools.lru_cache(256)
def tiling(card: Card, rows: int, cols: int, terms: int, terms_down: bool, may_split: bool = True) -> Tiling:
    """The tiling that finishes soonest, counting whole waves of blocks, of those that fit the card's shared memory."""

    def microseconds(each: Tiling) -> float:
        mma, staged = each.share * each.rows * each.cols, each.share * (each.rows + each.cols)
        block_us = _MMA_FILL + _MMA * mma + _STAGED * staged
        return product_cost(math.prod(each.grid), block_us, each.grid[2], rows * cols, card)

    shares = {_DEPTH * ceil_div(terms, _DEPTH * splits) for splits in range(1, _MOST_SPLITS + 1 if may_split else 2)}
    return min(
        (
            Tiling(
                height,
                width,
                (ceil_div(cols, width), ceil_div(rows, height), ceil_div(terms, share)),
                share,
                terms_down,
            )
            for height in (128, 64)
            for width in ((128, 64) if terms_down else (128, 96, 64))
            for share in sorted(shares, reverse=True)
        ),
        key=lambda each: (each.shared > card.shared_bytes_per_block, microseconds(each)),
    )


def skinny(batch: int, inputs: int, outputs: int, tiles: Sequence[int] = (1, 2, 3, 4, 6)) -> Launch:
    """The skinny kernel's launch, with the number of `tiles` to a block that wastes no multiprocessor."""
    apart = 4 if inputs % 4 else 1

    def grid(count: int) -> tuple[int, int]:
        return apart * ceil_div(outputs, 8 * count * apart), ceil_div(batch, 16)

    # A block also reads 16 rows of x, which is as much as two tiles of w.
    count = min(tiles, key=lambda each: waves(math.prod(grid(each))) * (each + 2))
    return Launch(kernel=f"linear<{count}, {str(apart == 1).lower()}>", grid=grid(count), block=_SKINNY_THREADS)


def suits_tensor_tiles(card: Card) -> bool:
    return (
        card.capability >= TF32_CAPABILITY and card.shared_bytes_per_block >= Tiling(64, 64, (1, 1, 1), 0, False).shared
    )
