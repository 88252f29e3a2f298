"""How a candidate ended."""

import textwrap
from dataclasses import dataclass
from typing import Literal

from workbench.analysis.estimates import estimate_of, model_identity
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
    """The interquartile range, or the width of an estimate's range."""
    repeats: int = 0
    seconds: float = 0.0
    """The time limit that it ran under."""
    model: str = ""
    """What made its estimate. Empty for the first release's."""

    @classmethod
    def of(cls, run: Run, seconds: float) -> "CandidateResult":
        if run.reason:
            return cls("refused", one_line(run.reason))
        if not run.ok:
            finding = run.findings[0]
            return cls(_FAILURES[finding.kind], one_line(str(finding)), seconds=seconds)
        if run.timing:
            return cls("timed", "", run.timing.median_us, run.timing.spread_us, len(run.timing.samples))
        guess = estimate_of(run)
        if not (guess.us and guess.low_us and guess.high_us):
            return cls("skipped", one_line(f"it is right, but has no estimate. {guess.reason}"), seconds=seconds)
        return cls("estimated", us=guess.us, spread_us=guess.high_us - guess.low_us, model=model_identity())


def one_line(text: str) -> str:
    return textwrap.shorten(text.partition("\n")[0], _LONGEST_REASON, placeholder=" …")
