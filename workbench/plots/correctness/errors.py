"""Where in an output the errors lie."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, ListedColormap
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from workbench.core.comparison import Comparison
from workbench.core.job import Array
from workbench.core.result import Run, evidence
from workbench.plots.palette import BLUE, INK, PURPLE, VERMILION
from workbench.plots.style import Picture, add_key, offer_choice, picture

_MOST_ROWS, _MOST_COLUMNS = 48, 160
_WITHIN = LinearSegmentedColormap.from_list("within", ["#f3f8fc", "#56B4E9", BLUE])
_BEYOND = {"wrong": VERMILION, "NaN": PURPLE, "never written": INK}
_MARKERS = "x+."


def errors(run: Run, output: str | None = None) -> Picture:
    """Each element's error as a share of its tolerance. `output` defaults to the worst one."""
    if not evidence(run).comparisons:
        raise ValueError("This run has no output that was checked against a reference. A sweep keeps none.")
    if output is not None and output not in evidence(run).comparisons:
        raise ValueError(f"There is no output {output!r}. The choices are: {', '.join(evidence(run).comparisons)}.")
    checked = (
        evidence(run).comparisons[output]
        if output
        else max(evidence(run).comparisons.values(), key=lambda each: each.worst)
    )
    wrong = checked.excess > 1
    kinds = np.select([checked.unwritten, wrong & np.isnan(checked.actual), wrong], [3, 2, 1], 0)
    total, name, other = checked.excess.size, checked.name, checked.expected.origin
    if wrong.any():
        count = np.count_nonzero(wrong)
        headline = f"{count:,} of {total:,} elements of " * (total > 1) + f"{name} {'are' if count > 1 else 'is'} wrong"
        detail = _pattern(run, checked)
    else:
        headline = (
            f"All {total:,} elements of {name} agree with {other}" if total > 1 else f"{name} agrees with {other}"
        )
        detail = f"The worst uses {checked.worst:.0%} of its rounding tolerance."
    rows, columns = _as_matrix(kinds).shape
    if rows > _MOST_ROWS or columns > _MOST_COLUMNS:
        detail += " A cell shows the worst of its elements."
    figure, axes = picture(headline, detail, height=2.75 if wrong.any() else 2.45)
    placement: dict[str, Any] = {
        "extent": (-0.5, columns - 0.5, rows - 0.5, -0.5),
        "aspect": "auto",
        "interpolation": "nearest",
    }
    image = axes.imshow(_pooled(np.minimum(checked.excess, 1)), cmap=_WITHIN, vmin=0, vmax=1, **placement)
    beyond = np.ma.masked_equal(_pooled(kinds), 0)
    axes.imshow(beyond, cmap=ListedColormap(list(_BEYOND.values())), vmin=0.5, vmax=3.5, **placement)
    for kind, marker in enumerate(_MARKERS, start=1):
        _mark(axes, np.argwhere(beyond.filled(0) == kind), beyond.shape, (rows, columns), marker)
    is_flat = checked.actual.ndim < 2
    down = f"row of {name}" + ", all planes" * (checked.actual.ndim > 2)
    axes.set(xlabel=f"{'element' if is_flat else 'column'} of {name}", ylabel="" if is_flat else down)
    axes.yaxis.set_visible(not is_flat)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    figure.colorbar(
        image, label="error /\ntolerance", format=PercentFormatter(1), ticks=[0, 0.5, 1], pad=0.02, aspect=10
    )
    counts = np.bincount(kinds.ravel(), minlength=4)[1:]
    key = [
        Line2D([], [], color=colour, marker=marker, linestyle="", markeredgewidth=2, label=f"{label}: {count:,}")
        for (label, colour), marker, count in zip(_BEYOND.items(), _MARKERS, counts, strict=True)
        if count
    ]
    offer_choice(figure, axes, lambda across, down: {"output": name, "index": _element_at(checked, across, down)})
    if key:
        add_key(figure, key)
    return figure


def _pattern(run: Run, checked: Comparison) -> str:
    wrong = checked.excess > 1
    never = "None of them was ever written. " * bool(checked.unwritten[wrong].all())
    return (never + checked.pattern(evidence(run).launches)).strip() or "The marked elements are beyond the tolerance."


def _element_at(checked: Comparison, across: float, down: float) -> int:
    """The flat index under a click. Where cells are small, it is the nearest wrong element within two of them."""
    excess = _as_matrix(checked.excess)
    spans, centre = [], []
    for at, size, most in zip((down, across), excess.shape, (_MOST_ROWS, _MOST_COLUMNS), strict=True):
        centre.append(min(max(round(at), 0), size - 1))
        reach = size // (most // 2)
        spans.append(np.arange(max(0, centre[-1] - reach), min(size, centre[-1] + reach + 1)))
    rows, columns = np.nonzero(excess[np.ix_(*spans)] > 1)
    if len(rows):
        nearest = np.argmin(np.abs(spans[0][rows] - centre[0]) + np.abs(spans[1][columns] - centre[1]))
        centre = [spans[0][rows[nearest]], spans[1][columns[nearest]]]
    return int(np.ravel_multi_index(centre, excess.shape))


def _mark(axes: Axes, cells: Array, grid: tuple[int, ...], extent: tuple[int, int], marker: str) -> None:
    """Put symbols on a thinned grid, so that colour is not all that tells the kinds apart."""
    _, kept = np.unique(cells // np.maximum(1, np.array(grid) // (8, 40)), axis=0, return_index=True)
    y, x = ((cells[kept] + 0.5) * extent / grid - 0.5).T
    outline = [withStroke(linewidth=2.6, foreground=INK)] if len(cells) < 20 else []
    axes.plot(
        x,
        y,
        marker,
        color="white",
        markersize=4,
        path_effects=outline,
        clip_on=False,
        in_layout=False,
        scalex=False,
        scaley=False,
    )


def _as_matrix(values: Array) -> Array:
    return values.reshape(-1, values.shape[-1] if values.ndim else 1)


def _pooled(values: Array) -> Array:
    """Shrinks by taking maxima, so that one wrong element among millions still shows."""
    pooled = _as_matrix(values)
    for axis, most in enumerate((_MOST_ROWS, _MOST_COLUMNS)):
        cells = min(most, pooled.shape[axis])
        pooled = np.maximum.reduceat(pooled, np.arange(cells) * pooled.shape[axis] // cells, axis)
    return pooled
