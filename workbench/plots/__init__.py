"""Pictures of runs. Each function returns a matplotlib Figure and uses no global state."""

from workbench.plots.code import assembly, diff, source
from workbench.plots.correctness.alignment import alignment
from workbench.plots.correctness.bounds import bounds
from workbench.plots.correctness.crash_map import crash_map
from workbench.plots.correctness.errors import errors
from workbench.plots.correctness.origin import origin
from workbench.plots.correctness.race import race
from workbench.plots.speed.history import history
from workbench.plots.speed.losses import losses
from workbench.plots.speed.occupancy import occupancy
from workbench.plots.speed.results import results
from workbench.plots.speed.roofline import ladder, roofline
from workbench.plots.speed.time_parts import where_time_goes
from workbench.plots.speed.timings import timings
from workbench.plots.warps.banks import banks
from workbench.plots.warps.coalescing import coalescing
from workbench.plots.warps.divergence import divergence
from workbench.plots.warps.threads import threads

__all__ = [
    "alignment", "assembly", "banks", "bounds", "coalescing", "crash_map", "diff", "divergence", "errors", "history",
    "ladder", "losses", "occupancy", "origin", "race", "results", "roofline", "source", "threads", "timings",
    "where_time_goes",
]  # fmt: skip
