"""Pictures of runs. Each function returns a matplotlib Figure and uses no global state."""

from workbench.plots._alignment import alignment
from workbench.plots._banks import banks
from workbench.plots._bounds import bounds
from workbench.plots._coalescing import coalescing
from workbench.plots._crash_map import crash_map
from workbench.plots._divergence import divergence
from workbench.plots._errors import errors
from workbench.plots._history import history
from workbench.plots._losses import losses
from workbench.plots._occupancy import occupancy
from workbench.plots._race import race
from workbench.plots._results import results
from workbench.plots._roofline import ladder, roofline
from workbench.plots._source import assembly, diff, source
from workbench.plots._threads import threads
from workbench.plots._timings import timings

__all__ = [
    "alignment", "assembly", "banks", "bounds", "coalescing", "crash_map", "diff", "divergence", "errors", "history",
    "ladder", "losses", "occupancy", "race", "results", "roofline", "source", "threads", "timings",
]  # fmt: skip
