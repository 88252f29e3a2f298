"""Kernel times side by side."""

import textwrap
from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter

from workbench.core.result import Run
from workbench.core.timing import Timing, format_time
from workbench.experiments.ladder import Rung
from workbench.plots.palette import BLUE, GREY, INK, ORANGE, SKY, VERMILION
from workbench.plots.style import Picture, picture

_WIDEST_RANGE = 50
_OVER_THE_LINE = {"facecolor": "white", "edgecolor": "none", "pad": 1}


def timings(runs: Mapping[str, Run]) -> Picture:
    """The runs' times under their labels. A run that failed, or ran on the emulator, has no time."""
    if not isinstance(runs, Mapping):
        raise ValueError('timings takes runs by their labels, such as {"mine": run}.')
    if not runs:
        raise ValueError("There are no runs to draw.")
    return ladder_times([Rung(label, label, run) for label, run in runs.items()])


def ladder_times(
    rungs: Sequence[Rung],
    numpy: Timing | None = None,
    current: Rung | None = None,
    library: Rung | None = None,
    floor_us: float | None = None,
) -> Picture:
    timed = [(rung, rung.timing) for rung in rungs if rung.timing and _is_drawn(rung, current)]
    peers = [(f"{library.label}{' (recorded)' * bool(library.recorded)}", library.timing, ORANGE)] if library else []
    peers += [("NumPy, on this CPU", numpy, GREY)] if numpy else []
    labels = [rung.label for rung in rungs] + [label for label, _, _ in peers]
    all_timed = all(rung.timing for rung in rungs if rung.verdict in ("passed", "refused") and not rung.need)
    headline, detail = _heading(timed, current, all_timed)
    if (
        library
        and library.timing
        and timed
        and not current
        and library.timing.median_us < min(each.median_us for _, each in timed)
    ):
        headline = f"Of ours, {headline}; {library.label} is faster"
    if floor_us and (not timed or floor_us < min(timing.median_us for _, timing in timed) / _WIDEST_RANGE):
        floor_us = None  # it would lie on the axis
    if floor_us:
        detail += (
            f" The dotted line, {format_time(floor_us)}, is the least that its ceilings allow without tensor cores."
        )
    figure, axes = picture(headline, detail, height=1.25 + 0.27 * len(labels))
    on_a_card = [timing.median_us for timing in (*(t for _, t in timed), library and library.timing) if timing]
    slowest = _axis_end(on_a_card or [numpy.median_us if numpy else 0])
    for position, rung in enumerate(rungs):
        if rung.timing and _is_drawn(rung, current):
            _bar(axes, position, rung.timing, BLUE if current is None or rung is current else SKY, slowest)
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
        axes.set(xlim=(0, 1.6 * slowest), xlabel=f"median time ({unit})")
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


def _bar(axes: Axes, position: int, timing: Timing, colour: str, slowest: float) -> None:
    """Draw one bar. It is cut short, and says so, where it would flatten the others."""
    spread = " (one call)" if len(timing.samples) == 1 else f" ± {_share(timing)}"
    text, end = format_time(timing.median_us) + spread, timing.median_us
    if end > 1.1 * slowest:
        axes.barh(position, 1.6 * slowest, height=0.7, color=colour)
        ink = INK if colour == SKY else "white"
        axes.text(1.58 * slowest, position, f"{text}, off the scale →", ha="right", va="center", color=ink)
    else:
        axes.barh(position, end, height=0.7, color=colour, xerr=timing.spread_us / 2, ecolor=INK)
        axes.text(
            end + timing.spread_us / 2 + 0.025 * slowest, position, text, va="center", color=INK, bbox=_OVER_THE_LINE
        )


def _heading(timed: list[tuple[Rung, Timing]], current: Rung | None, all_timed: bool) -> tuple[str, str]:
    if not timed:
        return (
            "No kernel time to show",
            "Times come from a GPU, or from a recording of an unedited kernel at a preset.",
        )
    own = [(rung, timing) for rung, timing in timed if rung is current]
    if current and not own:
        return (
            f"{current.name} has no time here",
            "Times come from a GPU, or from a recording of an unedited kernel at a preset."
            + " The others' are recorded." * bool(timed[0][0].recorded),
        )
    rung, timing = own[0] if own else min(timed, key=lambda pair: pair[1].median_us)
    rank = "is fastest, at" if all_timed else "is fastest of those timed, at"
    headline = f"{rung.name} {'takes' if own or len(timed) == 1 else rank} {format_time(timing.median_us)}"
    if rung.recorded:
        return (
            f"{headline} (recorded)",
            f"Recorded on an {timing.card}, not measured here. ± is half the interquartile range.",
        )
    return headline, f"Measured on {timing.card}. ± is half the interquartile range."


def _share(timing: Timing) -> str:
    share = timing.spread_us / 2 / timing.median_us
    return f"{share:.1%}" if share < 0.1 else f"{share:.0%}"


def _why_untimed(rung: Rung) -> str:
    if rung.run is None or rung.run.ok:
        return "✓ passed; " + ("an edited kernel has no recorded time" if rung.edited else "no time without a GPU")
    return (
        f"✗ {rung.verdict}: not timed"
        if rung.run.status == "failed"
        else textwrap.shorten(f"refused: {rung.need.rstrip('.')}", 70, placeholder="…")
        if rung.need
        else "refused"
    )
