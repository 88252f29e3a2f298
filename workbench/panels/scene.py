"""A run with what its tabs need besides."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from workbench.model.run import Run
from workbench.model.timing import Timing
from workbench.studies.insights import Insight
from workbench.studies.ladder import Rung
from workbench.studies.neighbourhood import Neighbourhood


@dataclass
class Scene:
    run: Run
    title: str
    """The variant and its sizes. Empty for a kernel that belongs to no operation."""
    variant: str | None = None
    """As it was chosen, which may be a dispatcher."""
    timeout: float | None = None
    earlier: Sequence[Rung] = ()
    """Other variants that were timed at these sizes."""
    numpy: Callable[[], Timing | None] = lambda: None
    insights: list[Insight] = field(default_factory=list)
    maps: list[Neighbourhood] = field(default_factory=list)

    @property
    def caption(self) -> str:
        where = str(self.run.timing or f"on the {'GPU' if self.run.device == 'gpu' else 'emulator'}")
        return f"{self.title} · {where}" if self.title else where
