"""The launches of the float32 products on Hopper's wgmma."""

import functools
import itertools
import math
from dataclasses import replace

from workbench.core.card import HOPPER, Card
from workbench.core.operation import Launch
from workbench.ops.catalogue.parts import ceil_div, summing
from workbench.ops.catalogue.tensor_tiles import TENSOR_CORES, TENSOR_CORES_ON_SQUARES, product_cost
from workbench.ops.values import empty

WARPGROUPS, WARPGROUPS_ON_SQUARES = (
    {"capability": HOPPER, "_traits": replace(each["_traits"], no_later_card=True)}
    for each in (TENSOR_CORES, TENSOR_CORES_ON_SQUARES)
)
_SIDE, _TERMS, _STAGES, _THREADS = 128, 32, 4, 256
_PANEL_FLOATS = 2 * _SIDE * _TERMS
_SHARED = 4 * _STAGES * (_PANEL_FLOATS + _SIDE * (_TERMS + 4))
_MOST_SPLITS = 32
_FILL_US, _TURN_US = 4.0, 0.9
_SPECIALISED_TURN_US = {96: 0.97, 128: 1.12}  # by a tile's columns


def suits_warpgroups(card: Card, rows: int, cols: int, terms: int) -> bool:
    return card.capability == HOPPER and min(rows, cols, terms) > 64 and rows * cols * terms >= 1 << 28


def warpgroup_launches(
    kernel: str, output: str, rows: int, cols: int, terms: int, products: int = 1, results: int = 1
) -> list[Launch]:
    """Repack the operand with `cols`, and multiply. Along z lie the `results`, or else one's slices."""
    down, across, turns = ceil_div(rows, _SIDE), ceil_div(cols, _SIDE), ceil_div(terms, _TERMS)
    share = _quickest_share(down * across, turns, rows * cols) if results == 1 else turns
    splits = ceil_div(turns, share)
    slices = empty((splits, rows * cols)) if splits > 1 else None
    panels = empty((products * turns * across, _PANEL_FLOATS))
    args = {"panels": panels, "turns": turns, "share": share, output: slices or output}
    return [
        Launch(kernel="make_panels", grid=(turns, across, products), block=(_SIDE, _TERMS // 4), args=args),
        Launch(kernel=kernel, grid=(down, across, splits * results), block=_THREADS, shared=_SHARED, args=args),
        *([summing(slices, output)] if slices else []),
    ]


def specialised_launches(batch: int, inputs: int, outputs: int) -> list[Launch]:
    """Those of linear/specialised.cu, with the tile and the split that finish soonest."""
    turns = ceil_div(inputs, _TERMS)

    def grid(cols: int, share: int) -> tuple[int, int, int]:
        return ceil_div(batch, _SIDE), ceil_div(outputs, cols), ceil_div(turns, share)

    def microseconds(choice: tuple[int, int]) -> float:
        (cols, share), blocks = choice, grid(*choice)
        return product_cost(
            math.prod(blocks), _FILL_US + _SPECIALISED_TURN_US[cols] * share, blocks[2], batch * outputs
        )

    shares = (ceil_div(turns, splits) for splits in range(1, _MOST_SPLITS + 1))
    cols, share = min(itertools.product(_SPECIALISED_TURN_US, shares), key=microseconds)
    slices = empty((ceil_div(turns, share), batch * outputs)) if share < turns else None
    shared, args = 4 * _STAGES * (2 * cols * _TERMS + _SIDE * (_TERMS + 4)), {"share": share, "y": slices or "y"}
    product = Launch(kernel=f"linear<{cols}>", grid=grid(cols, share), block=_THREADS + 128, shared=shared, args=args)
    return [product, summing(slices, "y")] if slices else [product]


@functools.lru_cache(256)
def _quickest_share(tiles: int, turns: int, outputs: int) -> int:
    """The turns that each block takes."""

    def microseconds(share: int) -> float:
        splits = ceil_div(turns, share)
        return product_cost(tiles * splits, _FILL_US + _TURN_US * share, splits, outputs)

    return min((ceil_div(turns, splits) for splits in range(1, _MOST_SPLITS + 1)), key=microseconds)
