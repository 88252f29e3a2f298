"""A time or a count against one size, as lines, or against two, as maps."""

import itertools
from collections import Counter
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, ListedColormap, LogNorm
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from workbench.core.timing import format_time
from workbench.experiments.ladder import Rung
from workbench.plots.marks import draw_label
from workbench.plots.palette import BLUE, GREEN, GREY, INK, ORANGE, PALE, PURPLE, SKY, VERMILION
from workbench.plots.speed.costs import short_count
from workbench.plots.style import Picture, add_key, counted, grid_picture

_COLOURS = (BLUE, ORANGE, GREEN, PURPLE, SKY, INK)
_MARKERS = "osD^vP*"
_SHADES = LinearSegmentedColormap.from_list("cost", ["#dcedf8", SKY, "#004a75"])
_WITHOUT_VALUE = {"passed, no figure": "#cfe8dd", "refused": PALE, "failed": VERMILION}
_MOST_TICKS = 12
_WIDE_RANGE = 8


def sweep_lines(rungs: Sequence[Rung], varied: Sequence[str], metric: str) -> Picture:
    (name,), variants = varied, _by_variant(rungs)
    troubled = [label for label, own in variants.items() if any(each.verdict != "passed" for each in own)]
    strip = 0.24 * len(troubled)
    height = max(3.6, 1.3 + 0.24 * len(variants)) + strip
    figure, panels = grid_picture(*_heading(rungs, varied, metric), height, 1 + bool(troubled), 1)
    axes, sizes = panels[0], sorted({each.values[name] for each in rungs})
    for (label, own), colour, marker in zip(variants.items(), itertools.cycle(_COLOURS), itertools.cycle(_MARKERS)):
        own = sorted(own, key=lambda each: each.values[name])
        points = [each.values[name] for each in own], [_value(each, metric) for each in own]
        is_estimated = metric == "time" and any(each.estimate for each in own)
        axes.plot(
            *points,
            "--" if is_estimated else "-",
            color=colour,
            marker=marker,
            markersize=6.5,
            markerfacecolor="none",
            label=label,
        )
        if is_estimated:
            low, high = zip(*map(_ends, own), strict=True)
            axes.fill_between(points[0], low, high, color=colour, alpha=0.1, linewidth=0)
    values = [value for each in rungs if (value := _value(each, metric)) > 0]
    if values and max(values) > _WIDE_RANGE * min(values):
        axes.set_yscale("log")
        axes.yaxis.set_minor_formatter(NullFormatter())
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 3) if max(values) < 1000 * min(values) else (1,)))
    else:
        axes.set_ylim(0, 1.1 * max(values, default=1))
        axes.locator_params(axis="y", integer=metric != "time")
    axes.yaxis.set_major_formatter(_formatter(metric))
    axes.set_ylabel(metric.replace("_", " "))
    axes.grid(axis="y", color=PALE)
    key = axes.legend(axes.lines, variants, loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, fontsize=10)
    for text in key.get_texts():
        text.set_parse_math(False)
    if troubled:
        panels[1].get_gridspec().set_height_ratios([height - 1.3 - strip, strip])  # type: ignore[union-attr]
        panels[1].sharex(axes)
        axes.tick_params(labelbottom=False)
        _draw_troubles(panels[1], {label: variants[label] for label in troubled}, name)
    if sizes[0] and sizes[-1] >= _WIDE_RANGE * sizes[0] and len(set(np.diff(sizes))) > 1:
        axes.set_xscale("log")
    panels[-1].minorticks_off()
    ticks = sizes[:: -(-len(sizes) // (_MOST_TICKS if sizes[-1] < 10_000 else _MOST_TICKS // 2))]
    panels[-1].set_xticks(ticks, [f"{each:,}" for each in ticks])
    panels[-1].set_xlabel(name)
    return figure


def sweep_maps(rungs: Sequence[Rung], varied: Sequence[str], metric: str) -> Picture:
    variants = _by_variant(rungs)
    across, down = (sorted({each.values[name] for each in rungs}) for name in varied)
    cols = min(len(variants), 3 if len(across) <= 8 else 2 if len(across) <= 16 else 1)
    rows = -(-len(variants) // cols)
    height = 1.1 + rows * (0.95 + 0.25 * min(len(down), _MOST_TICKS))
    figure, panels = grid_picture(*_heading(rungs, varied, metric), height, rows, cols)
    values = [value for each in rungs if (value := _value(each, metric)) > 0]
    scale, seen = LogNorm(min(values, default=1), 1.01 * max(values, default=1)), set()
    for position, (axes, (label, own)) in enumerate(zip(panels, variants.items(), strict=False)):
        shades, kinds = np.full((2, len(down), len(across)), np.nan)
        for each in own:
            cell = down.index(each.values[varied[1]]), across.index(each.values[varied[0]])
            shades[cell] = _value(each, metric) or np.nan
            if np.isnan(shades[cell]):
                kinds[cell] = kind = {"passed": 0, "refused": 1}.get(each.verdict, 2)
                seen.add(kind)
                if kind == 2 and max(len(across), len(down)) <= 2 * _MOST_TICKS:
                    axes.text(cell[1] + 0.5, cell[0] + 0.5, "✗", ha="center", va="center", color="white")
            elif len(across) * cols <= 12 and len(down) <= _MOST_TICKS:
                ink = "white" if scale(shades[cell]) > 0.6 else INK
                draw_label(axes, cell[1] + 0.5, cell[0] + 0.5, _formatter(metric)(shades[cell]), ink, 7.5)
        mesh = axes.pcolormesh(shades, cmap=_SHADES, norm=scale, edgecolors="white", linewidth=0.5)
        colours = ListedColormap(list(_WITHOUT_VALUE.values()))
        axes.pcolormesh(kinds, cmap=colours, vmin=-0.5, vmax=2.5, edgecolors="white", linewidth=0.5)
        for axis, sizes, most in ((axes.xaxis, across, _MOST_TICKS // cols), (axes.yaxis, down, _MOST_TICKS)):
            step = -(-len(sizes) // most)
            axis.set_ticks(np.arange(0.5, len(sizes), step), [f"{each:,}" for each in sizes[::step]])
        axes.set_title(label, size=10.5, loc="left", color=INK, parse_math=False)
        axes.set(xlabel=varied[0], ylabel="" if position % cols else varied[1])
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
    for unused in panels[len(variants) :]:
        unused.set_visible(False)
    if values:
        ticks = np.unique(np.geomspace(min(values), max(values), 3))
        figure.colorbar(
            mesh, ax=panels, ticks=ticks, format=_formatter(metric), label=metric.replace("_", " "), aspect=12 * rows
        ).minorticks_off()
    key = [
        Patch(color=colour, label=text) for kind, (text, colour) in enumerate(_WITHOUT_VALUE.items()) if kind in seen
    ]
    if key:
        add_key(figure, key)
    return figure


def _draw_troubles(axes: Axes, variants: dict[str, list[Rung]], name: str) -> None:
    for position, own in enumerate(variants.values()):
        for failed, marker, colour in ((True, "x", VERMILION), (False, "_", GREY)):
            sizes = [
                each.values[name] for each in own if each.verdict != "passed" and (each.verdict != "refused") == failed
            ]
            axes.scatter(sizes, [position] * len(sizes), marker=marker, color=colour)
        verdicts = ", ".join(dict.fromkeys(each.verdict for each in own if each.verdict != "passed"))
        axes.text(1.02, position, verdicts, transform=axes.get_yaxis_transform(), va="center", color=GREY)
    axes.set_yticks(range(len(variants)), list(variants), parse_math=False)
    axes.set_ylim(len(variants) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)


def _by_variant(rungs: Sequence[Rung]) -> dict[str, list[Rung]]:
    return {label: [each for each in rungs if each.label == label] for label in dict.fromkeys(r.label for r in rungs)}


def _value(rung: Rung, metric: str) -> float:
    value = rung.cost(metric) if metric != "time" else rung.us
    return np.nan if value is None else value


def _ends(rung: Rung) -> tuple[float, float]:
    guess = rung.estimate
    return (guess.low_us or 0, guess.high_us or 0) if guess else (_value(rung, "time"),) * 2


def _formatter(metric: str) -> FuncFormatter:
    return FuncFormatter(lambda value, _: format_time(value) if metric == "time" else short_count(round(value)))


def _finding(rungs: Sequence[Rung], varied: Sequence[str], metric: str) -> str:
    name, measured = metric.replace("_", " "), [each for each in rungs if _value(each, metric) > 0]
    name = "estimated time" if metric == "time" and any(each.estimate for each in rungs) else name
    if failed := sum(each.verdict not in ("passed", "refused") for each in rungs):
        return f"{failed:,} of {len(rungs):,} runs fail; the {name} of the rest"
    if not measured:
        return f"No {name} to show against {' and '.join(varied)}"
    if len({each.name for each in measured}) == 1:
        values = [_value(each, metric) for each in measured]
        return f"{name.capitalize()}: from {_formatter(metric)(min(values))} to {_formatter(metric)(max(values))}"
    points: dict[tuple[int, ...], dict[str, tuple[float, float]]] = {}
    for each in measured:
        points.setdefault(tuple(each.values.values()), {})[each.name] = (
            _ends(each) if metric == "time" else (_value(each, metric),) * 2
        )
    leaders = [[variant for variant, (low, _) in own.items() if low <= min(own.values())[1]] for own in points.values()]
    winner, wins = Counter(sorted(itertools.chain(*leaders))).most_common(1)[0]
    ties = sum(winner in each and len(each) > 1 for each in leaders)
    least = "least" if metric == "time" else "fewest"
    if ties == len(points):
        return f"Variants tie for the {least} {name} at every point"
    return (
        f"{winner} has the {least} {name} at {wins} of {counted(len(points), 'point')}"
        + f", {ties} of them tied" * bool(ties)
    )


def _heading(rungs: Sequence[Rung], varied: Sequence[str], metric: str) -> tuple[str, str]:
    headline = _finding(rungs, varied, metric)
    if metric != "time":
        partly = ", partly from samples" * any(each.is_sampled and each.cost(metric) for each in rungs)
        return headline, f"Counted by the emulator{partly}, for the runs that passed. Not a time."
    timed = next((each for each in rungs if each.timing), None)
    if card := next((each.estimate.card for each in rungs if each.estimate), None):
        presets = ", but for presets with a recorded time" * bool(timed)
        return headline, f"Estimated for {card}, not measured{presets}. Overlapping ranges are a tie."
    if timed is None or timed.timing is None:
        return (
            f"Verdicts against {' and '.join(varied)}",
            "There are no times: those need a run that passed.",
        )
    origin = "Recorded on an {}, not measured here." if timed.recorded else "Measured on {}."
    return headline, origin.format(timed.timing.card)
