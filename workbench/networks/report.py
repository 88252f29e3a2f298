"""What a forward pass or a training returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from workbench.model.finding import Finding
from workbench.model.job import Array, Device
from workbench.model.run import Run, Status
from workbench.model.timing import format_time
from workbench.networks.checking import Checked
from workbench.networks.layers import Layer
from workbench.networks.plans import named
from workbench.ops.jobs import parameters_used
from workbench.ops.problem import subject_of
from workbench.studies.tables import aligned
from workbench.studies.tuning.estimate import estimate_us
from workbench.studies.tuning.tuning import Tuning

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
    _checked: list[Checked] = field(default_factory=list)
    _rows: list[dict[str, Any]] = field(default_factory=list)
    _fault: Checked | None = None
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
        """Where the fault is."""
        return self._fault.stage.layer if self._fault else None

    @property
    def run(self) -> Run | None:
        """Of the kernel at fault, for its pictures."""
        return self._fault.run if self._fault else self._lost

    @property
    def findings(self) -> list[Finding]:
        return self.run.findings if self.run else []

    @property
    def tunings(self) -> dict[tuple[int | None, str], Tuning]:
        """By layer and role."""
        return {(each.stage.layer, each.stage.role): tuning for each in self._checked if (tuning := each.choice.tuning)}

    @property
    def rows(self) -> list[dict[str, Any]]:
        total = sum(each["time_us"] or each["estimate_us"] or 0 for each in self._rows)
        return [
            each | {"share": us / total if (us := each["time_us"] or each["estimate_us"]) and not self._fault else None}
            for each in self._rows
        ]

    def _add(self, checked: Checked) -> None:
        self._checked.append(checked)
        self._rows.append(_row(checked))
        self._fault = None if checked.run.ok else checked

    def _fail(self, position: int, checked: Checked, step: int) -> None:
        self.notes.append(f"It passed at first, and failed in step {step + 1:,}.")
        self._fault, self._checked[position], self._rows[position] = checked, checked, _row(checked)

    @property
    def _title(self) -> str:
        if fault := self._fault:
            where = named(self._layers, fault.stage.layer)
            what = "cannot run" if fault.run.reason else f"fails: {fault.run._verdict}"
            role = "" if fault.stage.role in ("forward", "loss") else f" ({fault.stage.role})"
            return f"{where} {what}{role}"
        if self._lost:
            return "The training was cut short"
        if self._diverged:
            return "The training diverged"
        if self.losses:
            done = f"{len(self.losses):,}" + f" of {self._steps:,}" * (not self.complete)
            return f"{done} steps: the loss went from {self.losses[0]:.3g} to {self.losses[-1]:.3g}"
        return "Every layer matches NumPy" if self.complete else f"{len(self._checked)} kernels checked so far"

    @property
    def _remarks(self) -> list[str]:
        timed = "Times are measured alone, with a cold cache." if self.device == "gpu" else ""
        has_figures = any(each["verdict"] == "passed" for each in self._rows)
        how = timed or "Times are estimates for an H100, from the emulator's counts."
        return [f"An error is the largest difference from NumPy, over the largest value. {how}"] * has_figures

    @property
    def _by_layer(self) -> list[int]:
        """The places in `rows`, with each layer's together, and the loss last."""
        return sorted(range(len(self._rows)), key=lambda at: (self._rows[at]["layer"] is None, self._rows[at]["layer"]))

    def _table(self) -> list[tuple[str, ...]]:
        return [_cells(each, self._layers) for each in self.rows]

    def __repr__(self) -> str:
        cells = self._table()
        table = aligned([_HEADINGS, *(cells[at] for at in self._by_layer)]) if cells else []
        return "\n".join([self._title, *[repr(self.run)] * bool(self.run), *self.notes, *table, *self._remarks])


def _row(checked: Checked) -> dict[str, Any]:
    stage, choice, run = checked.stage, checked.choice, checked.run
    used = parameters_used(choice.operation, choice.variant, choice.values, choice.source) if choice.variant else []
    errors = (
        []
        if not run.ok
        else [
            float(np.abs(each.actual - each.expected.values).max() / (np.abs(each.expected.values).max() or 1))
            for each in run._comparisons.values()
        ]
    )
    padding, copies = _extra_bytes(checked) if choice.variant else (0, 0)
    return {
        "layer": stage.layer,
        "role": stage.role,
        "operation": stage.operation.name,
        "variant": choice.variant and choice.variant.name,
        "parameters": {name: choice.values[name] for name in used},
        "edited": bool((subject := subject_of(run)) and subject.edited),
        "why": choice.why.partition("\n")[0],
        "verdict": run._verdict,
        "error": max(errors, default=None),
        "time_us": run.timing and run.timing.median_us,
        "estimate_us": estimate_us(run) if run.device == "cpu" else None,
        "padding_bytes": padding,
        "scratch_bytes": copies,
    }


def _extra_bytes(checked: Checked) -> tuple[int, int]:
    """What a PACK_SIZE of 1 would not need, and what the kernel needs besides its operands even then."""
    as_chosen, unpacked = (checked.job(changes=each).buffers for each in ({}, {"pack_size": 1}))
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
