"""The picture of a comparison or a sweep."""

from workbench.plots._costs import ladder_costs
from workbench.plots._style import Picture
from workbench.plots._sweeps import sweep_lines, sweep_maps
from workbench.plots._timings import ladder_times
from workbench.studies.ladder import COSTS
from workbench.studies.results import Results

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
        return ladder_times(rungs, results._numpy) if metric == "time" else ladder_costs(rungs)
    return (sweep_lines if len(results._varied) == 1 else sweep_maps)(rungs, results._varied, metric)
