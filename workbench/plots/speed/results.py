"""The picture of a comparison or a sweep."""

from workbench.core.counters import COSTS
from workbench.experiments.leaderboard import leaderboard_of
from workbench.experiments.results import Results, record_of
from workbench.plots.speed.costs import ladder_costs
from workbench.plots.speed.roofline import drawn_ladder
from workbench.plots.speed.sweeps import sweep_lines, sweep_maps
from workbench.plots.style import Picture

_METRICS = ("time", *COSTS)


def results(results: Results, metric: str | None = None) -> Picture:
    """Draw a comparison or a sweep: by time where there are times, and else by the emulator's counts."""
    if not isinstance(results, Results) or not record_of(results).rungs:
        raise ValueError("There is nothing to draw. Pass what wb.compare or wb.sweep returned, with at least one run.")
    if metric not in (None, *_METRICS):
        raise ValueError(f"metric must be one of {', '.join(_METRICS)}, not {metric!r}.")
    rungs = record_of(results).rungs
    if metric is None:
        counted = any(each.cost("warp_instructions") for each in rungs)
        untimed = any(each.verdict == "passed" and not each.us for each in rungs)
        metric = "global_sectors" if counted and untimed else "time"
    if not record_of(results).varied:
        return drawn_ladder(leaderboard_of(results, measure=False)) if metric == "time" else ladder_costs(rungs)
    return (sweep_lines if len(record_of(results).varied) == 1 else sweep_maps)(
        rungs, record_of(results).varied, metric
    )


def comparing_pictures(compared: Results) -> list[Picture]:
    """A comparison's pictures: of times, counts, or both."""
    rungs = record_of(compared).rungs
    costs = [ladder_costs(rungs)] if any(each.cost("warp_instructions") for each in rungs) else []
    return costs if costs and not any(each.us for each in rungs) else [results(compared, "time"), *costs]
