"""An estimated time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from workbench.core.finding import Finding
from workbench.core.timing import format_time


@dataclass(frozen=True, repr=False)
class Estimate:
    card: str
    us: float | None = None
    """None where there is no estimate. `reason` then says why."""
    low_us: float | None = None
    high_us: float | None = None
    limit: str | None = None
    parts: Mapping[str, float] = field(default_factory=dict)
    """Microseconds by cause, the largest first. They add up to `us`."""
    lines: Mapping[int, Mapping[str, float]] = field(default_factory=dict)
    """The same for each line of the source."""
    advice: str = ""
    notes: Sequence[str] = ()
    reason: str | None = None
    findings: Sequence[Finding] = ()
    _costs: Mapping[str, int] = field(default_factory=dict)

    def overlaps(self, other: "Estimate") -> bool:
        """Whether the two are a tie."""
        return 0 < (self.low_us or 0) <= (other.high_us or 0) and 0 < (other.low_us or 0) <= (self.high_us or 0)

    def __repr__(self) -> str:
        if self.us is None:
            return f"No estimate: {self.reason}"
        return "\n  ".join([f"{stated(self)}, limited by {self.limit}", *filter(None, [self.advice, *self.notes])])


def costs_in(estimate: Estimate) -> Mapping[str, int]:
    """The emulator's COSTS and its flops, scaled up from the sample."""
    return estimate._costs


def range_of(estimate: Estimate) -> str:
    low, high = format_time(estimate.low_us or 0), format_time(estimate.high_us or 0)
    return f"{low.removesuffix(' ' + high.split()[1])} to {high}"


def stated(estimate: Estimate) -> str:
    """The time in words that never pass for a measurement's."""
    return f"about {format_time(estimate.us or 0)} ({range_of(estimate)}), estimated for {estimate.card}"
