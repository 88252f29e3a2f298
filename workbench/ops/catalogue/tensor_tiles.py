"""Chooses tiles and splits for the kernels on common/tensor_product.cuh and common/skinny_product.cuh."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from workbench.model.card import H100, Card
from workbench.ops.catalogue.parts import ceil_div, summing
from workbench.ops.operation import Launch
from workbench.runner.values import empty

TF32_CAPABILITY = (8, 0)
# Above these an operand's head can round to infinity, and below them its tail loses bits.
TENSOR_CORES: dict[str, Any] = {"capability": TF32_CAPABILITY, "_magnitudes": (1e-30, 1e38)}
TENSOR_CORES_ON_SQUARES = TENSOR_CORES | {"_magnitudes": (1e-15, 1e19)}
_SKINNY_THREADS = 512
_DEPTH, _STAGES, _THREADS = 32, 3, 256
_MOST_SPLITS = 32
# A rough model of an H100, in microseconds. It only has to rank the choices.
_PER_MULTIPLY_ADD, _PER_OPERAND, _PER_TILE = 3e-6, 1e-4, 3.0
_PER_LAUNCH, _PER_SLICE_ELEMENT = 2.0, 3e-6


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


def tiling(rows: int, cols: int, terms: int, terms_down: bool, may_split: bool = True) -> Tiling:
    """The one that finishes soonest, counting whole waves of blocks."""

    def microseconds(each: Tiling) -> float:
        x, y, splits = each.grid
        per_term = each.rows * each.cols * _PER_MULTIPLY_ADD + (each.rows + each.cols) * _PER_OPERAND
        adding = _PER_LAUNCH + splits * rows * cols * _PER_SLICE_ELEMENT if splits > 1 else 0
        return ceil_div(x * y * splits, H100.multiprocessors) * (_PER_TILE + each.share * per_term) + adding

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
        key=microseconds,
    )


def skinny(batch: int, inputs: int, outputs: int, tiles: Sequence[int] = (1, 2, 3, 4, 6)) -> Launch:
    """Of the numbers of `tiles` that a block can take, the one that wastes no multiprocessor."""
    apart = 4 if inputs % 4 else 1

    def grid(count: int) -> tuple[int, int]:
        return apart * ceil_div(outputs, 8 * count * apart), ceil_div(batch, 16)

    # A block also reads 16 rows of x, which is as much as two tiles of w.
    count = min(tiles, key=lambda each: ceil_div(math.prod(grid(each)), H100.multiprocessors) * (each + 2))
    return Launch(kernel=f"linear<{count}, {str(apart == 1).lower()}>", grid=grid(count), block=_SKINNY_THREADS)


def suits_tensor_tiles(card: Card) -> bool:
    return (
        card.capability >= TF32_CAPABILITY
        and card.shared_bytes_per_block >= Tiling(128, 128, (1, 1, 1), 0, False).shared
    )
