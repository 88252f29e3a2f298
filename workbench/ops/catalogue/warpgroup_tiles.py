"""The launches of the kernels on common/warpgroup_product.cuh."""

import functools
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


@functools.lru_cache(256)
def _quickest_share(tiles: int, turns: int, outputs: int) -> int:
    """The turns that each block takes."""

    def microseconds(share: int) -> float:
        splits = ceil_div(turns, share)
        return product_cost(tiles * splits, _FILL_US + _TURN_US * share, splits, outputs)

    return min((ceil_div(turns, splits) for splits in range(1, _MOST_SPLITS + 1)), key=microseconds)
