"""How a candidate ended."""

import textwrap
from dataclasses import dataclass
from typing import Literal

from workbench.analysis.speed import estimate_us
from workbench.core.finding import Kind
from workbench.core.result import Run

Verdict = Literal["timed", "estimated", "wrong", "crashed", "timed out", "does not compile", "refused", "skipped"]

_FAILURES: dict[Kind, Verdict] = {
    "compile": "does not compile",
    "argument": "does not compile",
    "launch": "refused",
    "unsupported": "refused",
    "misaligned": "crashed",
    "out-of-bounds": "crashed",
    "assert": "crashed",
    "crash": "crashed",
    "timeout": "timed out",
    "race": "wrong",
    "uninitialized": "wrong",
    "barrier": "wrong",
    "mismatch": "wrong",
}
BROKEN = ("wrong", "crashed", "timed out", "does not compile")
_LONGEST_REASON = 240


@dataclass(frozen=True)
class CandidateResult:
    verdict: Verdict
    reason: str = ""
    us: float | None = None
    """Measured or estimated, as the verdict says."""
    spread_us: float = 0.0
    repeats: int = 0
    seconds: float = 0.0
    """The time limit that it ran under."""

    @classmethod
    def of(cls, run: Run, seconds: float) -> "CandidateResult":
        if run.reason:
            return cls("refused", one_line(run.reason))
        if not run.ok:
            finding = run.findings[0]
            return cls(_FAILURES[finding.kind], one_line(str(finding)), seconds=seconds)
        if run.timing:
            return cls("timed", "", run.timing.median_us, run.timing.spread_us, len(run.timing.samples))
        return cls("estimated", us=estimate_us(run))


def one_line(text: str) -> str:
    return textwrap.shorten(text.partition("\n")[0], _LONGEST_REASON, placeholder=" …")
