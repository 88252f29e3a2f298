"""What a worker reports of one job."""

from dataclasses import dataclass, field
from typing import Literal

from workbench.model.counters import Counters
from workbench.model.finding import Finding
from workbench.model.job import Argument, Array
from workbench.model.trace import TracedLaunch

Inspected = Literal["full", "sampled", "none"]


@dataclass(frozen=True)
class BoundLaunch:
    """A launch as the driver would be asked for it."""

    kernel: str
    entry: str
    arguments: tuple[tuple[str, int, Argument], ...]
    """Each parameter's name, its offset in the parameter block, and its value in the parameter's own type."""
    symbol_entries: dict[str, str]
    text: str
    """Its source, less any host code."""
    files: tuple[str, ...]
    """That its code came from."""


@dataclass(frozen=True)
class Workload:
    """What the inspected blocks of one launch did, in the terms that decide its time."""

    blocks: int = 0
    instructions: int = 0
    """Of whole warps."""
    sectors: int = 0
    wavefronts: int = 0
    waits: int = 0
    """The times that a warp stopped for global memory."""
    global_atomics: int = 0
    shared_atomics: int = 0


@dataclass(frozen=True)
class Inspection:
    """What the emulator saw of a run. It may have been made afterwards, and of a sample."""

    findings: list[Finding]
    counters: Counters | None
    trace: list[TracedLaunch]


@dataclass
class Outcome:
    findings: list[Finding] = field(default_factory=list)
    completed: bool = False
    """Whether every thread of every launch ran to its end."""
    changed: dict[str, Array] = field(default_factory=dict)
    """The buffers that the job wrote, of those it asked for, and its symbols."""
    stdout: str = ""
    notes: list[str] = field(default_factory=list)
    inspected: Inspected = "none"
    counters: Counters | None = None
    effort: int = 0
    """What the emulator spent of its budget."""
    workloads: list[Workload] = field(default_factory=list)
    trace: list[TracedLaunch] = field(default_factory=list)
    converted: dict[str, Array] = field(default_factory=dict)
    """What the job's untyped buffers and symbols became, once the signature was known."""
    bound: list[BoundLaunch] = field(default_factory=list)
    context_lost: bool = False
    """The worker can no longer use the GPU."""


@dataclass(frozen=True)
class Progress:
    stage: str
    fraction: float | None = None
    executing: bool = False
    """A kernel is running, so the job's time limit applies and not the compiler's."""
