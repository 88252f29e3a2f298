"""Which input elements reached one element of an output, and which should have."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from workbench.analysis.debugger.diagnosis import diagnosis_of, named
from workbench.analysis.debugger.explaining import explain, first_to_explain
from workbench.core.job import Array
from workbench.core.origin import Dependence, Element, element_of
from workbench.core.result import Run
from workbench.plots.palette import BLUE, GREY, INK, PURPLE, VERMILION
from workbench.plots.style import Picture, add_key, grid_picture

_KINDS = {"used": (BLUE, "s"), "used, and should not be": (PURPLE, "P"), "never used, and should be": (VERMILION, "X")}
_MOST_INPUTS, _MOST_CELLS, _MOST_MARKED = 3, (40, 96), 6


def origin(run: Run, output: str | None = None, index: int | Sequence[int] | None = None) -> Picture:
    """The inputs that reached an element, drawn on the inputs. It defaults to the first wrong element."""
    element = element_of(explain(run, *first_to_explain(run, output, index)))
    diagnosis = diagnosis_of(element)
    return drawn_inputs(element, diagnosis.headline, " ".join(diagnosis.sentences))


def drawn_inputs(element: Element, headline: str, detail: str) -> Picture:
    dependence, nothing = element.dependence() or Dependence(), np.zeros(0, np.int64)
    used = {name: reads["index"] for name, reads in element.provenance.reads.items()}
    names = list(dict.fromkeys([*dependence.missed, *dependence.stray, *used]))[:_MOST_INPUTS]
    if not names:
        raise ValueError(f"No input is known to have reached {named(element, element.buffer, element.index)}.")
    names.sort(key=list(element.shapes).index)
    kinds = {name: [each.get(name, nothing) for each in (used, dependence.stray, dependence.missed)] for name in names}
    is_tall = any(len(element.shapes[name]) > 1 for name in names)
    figure, panels = grid_picture(headline, detail, 3.1 if is_tall else 1.9, 1, len(names), shares_rows=False)
    for axes, name in zip(panels, names, strict=True):
        _draw(axes, element.labels[name], element.shapes[name] or (1,), kinds[name])
    counts = [sum(len(each[at]) for each in kinds.values()) for at in range(len(_KINDS))]
    counts[0] -= counts[1]
    key = [
        Line2D([], [], color=colour, marker=marker, markersize=8, linestyle="", label=f"{label}: {count:,}")
        for (label, (colour, marker)), count in zip(_KINDS.items(), counts, strict=True)
        if count
    ]
    add_key(figure, key)
    return figure


def _draw(axes: Axes, label: str, shape: tuple[int, ...], kinds: list[Array]) -> None:
    """A cell shows the last of the kinds that it holds, so that one element among millions is still seen."""
    rows, columns = int(np.prod(shape[:-1])), shape[-1]
    cells = np.zeros(np.minimum((rows, columns), _MOST_CELLS), np.uint8)
    for kind, (indices, (colour, marker)) in enumerate(zip(kinds, _KINDS.values(), strict=True), start=1):
        down, across = np.divmod(indices, columns)
        cells[down * len(cells) // rows, across * len(cells[0]) // columns] = kind
        if kind > 1 and len(indices) <= _MOST_MARKED:
            style = {"color": colour, "markeredgecolor": "white", "markersize": 10}
            axes.plot(across, down, marker, clip_on=False, in_layout=False, zorder=3, **style)  # type: ignore[arg-type]
    colours = ListedColormap(["#eef1f4", *(colour for colour, _ in _KINDS.values())])
    extent = (-0.5, columns - 0.5, rows - 0.5, -0.5)
    axes.imshow(cells, cmap=colours, vmin=0, vmax=len(_KINDS), extent=extent, aspect="auto", interpolation="nearest")
    axes.set_title(
        f"{label}, {' × '.join(f'{each:,}' for each in shape)}", size=11, color=INK, loc="left", parse_math=False
    )
    if len(shape) > 2:
        axes.set_ylabel("rows of all planes", color=GREY)
    axes.yaxis.set_visible(rows > 1)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
        axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
