"""What `wb.compare` and `wb.sweep` return."""

import json
import os
from dataclasses import dataclass, field
from typing import Any

from workbench.core.counters import COSTS
from workbench.core.estimate import range_of
from workbench.core.job import Device
from workbench.core.operation import Operation, Values
from workbench.core.result import Run, evidence
from workbench.core.timing import Timing, format_time
from workbench.experiments.ladder import Rung
from workbench.ops.number_formats import stated_format
from workbench.ops.own.kernel import OwnKernel, has_reference
from workbench.ops.sizes import bytes_moved, describe, flops_of
from workbench.system.tables import aligned, as_csv, saved

_VERSION = 1


@dataclass
class Record:
    """What an experiment has run so far."""

    operation: Operation
    fixed: Values
    varied: tuple[str, ...] = ()
    rungs: list[Rung] = field(default_factory=list)
    numpy: Timing | None = None


@dataclass(repr=False, eq=False)
class Results:
    _record: Record
    device: Device
    complete: bool = False
    """False where the experiment was stopped early."""

    @property
    def runs(self) -> dict[Any, Run]:
        """Each run by its variant, and for a sweep by the values that were varied too."""
        return {
            (each.name, *(each.values[name] for name in self._record.varied))
            if self._record.varied
            else each.name: each.run
            for each in self._record.rungs
            if each.run
        }

    @property
    def rows(self) -> list[dict[str, Any]]:
        return [self._row(each) for each in self._record.rungs]

    def to_json(self, path: str | os.PathLike[str] | None = None) -> str:
        head = {
            "version": _VERSION,
            "operation": self._record.operation.name,
            "device": self.device,
            "varied": self._record.varied,
        }
        numpy = self._record.numpy.median_us if self._record.numpy else None
        return saved(
            json.dumps(head | {"complete": self.complete, "numpy_us": numpy, "rows": self.rows}, indent=2), path
        )

    def to_csv(self, path: str | os.PathLike[str] | None = None) -> str:
        return saved(as_csv(self.rows), path)

    def _row(self, rung: Rung) -> dict[str, Any]:
        run, timing = rung.run or Run(self.device), rung.timing
        flops, nbytes = (
            count(self._record.operation, rung.values) if timing else 0 for count in (flops_of, bytes_moved)
        )
        return {
            "variant": rung.name,
            **rung.values,
            **stated_format(self._record.operation),
            "status": run.status,
            "verdict": rung.verdict,
            "time_us": timing and timing.median_us,
            "spread_us": timing and timing.spread_us,
            "recorded": rung.recorded is not None,
            "card": timing and timing.card,
            "gflop_per_s": flops / timing.median_us / 1e3 if timing and flops else None,
            "gb_per_s": nbytes / timing.median_us / 1e3 if timing else None,
            **{name: rung.cost(name) for name in COSTS},
            "message": run.reason or (str(run.findings[0]) if run.findings else ""),
            **{f"estimate_{end}": rung.estimate and getattr(rung.estimate, end) for end in ("us", "low_us", "high_us")},
            "estimate_card": rung.estimate and rung.estimate.card,
            "counts_sampled": rung.is_sampled and rung.cost("warp_instructions") is not None,
        }

    def __repr__(self) -> str:
        return "\n".join(
            [
                f"{results_title(self)}: {results_caption(self)}",
                *aligned(results_table(self)),
                *shared_refusal(self),
                *origins_of_times(self),
            ]
        )


def record_of(results: Results) -> Record:
    return results._record


def results_title(results: Results) -> str:
    verdicts = [each.verdict for each in results._record.rungs]
    refused, what = verdicts.count("refused"), "runs" if results._record.varied else "variants"
    operation = results._record.operation
    what = "versions" if isinstance(operation, OwnKernel) and what == "variants" else what
    title = (
        f"{verdicts.count('passed')} of {len(verdicts)} {what} {'match NumPy' if has_reference(operation) else 'pass'}"
    )
    title += f"; {refused} not run" * bool(refused)
    title = title if refused < len(verdicts) else "Not run"
    return title if results.complete else f"Stopped early: {title}"


def results_caption(results: Results) -> str:
    where = "on the GPU" if results.device == "gpu" else "on the emulator"
    if any(each.run and evidence(each.run).stands_for for each in results._record.rungs):
        where += ", which checked smaller sizes where these are too large for it"
    operation, fixed = results._record.operation, results._record.fixed
    if not isinstance(operation, OwnKernel):
        return " · ".join(filter(None, [operation.name, describe(operation, fixed), where]))
    return " · ".join(filter(None, [operation.name, describe(operation, fixed, ()), where, operation.checker.summary]))


def results_table(results: Results) -> list[list[str]]:
    """The results as rows of text, headings first. A column with nothing in it is left out."""
    rows = [
        [
            "variant",
            *results._record.varied,
            "verdict",
            "time",
            "GFLOP/s",
            "GB/s",
            *(c.replace("_", " ") for c in COSTS),
            "",
        ]
    ]
    for each, row in zip(results._record.rungs, results.rows, strict=True):
        time = format_time(row["time_us"]) + " (recorded)" * row["recorded"] if each.timing else ""
        time = f"{range_of(each.estimate)} (estimated)" if each.estimate else time
        rates = (
            f"{rate:,.{1 if rate < 100 else 0}f}" if rate else "" for rate in (row["gflop_per_s"], row["gb_per_s"])
        )
        costs = (f"{'≈' * each.is_sampled}{row[name]:,}" if row[name] else "" for name in COSTS)

        sizes = (f"{row[name]:,}" for name in results._record.varied)
        rows.append([each.label, *sizes, each.verdict, time, *rates, *costs, each.need])
    if results._record.numpy:
        rows.append(
            ["NumPy, on this CPU", "", format_time(results._record.numpy.median_us), *[""] * (len(rows[0]) - 3)]
        )
    return [list(row) for row in zip(*(column for column in zip(*rows, strict=True) if any(column[1:])), strict=True)]


def shared_refusal(results: Results) -> list[str]:
    """The first refusal that is no one variant's own."""
    return [each.run.reason for each in results._record.rungs if each.run and each.run.reason and not each.need][:1]


def origins_of_times(results: Results) -> list[str]:
    rungs = results._record.rungs
    timed = {f"{'Recorded' if each.recorded else 'Measured'} on {each.timing.card}." for each in rungs if each.timing}
    guessed = {f"Estimated for {each.estimate.card}; overlapping ranges are a tie." for each in rungs if each.estimate}
    is_scaled = any(each.is_sampled and each.cost("warp_instructions") for each in rungs)
    return [*sorted(timed), *guessed, *["Counts with ≈ are scaled up from a sample."] * is_scaled]
