"""What a forward pass or a training returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from workbench.analysis.estimates import estimate_of
from workbench.core.finding import Finding
from workbench.core.job import Array, Device
from workbench.core.operation import pack_widths
from workbench.core.request import RunRequest
from workbench.core.result import Run, Status, evidence, verdict_of
from workbench.core.time_model import card_name
from workbench.core.timing import format_time
from workbench.experiments.tuning.tuning import Tuning
from workbench.networks.checking import CheckedStage
from workbench.networks.layers import Layer
from workbench.networks.plans import named
from workbench.ops.jobs import build_job, parameters_used
from workbench.ops.sources import is_edited
from workbench.system.cards import find_profile
from workbench.system.tables import aligned

_HEADINGS = ("layer", "role", "kernel", "why", "error", "time", "share", "padding")


@dataclass(repr=False, eq=False)
class NetworkRun:
    _layers: Sequence[Layer]
    device: Device
    output: Array | None = None
    variance: Array | None = None
    losses: list[float] = field(default_factory=list)
    steps_kept: int = 0
    """The steps of this training that the network's weights include."""
    complete: bool = False
    notes: list[str] = field(default_factory=list)
    _checked: list[CheckedStage] = field(default_factory=list)
    _rows: list[dict[str, Any]] = field(default_factory=list)
    _fault: CheckedStage | None = None
    _lost: Run | None = None
    """A failure of training that is no one kernel's."""
    _diverged: bool = False
    _steps: int = 0
    """That were asked for."""

    @property
    def status(self) -> Status:
        if self.run:
            return self.run.status
        return "failed" if self._diverged else "passed" if self.complete or self.losses else "refused"

    @property
    def ok(self) -> bool:
        return self.status == "passed"

    @property
    def layer(self) -> int | None:
        """The number of the layer at fault."""
        return self._fault.stage.layer if self._fault else None

    @property
    def run(self) -> Run | None:
        """The run of the kernel at fault, for its pictures."""
        return self._fault.run if self._fault else self._lost

    @property
    def findings(self) -> list[Finding]:
        return self.run.findings if self.run else []

    @property
    def tunings(self) -> dict[tuple[int | None, str], Tuning]:
        """Each search, by layer and role."""
        return {(each.stage.layer, each.stage.role): tuning for each in self._checked if (tuning := each.tuning)}

    @property
    def rows(self) -> list[dict[str, Any]]:
        total = sum(each["time_us"] or each["estimate_us"] or 0 for each in self._rows)
        return [
            each | {"share": us / total if (us := each["time_us"] or each["estimate_us"]) and not self._fault else None}
            for each in self._rows
        ]

    def _add(self, checked: CheckedStage) -> None:
        self._checked.append(checked)
        self._rows.append(_row(checked))
        self._fault = None if checked.run.ok else checked

    def _fail(self, position: int, checked: CheckedStage, step: int) -> None:
        self.notes.append(f"It passed at first, and failed in step {step + 1:,}.")
        self._fault, self._checked[position], self._rows[position] = checked, checked, _row(checked)

    def __repr__(self) -> str:
        cells = network_cells(self)
        table = aligned([_HEADINGS, *(cells[at] for at in rows_by_layer(self))]) if cells else []
        return "\n".join(
            [network_title(self), *[repr(self.run)] * bool(self.run), *self.notes, *table, *network_remarks(self)]
        )


def _row(checked: CheckedStage) -> dict[str, Any]:
    stage, request, run = checked.stage, checked.request, checked.run
    errors = (
        []
        if not run.ok
        else [
            float(np.abs(each.actual - each.expected.values).max() / (np.abs(each.expected.values).max() or 1))
            for each in evidence(run).comparisons.values()
        ]
    )
    padding, copies = _extra_bytes(request) if request else (0, 0)
    return {
        "layer": stage.layer,
        "role": stage.role,
        "operation": stage.operation.name,
        "variant": request and request.variant.name,
        "parameters": {name: request.values[name] for name in parameters_used(request)} if request else {},
        "edited": bool(request and is_edited(request)),
        "why": (request.why if request else run.reason or "").partition("\n")[0],
        "verdict": verdict_of(run),
        "error": max(errors, default=None),
        "time_us": run.timing and run.timing.median_us,
        "estimate_us": estimate_of(run).us if run.device == "cpu" else None,
        "padding_bytes": padding,
        "scratch_bytes": copies,
    }


