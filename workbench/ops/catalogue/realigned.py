"""The launch of linear/realigned.cu, whose tensor maps reach rows of any length."""

import math
from dataclasses import replace

from workbench.core.card import HOPPER, Card
from workbench.core.operation import Launch
from workbench.ops.catalogue.parts import ceil_div, rung
from workbench.ops.catalogue.products import ON_HOPPER, PANEL_BYTES
from workbench.ops.tensor_maps import mapped
from workbench.ops.values import Members

_SAMPLES, _WARPS, _STAGES, _PITCH = 128, 8, 3, 72
_BOX_ALIGNMENT = 128


def suits_realigned(card: Card, batch: int, inputs: int, outputs: int) -> bool:
    """Whether ragged rows are better shifted than padded: in one wave of tiles, which fills half the card or more."""
    blocks = math.prod(_grid(batch, outputs, _columns(card, batch, outputs)))
    is_ragged = inputs % _WARPS != 0 and inputs >= 128
    return card.capability == HOPPER and is_ragged and card.multiprocessors // 2 <= blocks <= card.multiprocessors


def _grid(batch: int, outputs: int, cols: int) -> tuple[int, int]:
    return ceil_div(batch, _SAMPLES), ceil_div(outputs, cols)


def _columns(card: Card, batch: int, outputs: int) -> int:
    return 64 if math.prod(_grid(batch, outputs, 64)) <= card.multiprocessors else 96


def _eight_abreast(name: str, rows: int, inputs: int, height: int) -> dict[str, Members]:
    """A matrix's two maps. Where either would be empty, the other stands in for it."""
    whole, rest = divmod(rows, _WARPS)
    wide, tall = (whole, _WARPS * inputs), (whole + 1, rest * inputs)
    shapes = {"wide": wide if whole else tall, "tall": tall if rest else wide}
    return {
        f"{name}_{kind}": mapped(name, shape, 2, (height, _PITCH), swizzle=0, pitch=_WARPS * inputs)
        for kind, shape in shapes.items()
    }


def _launch(batch: int, inputs: int, outputs: int, card: Card) -> Launch:
    cols = _columns(card, batch, outputs)
    maps = _eight_abreast("x", batch, inputs, ceil_div(min(batch, _SAMPLES), _WARPS))
    maps |= _eight_abreast("w", outputs, inputs, cols // _WARPS)
    stage = _BOX_ALIGNMENT * ceil_div(2 * _PITCH * (_SAMPLES + cols) // _WARPS, _BOX_ALIGNMENT)
    return Launch(
        kernel=f"linear<{cols}>",
        grid=_grid(batch, outputs, cols),
        block=32 * _WARPS,
        shared=2 * PANEL_BYTES + _WARPS * _STAGES * stage,
        args=maps,
    )


REALIGNED = rung(
    "linear/realigned",
    "Shifts ragged rows on the way, so nothing is padded.",
    _launch,
    capability=HOPPER,
    _traits=replace(ON_HOPPER["_traits"], sees_card=True),
)
