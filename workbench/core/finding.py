"""Something wrong with a kernel or its launch."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Literal

from workbench.core.card import WARP
from workbench.core.job import Dim3

Kind = Literal[
    "compile", "argument", "launch", "misaligned", "out-of-bounds", "race", "uninitialized",
    "barrier", "assert", "timeout", "mismatch", "unsupported", "crash", "leak",
]  # fmt: skip
Severity = Literal["error", "warning"]
_LONGEST_QUOTE = 200


@dataclass(frozen=True)
class FaultingAccesses:
    """What the threads of one block asked of one buffer in the instruction that faulted."""

    verb: str
    width: int
    offsets: tuple[int, ...]
    """Distinct byte offsets from the buffer's start, sound ones included."""
    culprit: int
    """The offset that the finding names."""
    base_address: int
    shape: tuple[int, ...]
    itemsize: int
    size: int = 0
    """The buffer's, in bytes."""
    by_thread: tuple[tuple[int, int], ...] = ()
    """Each thread of the block that took part, and its offset."""
    is_survived: bool = False
    """It fell so near its buffer that a card would have gone on, as the emulator then did."""
    is_row: bool = False
    """The offsets and the size are those of one row of the buffer."""

    @property
    def row_bytes(self) -> int:
        """A row's bytes, or zero for a buffer with no rows."""
        return self.shape[-1] * self.itemsize if len(self.shape) > 1 else 0

    @property
    def rows_misalign(self) -> bool:
        """Whether the culprit is well placed within its row, so that the row's start is to blame."""
        return bool(self.row_bytes and self.culprit % self.width and not self.culprit % self.row_bytes % self.width)


@dataclass(frozen=True)
class RacingAccess:
    """One of the two accesses of a race."""

    who: str
    """The thread as a message names it, without its block."""
    block: int
    thread: int
    line: int | None
    verb: str
    barriers_passed: int
    barrier_lines: list[int | None]
    """Of its block's first barriers, in order. The emulator adds to it until the block has ended."""


@dataclass(frozen=True)
class Race:
    element: str
    first: RacingAccess
    """As the emulator happened to run them."""
    second: RacingAccess
    threads_per_block: int
    is_same_value: bool
    """Both write one value, so that their order cannot matter."""

    @property
    def is_in_one_warp(self) -> bool:
        return len({(each.block, each.thread // WARP) for each in (self.first, self.second)}) == 1


class Breakdown(Enum):
    """Why the workbench itself ended a job. Neither says that the kernel is wrong."""

    WORKER_LOST = "The worker died, or stalled while no kernel was running."
    COMPILE_LIMIT = "The compiler was stopped at a limit, which a quieter machine may not meet."


Cause = FaultingAccesses | Race | Breakdown


@dataclass(frozen=True)
class Finding:
    kind: Kind
    message: str
    severity: Severity = "error"
    line: int | None = None
    block: Dim3 | None = None
    thread: Dim3 | None = None
    buffer: str | None = None
    count: int = 1
    file: str | None = None
    """That `line` is in. Only a whole program's findings have one."""
    _cause: Cause | None = field(default=None, repr=False, compare=False)
    _for_caller: str = field(default="", repr=False, compare=False)
    """The part of the message that is advice which only the launch's caller can follow."""

    def __str__(self) -> str:
        return f"{label_of(self)}: {self.message}"


def label_of(finding: Finding) -> str:
    label = finding.kind if finding.severity == "error" else f"{finding.kind} (warning)"
    return f"{label}, line {finding.line}" if finding.line else label


def quoted(finding: Finding, source: str) -> str:
    """The finding's line with its number, or nothing where it has none."""
    lines = source.split("\n")[finding.line - 1 : finding.line] if finding.line else []
    return f"{finding.line:>3} │ {lines[0].strip()[:_LONGEST_QUOTE]}" if lines else ""


def cause_of(finding: Finding) -> Cause | None:
    """What lies behind a finding, as a typed value. Decisions and pictures read this, never the message."""
    return finding._cause


def with_fixed_launch(findings: Iterable[Finding], on_arguments: str, on_others: str = "") -> list[Finding]:
    """The findings for a reader who edits the kernel but not its launch. `on_arguments` is their advice on those."""

    def reworded(finding: Finding) -> Finding:
        advice = on_arguments if finding.kind == "argument" else on_others
        return replace(finding, message=finding.message.replace(finding._for_caller, advice), _for_caller="")

    return [reworded(each) if each._for_caller else each for each in findings]


def lost_worker(*findings: Finding) -> bool:
    return any(each._cause is Breakdown.WORKER_LOST for each in findings)


class Rejected(Exception):
    """Carries findings from where they end a job to where the job's outcome is put together."""

    def __init__(self, *findings: Finding) -> None:
        super().__init__(*findings)
        self.findings = findings


def has_error(findings: Iterable[Finding]) -> bool:
    return any(finding.severity == "error" for finding in findings)
