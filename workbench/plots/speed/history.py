"""A user's edits, and what each did to the time and the counters."""

import itertools
import math
from collections.abc import Sequence

from workbench.analysis.estimates import estimate_of
from workbench.analysis.history import Entry, change_between, entries_with
from workbench.analysis.inspection import inspection_of
from workbench.core.counters import COSTS
from workbench.core.result import Run
from workbench.core.time_model import USUAL_FACTOR
from workbench.core.timing import format_time
from workbench.plots.palette import BLUE, GREY, INK, SKY, VERMILION
from workbench.plots.speed.costs import short_count
from workbench.plots.style import Picture, grid_picture

_MOST_SHOWN = 12
_APART = USUAL_FACTOR**2
"""The ratio at which two estimates' usual ranges part."""


def history(runs: Run | Sequence[Run]) -> Picture:
    """Draw what each run changed. One from a panel or a `%%kernel` cell brings those before it."""
    if isinstance(runs, Run):
        entries = entries_with(runs)
    else:
        entries = [Entry.of(each, "") for each in runs if inspection_of(each) and (each.timing or estimate_of(each))]
        if len({tuple(a.shape for a in (*each.inputs.values(), *each.arrays) if a is not None) for each in runs}) > 1:
            raise ValueError("These runs have different sizes, so their times and counts cannot be compared.")
    if not entries:
        raise ValueError("This run has no history. Runs from a panel or a %%kernel cell do; or pass a list of runs.")
    edits = ["the first run", *(change_between(*pair) for pair in itertools.pairwise(entries))]
    labels = [f"{number}. {text}" for number, text in enumerate(edits, start=1)]
    shown, labels = entries[-_MOST_SHOWN:], labels[-_MOST_SHOWN:]
    columns = {name.replace("_", " "): [_cost(each, name, shown) for each in shown] for name in COSTS}
    card = next((each.card for each in reversed(shown) if each.card), None)
    is_estimated = any(each.estimate_us for each in shown if each.card == card)
    times = [each.time_us or each.estimate_us if each.card == card else None for each in shown]
    columns = {"estimated time" if is_estimated else "time": times} | columns
    columns = {name: values for name, values in columns.items() if any(values)} or {"": [None] * len(shown)}
    detail = "Each row names the first line that its edit changed. "
    origin = f"Times are estimates for {card}." if is_estimated else f"Times were measured on {card}."
    detail += origin if card else "These are counts, not times."
    detail += " The counts are of a sample of the blocks." * any(
        0 < each.blocks_counted < each.blocks_launched for each in shown
    )
    figure, panels = grid_picture(_headline(shown, columns), detail, 1.3 + 0.3 * len(shown), 1, len(columns))
    for axes, (name, values) in zip(panels, columns.items(), strict=True):
        bars = axes.barh(
            range(len(shown)), [each or 0 for each in values], 0.7, color=[SKY] * (len(shown) - 1) + [BLUE]
        )
        texts = ["" if each is None else format_time(each) if "time" in name else short_count(each) for each in values]
        axes.bar_label(bars, texts, padding=2, size=9, color=INK)
        axes.set(
            xticks=[],
            xlim=(0, (1.2 + 0.25 * len(columns)) * max(each or 1e-9 for each in values)),
            ylim=(len(shown) - 0.4, -0.6),
        )
        axes.set_title(name.replace(" ", "\n"), size=10, loc="left", color=INK)
        axes.spines["bottom"].set_visible(False)
        axes.tick_params(length=0)
    panels[0].set_yticks(
        range(len(shown)),
        [each.ljust(max(map(len, labels))) for each in labels],
        family="monospace",
        size=8,
        parse_math=False,
    )
    for position, each in enumerate(shown):
        if each.verdict != "passed":
            across, colour = panels[0].get_yaxis_transform(), GREY if each.verdict == "refused" else VERMILION
            panels[0].text(
                0.03,
                position,
                f"✗ {each.verdict}",
                transform=across,
                va="center",
                color=colour,
                size=9,
                in_layout=False,
            )
    return figure


def _cost(entry: Entry, name: str, among: Sequence[Entry]) -> float | None:
    """An entry's cost, if it counted as many blocks as the latest, and so can be compared with it."""
    latest = next((each.blocks_counted for each in reversed(among) if each.blocks_counted), 0)
    return entry.costs.get(name) if entry.blocks_counted == latest else None


def _headline(entries: Sequence[Entry], columns: dict[str, list[float | None]]) -> str:
    if entries[-1].verdict != "passed":
        return f"The latest run fails: {entries[-1].verdict}"
    changes = {}
    for name, (*earlier, now) in columns.items():
        if now is not None and (before := next((each for each in reversed(earlier) if each is not None), None)):
            changes[name] = now / before - 1
    if not changes:
        return "Edit the kernel and run it again to see what changes" if len(entries) == 1 else "The latest run passes"
    if len(changes) > 1 and 1 / _APART < 1 + changes.get("estimated time", math.inf) < _APART:
        del changes["estimated time"]  # a tie
    times = [each for each in changes if "time" in each]
    name = times[0] if times else max(changes, key=lambda each: abs(changes[each]))
    if abs(changes[name]) < 0.005:
        return f"The latest edit leaves the {'time as it was' if name == 'time' else 'counts as they were'}"
    return f"The latest edit {'cuts' if changes[name] < 0 else 'raises'} the {name} by {abs(changes[name]):.0%}"
