"""Kernel times side by side."""

from collections.abc import Mapping, Sequence

from matplotlib.ticker import FuncFormatter, NullFormatter

from workbench.model.run import Run
from workbench.model.timing import Timing, format_time
from workbench.plots._style import BLUE, GREY, INK, PALE, VERMILION, Picture, picture
from workbench.studies.ladder import Rung


def timings(runs: Mapping[str, Run]) -> Picture:
    """The runs' times under their labels. A run that failed, or ran on the emulator, has no time."""
    if not runs:
        raise ValueError("There are no runs to draw.")
    return ladder_times([Rung(label, label, run, edited=False, recorded=None) for label, run in runs.items()])


def ladder_times(rungs: Sequence[Rung], numpy: Timing | None = None, current: str | None = None) -> Picture:
    timed = [(rung, rung.timing) for rung in rungs if rung.timing]
    figure, axes = picture(*_heading(timed, current), height=1.25 + 0.27 * (len(rungs) + bool(numpy)))
    rows = [(rung.label, rung.timing, rung) for rung in rungs] + (
        [("NumPy, on this CPU", numpy, None)] if numpy else []
    )
    for position, (_, timing, rung) in enumerate(rows):
        if timing:
            colour = BLUE if rung else GREY
            face = "white" if rung and rung.recorded else colour
            axes.axhline(position, color=PALE, linewidth=1, zorder=0)
            axes.errorbar(
                timing.median_us,
                position,
                xerr=timing.spread_us / 2,
                color=colour,
                marker="o" if rung else "D",
                markerfacecolor=face,
                markeredgewidth=1.8,
                markersize=7,
            )
            text = f"{format_time(timing.median_us)} ± {_share(timing)}"
            right = timing.median_us + timing.spread_us / 2
            axes.annotate(
                text,
                (right, position),
                (8, 0),
                textcoords="offset points",
                va="center",
                size=10,
                color=INK,
                bbox={"facecolor": "white", "edgecolor": "none", "pad": 1},
            )
        elif rung:
            failed = rung.run is not None and rung.run.status == "failed"
            axes.text(
                0.012,
                position,
                _why_untimed(rung),
                transform=axes.get_yaxis_transform(),
                va="center",
                size=10,
                color=VERMILION if failed else GREY,
            )
    axes.set_yticks(range(len(rows)), [label for label, _, _ in rows], parse_math=False)
    for label, rung in zip(axes.get_yticklabels(), rungs, strict=False):
        label.set_fontweight("bold" if rung.name == current else "normal")
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    if medians := [timing.median_us for _, timing, _ in rows if timing]:
        low, high = min(medians) / 2.5, max(medians) * 4
        axes.set(xscale="log", xlim=(low, high * (high / low) ** 0.22), xlabel="median time (log scale)")
        axes.xaxis.set_major_formatter(FuncFormatter(lambda us, _: f"{us / 1000:g} ms" if us >= 1000 else f"{us:g} µs"))
        axes.xaxis.set_minor_formatter(NullFormatter())
    else:
        axes.set_xticks([])
    return figure


def _heading(timed: list[tuple[Rung, Timing]], current: str | None) -> tuple[str, str]:
    if not timed:
        return (
            "No kernel time to show",
            "Times come from a GPU, or from a recording of an unedited kernel at a preset.",
        )
    own = [(rung, timing) for rung, timing in timed if rung.name == current]
    rung, timing = own[0] if own else min(timed, key=lambda pair: pair[1].median_us)
    headline = f"{rung.name} {'takes' if own or len(timed) == 1 else 'is fastest, at'} {format_time(timing.median_us)}"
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
    return f"✗ {rung.verdict}: not timed" if rung.run.status == "failed" else "refused"
