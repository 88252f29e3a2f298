"""The picture of a comparison or a sweep."""

from workbench.plots._costs import ladder_costs
from workbench.plots._roofline import drawn_ladder
from workbench.plots._style import Picture
from workbench.plots._sweeps import sweep_lines, sweep_maps
from workbench.studies.ladder import COSTS
from workbench.studies.results import Results
from workbench.studies.standing import standing_of

_METRICS = ("time", *COSTS)


def results(results: Results, metric: str | None = None) -> Picture:
    """`metric` defaults to time where there are times, and else to what the emulator counted."""
    if not isinstance(results, Results) or not results._rungs:
        raise ValueError("There is nothing to draw. Pass what wb.compare or wb.sweep returned, with at least one run.")
    if metric not in (None, *_METRICS):
        raise ValueError(f"metric must be one of {', '.join(_METRICS)}, not {metric!r}.")
    rungs = results._rungs
    if metric is None:
        counted = any(each.cost("warp_instructions") for each in rungs)
        untimed = any(each.verdict == "passed" and not each.timing for each in rungs)
        metric = "global_sectors" if counted and untimed else "time"
    if not results._varied:
        return drawn_ladder(standing_of(results, measure=False)) if metric == "time" else ladder_costs(rungs)
    return (sweep_lines if len(results._varied) == 1 else sweep_maps)(rungs, results._varied, metric)


def comparing_pictures(compared: Results) -> list[Picture]:
    """Times, counts, or both."""
    rungs = compared._rungs
    costs = [ladder_costs(rungs)] if any(each.cost("warp_instructions") for each in rungs) else []
    return costs if costs and not any(each.timing for each in rungs) else [results(compared, "time"), *costs]
