"""What a worker reports of one job."""

from dataclasses import dataclass, field
from typing import Literal

from workbench.core.counters import BufferTraffic, Counters
from workbench.core.finding import Finding
from workbench.core.job import Argument, Array
from workbench.core.trace import TracedLaunch

Inspected = Literal["full", "sampled", "none"]


@dataclass(frozen=True)
class BoundLaunch:
    """A launch as the driver would be asked for it."""

    kernel: str
    entry: str
    arguments: tuple[tuple[str, int, Argument], ...]
    """Each parameter's name, its alignment, and its value in the parameter's own type."""
    symbol_entries: dict[str, str]
    text: str
    """Its source, less any host code."""
    files: tuple[str, ...]
    """The files that its code came from."""
    has_dynamic_shared: bool


@dataclass(frozen=True)
class Inspection:
    """What the emulator saw of a run. It may have been made afterwards, and of a sample."""

    counters: Counters | None = None
    by_launch: list[Counters] = field(default_factory=list)
    trace: list[TracedLaunch] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    """Faults that the run itself did not report."""
    traffic: list[BufferTraffic] = field(default_factory=list)
    longest_thread: int = 0
    """The most instructions that any one thread ran."""


@dataclass(frozen=True)
class Outcome:
    findings: list[Finding] = field(default_factory=list)
    completed: bool = False
    """Whether every thread of every launch ran to its end."""
    changed: dict[str, Array] = field(default_factory=dict)
    """The buffers that the job wrote, of those it asked for, and its symbols."""
    stdout: str = ""
    notes: list[str] = field(default_factory=list)
    inspected: Inspected = "none"
    inspection: Inspection = field(default_factory=Inspection)
    effort: int = 0
    """What the emulator spent of its budget."""
    converted: dict[str, Array] = field(default_factory=dict)
    """What the job's untyped buffers and symbols became, once the signature was known."""
    as_bits: dict[str, str] = field(default_factory=dict)
    """The buffers of integers that hold 16-bit floats, each with its format's name."""
    bound: list[BoundLaunch] = field(default_factory=list)
    entries: dict[str, str] = field(default_factory=dict)
    """Each kernel's name in the module that ran, where the device has a compiler of its own."""
    context_lost: bool = False
    """The worker can no longer use the GPU."""
