"""What `wb.tune` returns."""

import json
import math
import os
from dataclasses import dataclass, field
from typing import Any, get_args

from workbench.core.job import Device
from workbench.core.operation import Operation, Values, traits_of
from workbench.core.request import RunRequest
from workbench.core.time_model import card_name
from workbench.core.timing import format_time
from workbench.experiments.tuning.candidates import candidate_label, is_own
from workbench.experiments.tuning.verdicts import CandidateResult, Verdict
from workbench.ops.jobs import build_job
from workbench.ops.launching import launch_keywords
from workbench.ops.own.kernel import OwnKernel
from workbench.ops.sizes import describe, stated_sizes
from workbench.ops.sources import text_of
from workbench.runner.pool import card_of
from workbench.system.cards import find_profile
from workbench.system.tables import aligned, as_csv, saved

_VERSION = 1
_LEAST_NOISE = 0.01
CLEAR_LOSS = 1.5
"""A candidate this many times slower than the best so far is not timed closely."""


@dataclass(frozen=True)
class Entry:
    candidate: RunRequest
    result: CandidateResult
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
        """A dict per candidate: the fastest first, and then the failures."""
        ranked = ranking(self)
        return [self._row(each, ranked) for each in ranked]

    @property
    def best(self) -> dict[str, Any] | None:
        """The winner's variant and parameters, as keywords for `wb.run`. None if no candidate works."""
        if not (winner := self._winner):
            return None
        variant = winner.candidate.variant
        source = {"source": text_of(variant)} if is_own(winner.candidate) else {}
        return {"variant": traits_of(variant).launched_as or variant.name, **winner.candidate.tuned, **source}

    @property
    def launch(self) -> dict[str, Any] | None:
        """For a kernel of your own, the winner as keywords for `wb.launch`, to which you add `args`."""
        if not (isinstance(self._operation, OwnKernel) and (winner := self._winner)):
            return None
        launches = build_job(winner.candidate).launches
        return launch_keywords(launches[0]) if len(launches) == 1 else None

    def to_json(self, path: str | os.PathLike[str] | None = None) -> str:
        head = {"version": _VERSION, "operation": self._operation.name, "device": self.device}
        sizes = stated_sizes(self._operation, self._values)
        found = {"complete": self.complete, "best": self.best, "notes": self.notes, "rows": self.rows}
        return saved(json.dumps(head | {"card": card_of(self.device).name, "sizes": sizes} | found, indent=2), path)

    def to_csv(self, path: str | os.PathLike[str] | None = None) -> str:
        return saved(as_csv(self.rows), path)

    @property
    def _winner(self) -> Entry | None:
        return next((each for each in ranking(self)[:1] if each.result.us), None)

    def _row(self, entry: Entry, ranked: list[Entry]) -> dict[str, Any]:
        candidate, result, best = entry.candidate, entry.result, ranked[0].result
        is_timed, tie = result.verdict == "timed", _ties(result, best)
        reason = result.reason
        if result.us and best.us:
            reason = f"{result.us / best.us:.{2 if result.us < 10 * best.us else 0}f} times the best"
            if tie:
                reason = "the best" if entry is ranked[0] else "a tie with the best"
            elif is_timed and result.us > CLEAR_LOSS * best.us and result.repeats <= 3:
                reason += f"; dropped after {result.repeats} repeats"
        if is_own(candidate) and result.verdict in ("wrong", "crashed"):
            reason += f" (It was launched as {traits_of(candidate.variant).launched_as} is.)"
        return {
            "variant": candidate.variant.name,
            **{name: candidate.tuned.get(name) for name in self._operation.parameters},
            "verdict": result.verdict,
            "reason": reason,
            "time_us": result.us if is_timed else None,
            "spread_us": result.spread_us if is_timed else None,
            "estimate_us": None if is_timed else result.us,
            "tie": tie,
            "cached": entry.cached,
        }

    def __repr__(self) -> str:
        table = [
            (
                candidate_label(each.candidate),
                each.result.verdict,
                format_time(us) if (us := each.result.us) else "",
                row["reason"],
            )
            for each, row in zip(ranking(self), self.rows, strict=True)
        ]
        return "\n".join([tuning_title(self), tuning_caption(self), *aligned(table), *tuning_remarks(self)])


def _ties(result: CandidateResult, best: CandidateResult) -> bool:
    """Whether the middle halves of their times overlap, or the ranges of their estimates."""
    if not (result.us and best.us):
        return False
    if result.model:
        return _range(result)[0] <= _range(best)[1]
    return result.us - best.us <= max(min(result.spread_us + best.spread_us, 0.2 * best.us) / 2, _LEAST_NOISE * best.us)


def _range(result: CandidateResult) -> tuple[float, float]:
    """An estimate's range, whose ends are one factor from it either way."""
    half = result.spread_us / 2
    middle = math.hypot(half, result.us or 0)
    return middle - half, middle + half


def tuning_progress(tuning: Tuning) -> tuple[int, int]:
    """The candidates that have a result, and all that there are."""
    return len(tuning._entries), tuning._total


def usual_values(tuning: Tuning) -> Values:
    """Its sizes, with each parameter's first choice."""
    return tuning._values


def ranking(tuning: Tuning) -> list[Entry]:
    order = get_args(Verdict)
    return sorted(
        tuning._entries,
        # Of equals, one that is not known for its bug, and then the one with fewer surprises in its parameters.
        key=lambda each: (
            order.index(each.result.verdict),
            each.result.us or 0,
            bool(each.candidate.variant.fault),
            each.candidate.values != tuning._values,
            candidate_label(each.candidate),
        ),
    )


def tuning_title(tuning: Tuning) -> str:
    if not (winner := tuning._winner):
        return "No candidate works" if tuning.complete else "No candidate has worked so far"
    ties = sum(_ties(each.result, winner.result) for each in tuning._entries) - 1
    time = format_time(winner.result.us or 0)
    fastest = "fastest" if tuning.complete else "fastest so far"
    claim = f"is {fastest}, at {time}" if tuning.device == "gpu" else f"is estimated to be {fastest}, at {time}"
    return f"{candidate_label(winner.candidate)} {claim}" + f", in a tie with {ties} more" * bool(ties)


def tuning_caption(tuning: Tuning) -> str:
    where = card_of("gpu").name if tuning.device == "gpu" else "the emulator"
    verdicts = [each.result.verdict for each in tuning._entries]
    counts = ", ".join(f"{verdicts.count(each)} {each}" for each in get_args(Verdict) if each in verdicts)
    done = f"{len(verdicts)} of " * (len(verdicts) < tuning._total) + f"{tuning._total} candidates"
    sizes = describe(tuning._operation, tuning._values, ())
    subject = " · ".join(filter(None, [tuning._operation.name, sizes, f"on {where}"]))
    if isinstance(tuning._operation, OwnKernel):
        subject += f" · {tuning._operation.checker.summary}"
    return f"{subject} · {done}" + f": {counts}" * bool(counts)


def tuning_remarks(tuning: Tuning) -> list[str]:
    estimated = f"Times are estimates for {card_name(find_profile())}, not measurements. Overlapping ranges are a tie."
    cached = sum(each.cached for each in tuning._entries)
    return [
        *[estimated] * (tuning.device == "cpu" and tuning._winner is not None),
        *[f"{cached} of these came from the cache."] * bool(cached),
        *tuning.notes,
    ]
