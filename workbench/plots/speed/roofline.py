"""The variants against the card's ceilings and the vendor's library."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from workbench.core.result import Run
from workbench.experiments.leaderboard import Leaderboard, leaderboard_of
from workbench.experiments.results import Results
from workbench.plots.palette import BLUE, GREY, INK, ORANGE, PALE, SKY
from workbench.plots.speed.timings import ladder_times
from workbench.plots.style import Picture, picture


def ladder(run: Run | Results) -> Picture:
    """Times side by side, with the library's and the least that the card's ceilings allow."""
    return drawn_ladder(leaderboard_of(run, measure=True))


def roofline(run: Run | Results) -> Picture:
    return drawn_roofline(leaderboard_of(run, measure=True))


def drawn_ladder(board: Leaderboard) -> Picture:
    floor = board.ceilings.least_us(board.flops, board.nbytes) if board.ceilings else None
    return ladder_times(board.rungs, board.numpy, board.current, board.library, floor)


def drawn_roofline(board: Leaderboard) -> Picture:
    ceilings, flops = board.ceilings, board.flops
    if ceilings is None or not flops or not board.nbytes:
        raise ValueError(
            "No floating-point arithmetic was counted in this run, so there is nothing to place."
            if ceilings
            else "This card's ceilings could not be measured."
        )
    intensity, peak, bandwidth = flops / board.nbytes, ceilings.gflop_per_s, ceilings.gb_per_s
    roof, ridge = min(peak, intensity * bandwidth), peak / bandwidth
    timed = [(flops / each.us / 1e3, each) for each in (*board.rungs, board.library) if each and each.us]
    ours = [pair for pair in timed if pair[1] is board.current] or [
        pair for pair in timed if pair[1] is not board.library and not board.current
    ]
    headline = f"{'Memory' if intensity < ridge else 'Plain arithmetic'} allows {roof:,.0f} GFLOP/s"
    if ours:
        rate, best = max(ours, key=lambda pair: pair[0])
        verb = "would reach about" if best.estimate else "reaches"
        headline += f"; {best.name} {verb} {rate / roof:.{0 if rate > roof / 20 else 2}%}"
    detail = f"The ceilings were {ceilings.origin}, without tensor cores."
    if recorded := [each for _, each in timed if each.recorded]:
        detail += " The times are recorded." if len(recorded) == len(timed) else " Some times are recorded."
    if card := next((each.estimate.card for _, each in timed if each.estimate), None):
        detail += f" Hollow points are estimates for {card}."
    figure, axes = picture(headline, detail + " This kernel has no time here." * (not ours), height=4.1)
    left, right = min(intensity / 10, ridge / 100), max(intensity, ridge) * 30
    bottom, top = min([rate for rate, _ in timed] + [roof / 10]) / 2.5, max([rate for rate, _ in timed] + [peak]) * 2.5
    _draw_roof(axes, peak, bandwidth, left, right)
    axes.vlines(intensity, bottom, roof, color=GREY, linestyle=":")
    timed.sort(key=lambda pair: pair[0])
    heights = _spread([float(np.log(rate / bottom) / np.log(top / bottom)) for rate, _ in timed])
    for (rate, each), height in zip(timed, heights, strict=True):
        is_library, is_current = each is board.library, each is board.current
        colour = ORANGE if is_library else BLUE if is_current or not board.current else SKY
        axes.plot(
            intensity,
            rate,
            "D" if is_library else "o",
            color=colour,
            markerfacecolor="white" if each.estimate else colour,
            markersize=7,
            zorder=4 + is_current,
            gid=each.name,
        )
        axes.annotate(
            f"{each.label}: {'≈' * bool(each.estimate)}{rate:,.{0 if rate >= 10 else 2}f}",
            (intensity, rate),
            (1.02, height),
            textcoords="axes fraction",
            arrowprops={"arrowstyle": "-", "color": PALE, "relpos": (0, 0.5)},
            va="center",
            size=9.5,
            weight="bold" if is_current else "normal",
            parse_math=False,
            zorder=1,
        )
    axes.set(xlim=(left, right), ylim=(bottom, top), ylabel="GFLOP/s")
    axes.set_xlabel(f"FLOPs per byte that must move: {intensity:.3g} here")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(StrMethodFormatter("{x:,g}"))
        axis.set_minor_formatter(NullFormatter())
    return figure


def _draw_roof(axes: Axes, peak: float, bandwidth: float, left: float, right: float) -> None:
    """Draw the ceilings, labelled above and left of the ridge, clear of the points."""
    ridge = peak / bandwidth
    axes.loglog([left, ridge, right], [left * bandwidth, peak, peak], color=INK, linewidth=2)
    axes.hlines(peak, left, ridge, color=GREY, linewidth=0.8, linestyle="--")
    axes.annotate(f"arithmetic: {peak:,.0f} GFLOP/s", (left, peak), (5, 4), textcoords="offset points", color=INK)
    x, y = ridge / 10, peak / 9
    axes.text(
        x,
        y,
        f"memory: {bandwidth:,.0f} GB/s",
        rotation=np.degrees(np.arctan2(y, x)),
        rotation_mode="anchor",
        transform_rotates_text=True,
        ha="center",
        va="bottom",
        color=INK,
    )


def _spread(heights: list[float]) -> list[float]:
    """Moves rising heights apart, within 0 to 1, until their labels have room."""
    step = min(0.062, 1 / max(1, len(heights)))
    spread: list[float] = []
    for position, height in enumerate(reversed(heights)):
        ceiling = spread[-1] - step if spread else 0.97
        spread.append(max(min(height, ceiling), step * (len(heights) - 1 - position)))
    return spread[::-1]