def _extra_bytes(request: RunRequest) -> tuple[int, int]:
    """The bytes that packs of 1 would not need, and those that the kernel needs besides its operands even then."""
    singly = {**request.values, **dict.fromkeys(pack_widths(request.operation), 1)}
    as_chosen, unpacked = build_job(request).buffers, build_job(replace(request, values=singly)).buffers
    padding = sum(each.nbytes for each in as_chosen) - sum(each.nbytes for each in unpacked)
    # Wider packs may also need fewer partial sums.
    return max(0, padding), min(sum(each.nbytes for each in one if not each.fetch) for one in (as_chosen, unpacked))


def _cells(row: dict[str, Any], layers: Sequence[Layer]) -> tuple[str, ...]:
    us, padding = row["time_us"] or row["estimate_us"], _size(row["padding_bytes"]) if row["padding_bytes"] else ""
    parameters = (f"{name.upper()}={value}" for name, value in row["parameters"].items())
    return (
        row["operation"] if row["layer"] is None else f"{row['layer']} {layers[row['layer']]._title}",
        row["role"],
        " ".join([(row["variant"] or "none") + ", edited" * row["edited"], *parameters]),
        row["why"],
        row["verdict"] if row["verdict"] != "passed" else f"{row['error']:.1e}" if row["error"] else "0",
        "≈ " * (not row["time_us"]) + format_time(us) if us else "",
        "" if row["share"] is None else f"{row['share']:.0%}",
        padding + f", in a copy of {_size(row['scratch_bytes'])}" * bool(padding and row["scratch_bytes"]),
    )


def _size(nbytes: int) -> str:
    return f"{nbytes / 1e6:,.1f} MB" if nbytes >= 1e6 else f"{nbytes / 1e3:.1f} kB" if nbytes >= 1e3 else f"{nbytes} B"


def checked_stages(report: NetworkRun) -> Sequence[CheckedStage]:
    """The stage behind each of its `rows`."""
    return report._checked


def steps_asked_for(report: NetworkRun) -> int:
    return report._steps


def network_title(report: NetworkRun) -> str:
    if fault := report._fault:
        where = named(report._layers, fault.stage.layer)
        what = "cannot run" if fault.run.reason else f"fails: {verdict_of(fault.run)}"
        role = "" if fault.stage.role in ("forward", "loss") else f" ({fault.stage.role})"
        return f"{where} {what}{role}"
    if report._lost:
        return "The training was cut short"
    if report._diverged:
        return "The training diverged"
    if report.losses:
        done = f"{len(report.losses):,}" + f" of {report._steps:,}" * (not report.complete)
        return f"{done} steps: the loss went from {report.losses[0]:.3g} to {report.losses[-1]:.3g}"
    return "Every layer matches NumPy" if report.complete else f"{len(report._checked)} kernels checked so far"


def network_remarks(report: NetworkRun) -> list[str]:
    timed = "Times are measured alone, with a cold cache." if report.device == "gpu" else ""
    has_figures = any(each["verdict"] == "passed" for each in report._rows)
    how = timed or f"Times are estimates for {card_name(find_profile())}."
    return [f"An error is the largest difference from NumPy, over the largest value. {how}"] * has_figures


def rows_by_layer(report: NetworkRun) -> list[int]:
    """The places in `rows`, with each layer's together, and the loss last."""
    return sorted(
        range(len(report._rows)), key=lambda at: (report._rows[at]["layer"] is None, report._rows[at]["layer"])
    )


def network_cells(report: NetworkRun) -> list[tuple[str, ...]]:
    return [_cells(each, report._layers) for each in report.rows]
