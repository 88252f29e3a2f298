"""A run's time, whether measured, recorded or estimated, and the work that it is the time of."""

from workbench.analysis.inspection import known_counters
from workbench.analysis.recorded import recorded_time
from workbench.core.card import H100
from workbench.core.outcome import Inspection
from workbench.core.result import Run, evidence, ladder_request
from workbench.core.time_model import TIME_MODEL, LaunchCounts
from workbench.core.timing import Timing
from workbench.ops.sizes import bytes_moved, flops_of
from workbench.ops.sources import is_edited


def own_timing(run: Run) -> tuple[Timing | None, bool]:
    """The run's time, or else the recorded one that may stand in for it, and whether it is that."""
    request = ladder_request(run)
    if run.timing or not request or is_edited(request) or run.device == "gpu" or run.status == "failed":
        return run.timing, False
    return recorded_time(request), True


def estimate_us(run: Run) -> float | None:
    """Its time on an H100 by the time model, if it passed and the emulator counted every launch."""
    launches, counted = evidence(run).launches, (evidence(run).inspection or Inspection()).by_launch
    if not run.ok or len(counted) != len(launches):
        return None
    counts = [
        LaunchCounts(each.blocks, each.threads_per_block, own) for each, own in zip(launches, counted, strict=True)
    ]
    return TIME_MODEL.estimate(counts, evidence(run).nbytes, H100).us


def work_of(run: Run) -> tuple[int, int]:
    """FLOPs, and the least bytes that must move. A kernel of one's own has its counted FLOPs and its buffers' bytes."""
    if request := ladder_request(run):
        return flops_of(request.operation, request.values), bytes_moved(request.operation, request.values)
    counters = known_counters(run)
    return counters.flops * counters.blocks_launched // counters.blocks_counted if counters else 0, evidence(run).nbytes
