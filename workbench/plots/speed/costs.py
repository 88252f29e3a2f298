"""What the emulator counted for each variant, side by side."""

from collections.abc import Sequence

from matplotlib.ticker import EngFormatter

from workbench.core.counters import COSTS
from workbench.experiments.ladder import Rung
from workbench.plots.palette import BLUE, GREY, INK, VERMILION
from workbench.plots.style import Picture, grid_picture


def ladder_costs(rungs: Sequence[Rung]) -> Picture:
    detail = "Counted by the emulator. These are not times: caches and idle multiprocessors count too."
    detail += " Those with ≈ are scaled up from a sample." * any(
        each.is_sampled and each.cost(COSTS[0]) for each in rungs
    )
    figure, panels = grid_picture("What each variant asks of the card", detail, 1.15 + 0.27 * len(rungs), 1, len(COSTS))
    for axes, name in zip(panels, COSTS, strict=True):
        costs = [each.cost(name) for each in rungs]
        bars = axes.barh(range(len(rungs)), [each or 0 for each in costs], height=0.7, color=BLUE)
        axes.bar_label(
            bars,
            [
                "" if each is None else "≈" * rung.is_sampled + short_count(each)
                for each, rung in zip(costs, rungs, strict=True)
            ],
            padding=3,
            color=INK,
        )
        axes.set(xticks=[], xlim=(0, 1.4 * max(each or 1 for each in costs)), ylim=(len(rungs) - 0.4, -0.6))
        axes.set_title(name.replace("_", " "), size=10.5, loc="left", color=INK)
        axes.spines["bottom"].set_visible(False)
        axes.tick_params(length=0)
    first = panels[0]
    first.set_yticks(range(len(rungs)), [each.label for each in rungs], parse_math=False)
    for position, each in enumerate(rungs):
        if each.cost("warp_instructions") is None:
            failed = each.run and each.run.status == "failed"
            text = f"✗ {each.verdict}" if failed else "not counted" if each.verdict == "passed" else each.verdict
            first.text(
                0.02,
                position,
                text,
                transform=first.get_yaxis_transform(),
                va="center",
                color=VERMILION if failed else GREY,
            )
    return figure


def short_count(count: float) -> str:
    return EngFormatter(sep=" ").format_eng(float(f"{count:.3g}"))
