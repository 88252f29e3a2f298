"""The launches of the kernels on common/warpgroup_product.cuh."""

from typing import Any

from workbench.model.card import H100, HOPPER, Card
from workbench.ops.catalogue.parts import ceil_div, summing
from workbench.ops.catalogue.tensor_tiles import TENSOR_CORES
from workbench.ops.operation import Launch
from workbench.runner.values import empty

WARPGROUPS: dict[str, Any] = TENSOR_CORES | {"capability": HOPPER, "_no_later_card": True}
_SIDE, _TERMS, _STAGES, _THREADS = 128, 32, 4, 256
_PANEL_FLOATS = 2 * _SIDE * _TERMS
_SHARED = 4 * _STAGES * (_PANEL_FLOATS + _SIDE * (_TERMS + 4))
_MOST_SPLITS = 32
# A rough model of an H100, in microseconds. It only has to rank the splits.
_PER_TURN, _PER_TILE, _PER_LAUNCH, _PER_SLICE_ELEMENT = 0.9, 4.0, 2.0, 3e-6


def suits_warpgroups(card: Card, rows: int, cols: int, terms: int) -> bool:
    return card.capability == HOPPER and min(rows, cols, terms) > 64 and rows * cols * terms >= 1 << 28


def warpgroup_launches(
    kernel: str, output: str, rows: int, cols: int, terms: int, products: int = 1, results: int = 1
) -> list[Launch]:
    """The operand with `cols` becomes panels. Along z lie the several `results`, or else the slices of the one."""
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


def _quickest_share(tiles: int, turns: int, outputs: int) -> int:
    """The turns that each block takes."""

    def microseconds(share: int) -> float:
        splits = ceil_div(turns, share)
        adding = _PER_LAUNCH + splits * outputs * _PER_SLICE_ELEMENT if splits > 1 else 0
        return ceil_div(tiles * splits, H100.multiprocessors) * (_PER_TILE + share * _PER_TURN) + adding

    return min((ceil_div(turns, splits) for splits in range(1, _MOST_SPLITS + 1)), key=microseconds)
