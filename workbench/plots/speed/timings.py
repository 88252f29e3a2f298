"""Kernel times side by side."""

import textwrap
from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter

from workbench.analysis.estimates import estimate_of
from workbench.core.estimate import Estimate
from workbench.core.result import Run
from workbench.core.timing import Timing, format_time
from workbench.experiments.ladder import Rung
from workbench.plots.palette import BLUE, GREY, INK, ORANGE, SKY, VERMILION
from workbench.plots.style import Picture, picture

_WIDEST_RANGE, _ROOM = 50, 1.8
_OVER_THE_LINE = {"facecolor": "white", "edgecolor": "none", "pad": 1}


def timings(runs: Mapping[str, Run]) -> Picture:
    """The runs' times under their labels. A run that failed has no time."""
    if not isinstance(runs, Mapping):
        raise ValueError('timings takes runs by their labels, such as {"mine": run}.')
    if not runs:
        raise ValueError("There are no runs to draw.")
    return ladder_times([Rung(label, label, run, estimate=_estimate(run)) for label, run in runs.items()])


def _estimate(run: Run) -> Estimate | None:
    return guess if run.ok and not run.timing and (guess := estimate_of(run)).us else None


def ladder_times(
    rungs: Sequence[Rung],
    numpy: Timing | None = None,
    current: Rung | None = None,
    library: Rung | None = None,
    floor_us: float | None = None,
) -> Picture:
    timed = [(rung, rung.us) for rung in rungs if rung.us and _is_drawn(rung, current)]
    peers = [(f"{library.label}{' (recorded)' * bool(library.recorded)}", library.timing, ORANGE)] if library else []
    peers += [("NumPy, on this CPU", numpy, GREY)] if numpy else []
    labels = [rung.label for rung in rungs] + [label for label, _, _ in peers]
    all_timed = all(rung.us for rung in rungs if rung.verdict in ("passed", "refused") and not rung.need)
    headline, detail = _heading(timed, current, all_timed)
    if library and library.timing and timed and not current and library.timing.median_us < min(us for _, us in timed):
        headline = f"Of ours, {headline}; {library.label} is faster"
    if floor_us and (not timed or floor_us < min(us for _, us in timed) / _WIDEST_RANGE):
        floor_us = None  # it would lie on the axis
    if floor_us:
        detail += (
            f" The dotted line, {format_time(floor_us)}, is the least that its ceilings allow without tensor cores."
        )
    figure, axes = picture(headline, detail, height=1.25 + 0.27 * len(labels))
    on_a_card = [us for us in (*(us for _, us in timed), library.us if library else None) if us]
    slowest = _axis_end(on_a_card or [numpy.median_us if numpy else 0])
    for position, rung in enumerate(rungs):
        if (time := rung.timing or rung.estimate) and _is_drawn(rung, current):
            _bar(axes, position, time, BLUE if current is None or rung is current else SKY, slowest)
        else:
            colour = VERMILION if rung.run and rung.run.status == "failed" else GREY
            across = axes.get_yaxis_transform()
            axes.text(
                0.012, position, _why_untimed(rung), parse_math=False, transform=across, va="center", color=colour
            )
    for position, (_, timing, colour) in enumerate(peers, start=len(rungs)):
        if timing:
            _bar(axes, position, timing, colour, slowest)
    if floor_us:
        axes.axvline(floor_us, color=INK, linestyle=":", linewidth=1.2)
    axes.set_yticks(range(len(labels)), labels, parse_math=False)
    for label, rung in zip(axes.get_yticklabels(), rungs, strict=False):
        label.set_fontweight("bold" if rung is current else "normal")
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    if slowest:
        unit, scale = ("ms", 1000) if slowest >= 1000 else ("µs", 1)
        axes.set(xlim=(0, _ROOM * slowest), xlabel=f"time ({unit})")
        axes.xaxis.set_major_formatter(FuncFormatter(lambda us, _: f"{us / scale:g}"))
    else:
        axes.set_xticks([])
    return figure


def _is_drawn(rung: Rung, current: Rung | None) -> bool:
    """Whether its time gets a bar. In a comparison, one that refused to run gives its reason instead."""
    return current is not None or not rung.need


def _axis_end(times: list[float]) -> float:
    """The slowest time that leaves the fastest bar visible."""
    return max(each for each in times if each <= _WIDEST_RANGE * min(times))


def _bar(axes: Axes, position: int, time: Timing | Estimate, colour: str, slowest: float) -> None:
    """Draw one bar, hatched for an estimate. It is cut short, and says so, where it would flatten the others."""
    if isinstance(time, Estimate):
        us, low, high = time.us or 0, time.low_us or 0, time.high_us or 0
        text, style = f"about {format_time(us)}", {"facecolor": "white", "edgecolor": colour, "hatch": "/////"}
    else:
        us, low, high = time.median_us, time.median_us - time.spread_us / 2, time.median_us + time.spread_us / 2
        text, style = (
            format_time(us) + (" (one call)" if len(time.samples) == 1 else f" ± {_share(time)}"),
            {"color": colour},
        )
    axes.barh(position, _ROOM * slowest if us > 1.1 * slowest else us, height=0.7).patches[0].set(**style)
    if us > 1.1 * slowest:
        axes.text(
            (_ROOM - 0.03) * slowest,
            position,
            f"{text}, off the scale →",
            ha="right",
            va="center",
            color=INK,
            bbox=_OVER_THE_LINE,
        )
    else:
        axes.hlines(position, low, high, color=INK)
        axes.text(high + 0.025 * slowest, position, text, va="center", color=INK, bbox=_OVER_THE_LINE)


def _origin(rung: Rung) -> str:
    if rung.timing is None:
        return f"Hatched bars are estimates for {rung.estimate and rung.estimate.card}, each with its range."
    origin = "Recorded on an {}, not measured here." if rung.recorded else "Measured on {}."
    return f"{origin.format(rung.timing.card)} ± is half the interquartile range."


def _heading(timed: list[tuple[Rung, float]], current: Rung | None, all_timed: bool) -> tuple[str, str]:
    own = [pair for pair in timed if pair[0] is current]
    detail = " ".join(sorted({_origin(each) for each, _ in timed}, reverse=True))
    if not timed or (current and not own):
        headline = f"{current.name} has no time here" if current and timed else "No kernel time to show"
        return headline, f"Only a kernel that is right has a time. {detail}"
    rung, us = own[0] if own else min(timed, key=lambda pair: pair[1])
    rank = "is fastest, at" if all_timed else "is fastest of those timed, at"
    verb = "takes" if own or len(timed) == 1 else rank
    headline = f"{rung.name} {verb} {'about ' * bool(rung.estimate)}{format_time(us)}"
    ties = sum(bool(rung.estimate and each.estimate and rung.estimate.overlaps(each.estimate)) for each, _ in timed) - 1
    headline += " (recorded)" if rung.recorded else " (estimated)" * bool(rung.estimate)
    return headline + f", in a tie with {ties} more" * (ties > 0 and not own), detail


def _share(timing: Timing) -> str:
    share = timing.spread_us / 2 / timing.median_us
    return f"{share:.1%}" if share < 0.1 else f"{share:.0%}"


def _why_untimed(rung: Rung) -> str:
    if rung.run is None or rung.run.ok:
        return "✓ passed, with no time"
    return (
        f"✗ {rung.verdict}: not timed"
        if rung.run.status == "failed"
        else textwrap.shorten(f"refused: {rung.need.rstrip('.')}", 70, placeholder="…")
        if rung.need
        else "refused"
    )
