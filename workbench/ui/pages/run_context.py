"""A run with what its tabs need besides."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from workbench.analysis.estimates import known_estimate
from workbench.analysis.insights import Insight
from workbench.analysis.speed import own_timing
from workbench.core.estimate import stated
from workbench.core.job import spelled
from workbench.core.result import Run, evidence
from workbench.core.timing import Timing, format_time
from workbench.experiments.crash_map import CrashMap
from workbench.experiments.ladder import Rung


@dataclass
class RunContext:
    run: Run
    title: str
    """The variant and its sizes. Empty for a kernel that belongs to no operation."""
    timeout: float | None = None
    earlier: Sequence[Rung] = ()
    """Other variants that were timed at these sizes."""
    numpy: Callable[[], Timing | None] = lambda: None
    insights: list[Insight] = field(default_factory=list)
    maps: list[CrashMap] = field(default_factory=list)

    @property
    def caption(self) -> str:
        where = str(self.run.timing or f"on the {'GPU' if self.run.device == 'gpu' else 'emulator'}")
        timing, is_recorded = own_timing(self.run) if self.run.ok else (None, False)
        if timing and is_recorded:
            where += f" · {format_time(timing.median_us)}, recorded on an {timing.card}"
        elif not timing and self.run.ok and (guess := known_estimate(self.run)):
            where += f" · {stated(guess)}" if guess.us else " · no estimate of its time"
        return f"{self.title} · {where}" if self.title else where

    @property
    def label(self) -> str:
        """What tells it from a run beside it."""
        launches = (
            f"{each.kernel} · grid {spelled(each.grid, each.grid)}, block {spelled(each.block, each.block)}"
            for each in evidence(self.run).launches
        )
        return self.title or next(launches, self.caption)
