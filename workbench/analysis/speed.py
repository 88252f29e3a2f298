"""A run's time, whether measured, recorded or estimated, and the work that it is the time of."""

from workbench.analysis.estimates import known_estimate
from workbench.analysis.inspection import known_counters
from workbench.analysis.recorded import recorded_time
from workbench.core.estimate import costs_in
from workbench.core.result import Run, evidence, timed_request
from workbench.core.timing import Timing
from workbench.ops.sizes import bytes_moved, flops_of
from workbench.ops.sources import is_edited


def own_timing(run: Run) -> tuple[Timing | None, bool]:
    """The run's time, or else the recorded one that may stand in for it, and whether it is that."""
    request = timed_request(run)
    if run.timing or not request or is_edited(request) or run.device == "gpu" or run.status == "failed":
        return run.timing, False
    return recorded_time(request), True


def work_of(run: Run) -> tuple[int, int]:
    """FLOPs, and the least bytes that must move. With no formula, those counted so far, and its buffers'."""
    request, counters = timed_request(run), known_counters(run)
    nbytes = bytes_moved(request.operation, request.values) if request else evidence(run).nbytes
    if request and (flops := flops_of(request.operation, request.values)):
        return flops, nbytes
    if evidence(run).stands_for:
        return costs_in(guess).get("flops", 0) if (guess := known_estimate(run)) else 0, nbytes
    return counters.flops * counters.blocks_launched // counters.blocks_counted if counters else 0, nbytes
