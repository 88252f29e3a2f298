"""What a worker reports of one job."""

from dataclasses import dataclass, field

from workbench.model.finding import Finding
from workbench.model.job import Array

MOST_PRINTED_BYTES = 1 << 20


@dataclass
class Outcome:
    findings: list[Finding] = field(default_factory=list)
    completed: bool = False
    """Whether every thread of every launch ran to its end."""
    changed: dict[str, Array] = field(default_factory=dict)
    """The buffers that the job wrote, of those it asked for."""
    stdout: str = ""
    notes: list[str] = field(default_factory=list)
    context_lost: bool = False
    """The worker can no longer use the GPU."""


@dataclass(frozen=True)
class Progress:
    stage: str
    fraction: float | None = None
    executing: bool = False
    """A kernel is running, so the job's time limit applies and not the compiler's."""
