"""What `wb.tune` returns."""

import json
import os
from dataclasses import dataclass, field
from typing import Any, get_args

from workbench.model.job import Device
from workbench.model.timing import format_time
from workbench.ops.operation import Operation, Values
from workbench.ops.sizes import describe
from workbench.runner.pool import card_of
from workbench.studies.tables import aligned, as_csv, saved
from workbench.studies.tuning.candidates import Candidate
from workbench.studies.tuning.verdicts import Ending, Verdict

_VERSION = 1
_LEAST_NOISE = 0.01
CLEAR_LOSS = 1.5
"""A candidate this many times slower than the best so far is not timed closely."""


@dataclass(frozen=True)
class Entry:
    candidate: Candidate
    ending: Ending
    cached: bool = False


@dataclass(repr=False, eq=False)
class Tuning:
    _operation: Operation
    _values: Values
    device: Device
    _total: int
    complete: bool = False
    """False where the search was stopped, or its budget ran out."""
    notes: list[str] = field(default_factory=list)
    _entries: list[Entry] = field(default_factory=list)

    @property
    def rows(self) -> list[dict[str, Any]]:
        """The fastest first, and then the failures."""
        ranked = self._ranked
        return [self._row(each, ranked) for each in ranked]

    @property
    def best(self) -> dict[str, Any] | None:
        """The winner's variant and parameters, as keywords for `wb.run`. None if no candidate works."""
        if not (winner := self._winner):
            return None
        variant = winner.candidate.variant
        source = {"source": variant._text} if winner.candidate.is_own else {}
        return {"variant": variant._launched_as or variant.name, **winner.candidate.parameters, **source}

    def to_json(self, path: str | os.PathLike[str] | None = None) -> str:
        head = {"version": _VERSION, "operation": self._operation.name, "device": self.device}
        sizes = {name: self._values[name] for name in self._operation.sizes}
        found = {"complete": self.complete, "best": self.best, "notes": self.notes, "rows": self.rows}
        return saved(json.dumps(head | {"card": card_of(self.device).name, "sizes": sizes} | found, indent=2), path)

    def to_csv(self, path: str | os.PathLike[str] | None = None) -> str:
        return saved(as_csv(self.rows), path)

    @property
    def _ranked(self) -> list[Entry]:
        order = get_args(Verdict)
        return sorted(
            self._entries,
            # Of equals, one that is not known for its bug, and then the one with fewer surprises in its parameters.
            key=lambda each: (
                order.index(each.ending.verdict),
                each.ending.us or 0,
                bool(each.candidate.variant.fault),
                each.candidate.values != self._values,
                each.candidate.label,
            ),
        )

    @property
    def _winner(self) -> Entry | None:
        return next((each for each in self._ranked[:1] if each.ending.us), None)

    @property
    def _title(self) -> str:
        if not (winner := self._winner):
            return "No candidate works" if self.complete else "No candidate has worked so far"
        ties = sum(_ties(each.ending, winner.ending) for each in self._entries) - 1
        time = format_time(winner.ending.us or 0)
        claim = f"is fastest, at {time}" if self.device == "gpu" else f"is estimated to be fastest, at {time}"
        return f"{winner.candidate.label} {claim}" + f", in a tie with {ties} more" * bool(ties)

    @property
    def _caption(self) -> str:
        where = card_of("gpu").name if self.device == "gpu" else "the emulator"
        verdicts = [each.ending.verdict for each in self._entries]
        counts = ", ".join(f"{verdicts.count(each)} {each}" for each in get_args(Verdict) if each in verdicts)
        done = f"{len(verdicts)} of " * (len(verdicts) < self._total) + f"{self._total} candidates"
        subject = f"{self._operation.name} · {describe(self._operation, self._values, ())} · on {where}"
        return f"{subject} · {done}" + f": {counts}" * bool(counts)

    @property
    def _remarks(self) -> list[str]:
        estimated = "Times are estimates for an H100, from the emulator's counts. They rank; they do not measure."
        cached = sum(each.cached for each in self._entries)
        return [
            *[estimated] * (self.device == "cpu" and self._winner is not None),
            *[f"{cached} of these came from the cache."] * bool(cached),
            *self.notes,
        ]

    def _row(self, entry: Entry, ranked: list[Entry]) -> dict[str, Any]:
        candidate, ending, best = entry.candidate, entry.ending, ranked[0].ending
        is_timed, tie = ending.verdict == "timed", _ties(ending, best)
        reason = ending.reason
        if ending.us and best.us:
            reason = f"{ending.us / best.us:.{2 if ending.us < 10 * best.us else 0}f} times the best"
            if tie:
                reason = "the best" if entry is ranked[0] else "a tie with the best"
            elif is_timed and ending.us > CLEAR_LOSS * best.us and ending.repeats <= 3:
                reason += f"; dropped after {ending.repeats} repeats"
        if candidate.is_own and ending.verdict in ("wrong", "crashed"):
            reason += f" (It was launched as {candidate.variant._launched_as} is.)"
        return {
            "variant": candidate.variant.name,
            **{name: candidate.parameters.get(name) for name in self._operation.parameters},
            "verdict": ending.verdict,
            "reason": reason,
            "time_us": ending.us if is_timed else None,
            "spread_us": ending.spread_us if is_timed else None,
            "estimate_us": None if is_timed else ending.us,
            "tie": tie,
            "cached": entry.cached,
        }

    def __repr__(self) -> str:
        table = [
            (
                each.candidate.label,
                each.ending.verdict,
                format_time(us) if (us := each.ending.us) else "",
                row["reason"],
            )
            for each, row in zip(self._ranked, self.rows, strict=True)
        ]
        return "\n".join([self._title, self._caption, *aligned(table), *self._remarks])


def _ties(ending: Ending, best: Ending) -> bool:
    """Whether the middle halves of their times overlap."""
    if not (ending.us and best.us):
        return False
    return ending.us - best.us <= max(min(ending.spread_us + best.spread_us, 0.2 * best.us) / 2, _LEAST_NOISE * best.us)
