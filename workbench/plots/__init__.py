"""Pictures of runs. Each function returns a matplotlib Figure and uses no global state."""

from workbench.plots._alignment import alignment
from workbench.plots._errors import errors
from workbench.plots._results import results
from workbench.plots._timings import timings

__all__ = ["alignment", "errors", "results", "timings"]
