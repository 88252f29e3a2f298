"""The marks that several pictures make: boxes, outlines, masks and labels."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import ListedColormap
from numpy.typing import ArrayLike

from workbench.plots.palette import INK


def draw_boxes(
    axes: Axes, left: ArrayLike, bottom: ArrayLike, width: ArrayLike, height: ArrayLike, **style: Any
) -> None:
    """Draw many rectangles as one artist, which is far faster than a patch for each."""
    x, y, w, h = np.broadcast_arrays(np.atleast_1d(left), bottom, width, height)
    corners = np.stack([(x, y), (x + w, y), (x + w, y + h), (x, y + h)]).transpose(2, 0, 1)
    boxes = PolyCollection(list(corners), **style)
    boxes.set_hatch_linewidth(0.4)
    boxes.set_in_layout(False)
    axes.add_collection(boxes, autolim=False)


def outline_cells(axes: Axes, x: Any, y: Any, **style: Any) -> None:
    draw_boxes(axes, x - 0.5, y - 0.5, 1, 1, facecolor="none", edgecolor=INK, clip_on=False, zorder=3, **style)


def draw_mask(axes: Axes, mask: ArrayLike, colour: str, **style: Any) -> None:
    shown = np.ma.masked_equal(mask, False)
    axes.imshow(shown, cmap=ListedColormap([colour]), aspect="auto", interpolation="nearest", zorder=1, **style)


def draw_label(axes: Axes, x: float, y: float, text: str, colour: str, size: float, **style: Any) -> None:
    axes.text(x, y, text, color=colour, size=size, ha="center", va="center_baseline", in_layout=False, **style)
