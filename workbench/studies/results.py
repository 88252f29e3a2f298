"""What `wb.compare` and `wb.sweep` return."""

import json
import os
from dataclasses import dataclass, field
from typing import Any

from workbench.model.job import Device
from workbench.model.run import Run
from workbench.model.timing import Timing, format_time
from workbench.ops.operation import Operation, Values
from workbench.ops.sizes import bytes_moved, describe, flops_of
from workbench.studies.ladder import COSTS, Rung
from workbench.studies.tables import aligned, as_csv, saved

_VERSION = 1


@dataclass(repr=False, eq=False)
class Results:
    _operation: Operation
    _fixed: Values
    _varied: tuple[str, ...]
    device: Device
    complete: bool = False
    """False where the study was stopped early."""
    _rungs: list[Rung] = field(default_factory=list)
    _numpy: Timing | None = None

    @property
    def runs(self) -> dict[Any, Run]:
        """By variant, or for a sweep by the variant and the values that were varied."""
        return {
            (each.name, *(each.values[name] for name in self._varied)) if self._varied else each.name: each.run
            for each in self._rungs
            if each.run
        }

    @property
    def rows(self) -> list[dict[str, Any]]:
        return [self._row(each) for each in self._rungs]

    def to_json(self, path: str | os.PathLike[str] | None = None) -> str:
        head = {"version": _VERSION, "operation": self._operation.name, "device": self.device, "varied": self._varied}
        numpy = self._numpy.median_us if self._numpy else None
        return saved(
            json.dumps(head | {"complete": self.complete, "numpy_us": numpy, "rows": self.rows}, indent=2), path
        )

    def to_csv(self, path: str | os.PathLike[str] | None = None) -> str:
        return saved(as_csv(self.rows), path)

    @property
    def _title(self) -> str:
        verdicts = [each.verdict for each in self._rungs]
        ran, what = len(verdicts) - verdicts.count("refused"), "runs" if self._varied else "variants"
        title = f"{verdicts.count('passed')} of {ran} {what} match NumPy" if ran else "Not run"
        return title if self.complete else f"Stopped early: {title}"

    @property
    def _caption(self) -> str:
        where = "on the GPU" if self.device == "gpu" else "on the emulator"
        return " · ".join(filter(None, [self._operation.name, describe(self._operation, self._fixed), where]))

    def _table(self) -> list[list[str]]:
        """Headings first. A column with nothing in it is left out."""
        rows = [
            ["variant", *self._varied, "verdict", "time", "GFLOP/s", "GB/s", *(c.replace("_", " ") for c in COSTS), ""]
        ]
        for each, row in zip(self._rungs, self.rows, strict=True):
            time = format_time(row["time_us"]) + " (recorded)" * row["recorded"] if each.timing else ""
            rates = (
                f"{rate:,.{1 if rate < 100 else 0}f}" if rate else "" for rate in (row["gflop_per_s"], row["gb_per_s"])
            )
            costs = (f"{row[name]:,}" if row[name] else "" for name in COSTS)
            reason = row["message"] if each.verdict == "refused" and row["message"].startswith(each.name) else ""
            sizes = (f"{row[name]:,}" for name in self._varied)
            rows.append([each.label, *sizes, each.verdict, time, *rates, *costs, reason.removeprefix(f"{each.name} ")])
        if self._numpy:
            rows.append(["NumPy, on this CPU", "", format_time(self._numpy.median_us), *[""] * (len(rows[0]) - 3)])
        return [
            list(row) for row in zip(*(column for column in zip(*rows, strict=True) if any(column[1:])), strict=True)
        ]

    def _shared_reason(self) -> list[str]:
        """The first refusal that is no one variant's own."""
        reasons = [
            each.run.reason
            for each in self._rungs
            if each.run and each.run.reason and not each.run.reason.startswith(each.name)
        ]
        return reasons[:1]

    def _origins(self) -> list[str]:
        return sorted(
            {
                f"{'Recorded' if each.recorded else 'Measured'} on {each.timing.card}."
                for each in self._rungs
                if each.timing
            }
        )

    def _row(self, rung: Rung) -> dict[str, Any]:
        run, timing = rung.run or Run(self.device), rung.timing
        flops, nbytes = (count(self._operation, rung.values) if timing else 0 for count in (flops_of, bytes_moved))
        return {
            "variant": rung.name,
            **rung.values,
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
        }

    def __repr__(self) -> str:
        return "\n".join(
            [f"{self._title}: {self._caption}", *aligned(self._table()), *self._shared_reason(), *self._origins()]
        )
