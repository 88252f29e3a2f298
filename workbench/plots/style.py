"""What the pictures have in common."""

import io
import textwrap
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from workbench.plots.palette import GREY, INK

WIDTH = 7.6

_DRAWING = threading.RLock()
_HEADLINE_CHARACTERS, _DETAIL_CHARACTERS = 70, 100

Choice = Callable[[float, float], Mapping[str, Any] | None]


class Picture(Figure):
    """A Figure with a headline, which shows itself in a notebook without pyplot."""

    headline = ""
    _choices: Sequence[tuple[Axes, Choice]] = ()

    def _repr_png_(self) -> bytes:
        return encoded(self, "png", dots_per_inch=110)


def picture(headline: str, detail: str, height: float) -> tuple[Picture, Axes]:
    figure, (axes,) = grid_picture(headline, detail, height, 1, 1)
    return figure, axes


def grid_picture(
    headline: str, detail: str, height: float, rows: int, cols: int, shares_rows: bool = True, **grid: Any
) -> tuple[Picture, list[Axes]]:
    """Start a picture. The headline states the finding, and the detail how to read it. Rows share their y."""
    title = textwrap.wrap(headline, _HEADLINE_CHARACTERS)
    lines = [line for paragraph in detail.split("\n") for line in textwrap.wrap(paragraph, _DETAIL_CHARACTERS)]
    below_title = 0.14 + 0.22 * len(title)
    heading = below_title + 0.02 + 0.18 * len(lines)
    height += heading - 0.56
    figure = Picture(figsize=(WIDTH, height), facecolor="white", layout="constrained")
    figure.headline = headline
    figure.set_layout_engine("constrained", rect=(0.005, 0, 0.99, 1 - heading / height))
    for text, inches_down, size, weight, colour in (
        (title, 0.09, 12.5, "bold", INK),
        (lines, below_title, 10, "normal", GREY),
    ):
        top = 1 - inches_down / height
        figure.text(0.012, top, "\n".join(text), size=size, weight=weight, color=colour, va="top", parse_math=False)
    panels = list(
        figure.subplots(rows, cols, sharey="row" if shares_rows else False, squeeze=False, gridspec_kw=grid).flat
    )
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(GREY)
        axes.tick_params(colors=GREY, labelcolor=INK, labelsize=10)
    return figure, panels


def add_key(figure: Figure, handles: Sequence[Artist]) -> None:
    figure.legend(handles=handles, loc="outside lower center", ncols=4, frameon=False, fontsize=10, columnspacing=1.2)


def without_frame(axes: Axes) -> None:
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def encoded(figure: Picture, form: str, dots_per_inch: int) -> bytes:
    file = io.BytesIO()
    # Figures are independent, but they share matplotlib's fonts.
    with _DRAWING:
        figure.savefig(file, format=form, dpi=dots_per_inch)
    return file.getvalue()


def offer_choice(figure: Picture, axes: Axes, choice: Choice) -> None:
    """Make axes clickable. `choice` says what a click at a point asks for."""
    figure._choices = [*figure._choices, (axes, choice)]


def chosen_at(figure: Picture, across: float, down: float) -> Mapping[str, Any] | None:
    """What a click at these fractions of a drawn picture asks for."""
    with _DRAWING:
        point = figure.transFigure.transform((across, 1 - down))
        for axes, choice in figure._choices:
            if axes.bbox.contains(*point):
                return choice(*axes.transData.inverted().transform(point))
    return None


def offers_choices(figure: Picture) -> bool:
    return bool(figure._choices)
