"""What the pictures have in common."""

import io
import threading

from matplotlib.axes import Axes
from matplotlib.figure import Figure

# From Okabe and Ito's palette, which stays distinct under colour blindness.
BLUE, SKY, VERMILION, PURPLE = "#0072B2", "#56B4E9", "#D55E00", "#CC79A7"
INK, GREY, PALE = "#1f2933", "#66727f", "#e4e8ec"
WIDTH = 7.6

_DRAWING = threading.Lock()


class Picture(Figure):
    """Shows itself in a notebook without pyplot."""

    headline = ""

    def _repr_png_(self) -> bytes:
        return self.png(dots_per_inch=110)

    def png(self, dots_per_inch: int) -> bytes:
        encoded = io.BytesIO()
        # Figures are independent, but they share matplotlib's fonts.
        with _DRAWING:
            self.savefig(encoded, format="png", dpi=dots_per_inch)
        return encoded.getvalue()


def picture(headline: str, detail: str, height: float) -> tuple[Picture, Axes]:
    figure, (axes,) = grid_picture(headline, detail, height, 1, 1)
    return figure, axes


def grid_picture(headline: str, detail: str, height: float, rows: int, cols: int) -> tuple[Picture, list[Axes]]:
    """The headline states the finding; the detail says how to read the picture. Axes in a row share their y."""
    figure = Picture(figsize=(WIDTH, height), facecolor="white", layout="constrained")
    figure.headline = headline
    heading = 0.36 + 0.2 * (detail.count("\n") + 1)
    figure.set_layout_engine("constrained", rect=(0.005, 0, 0.99, 1 - heading / height))
    for text, inches_down, size, weight, colour in (
        (headline, 0.09, 12.5, "bold", INK),
        (detail, 0.36, 10, "normal", GREY),
    ):
        figure.text(
            0.012, 1 - inches_down / height, text, size=size, weight=weight, color=colour, va="top", parse_math=False
        )
    panels = list(figure.subplots(rows, cols, sharey="row", squeeze=False).flat)
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(GREY)
        axes.tick_params(colors=GREY, labelcolor=INK, labelsize=10)
    return figure, panels
