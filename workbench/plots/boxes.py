"""Many rectangles as one artist, which draws far faster than a patch for each."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from numpy.typing import ArrayLike


def draw_boxes(
    axes: Axes, left: ArrayLike, bottom: ArrayLike, width: ArrayLike, height: ArrayLike, **style: Any
) -> None:
    x, y, w, h = np.broadcast_arrays(np.atleast_1d(left), bottom, width, height)
    corners = np.stack([(x, y), (x + w, y), (x + w, y + h), (x, y + h)]).transpose(2, 0, 1)
    boxes = PolyCollection(list(corners), **style)
    boxes.set_hatch_linewidth(0.4)
    boxes.set_in_layout(False)
    axes.add_collection(boxes, autolim=False)
