"""Results as tables and as JSON."""

import json
from collections.abc import Sequence
from typing import Any

from workbench.core.finding import Finding
from workbench.core.result import Run
from workbench.core.timing import Timing
from workbench.system.tables import aligned

_FINDING_FIELDS = ("kind", "severity", "message", "line", "block", "thread", "buffer", "count", "file")


def print_table(rows: Sequence[Sequence[str]]) -> None:
    print(*aligned(rows), sep="\n")


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def timing_fields(timing: Timing | None) -> dict[str, Any] | None:
    if timing is None:
        return None
    return {"median_us": timing.median_us, "spread_us": timing.spread_us, "card": timing.card}


def finding_fields(finding: Finding) -> dict[str, Any]:
    return {name: getattr(finding, name) for name in _FINDING_FIELDS}


def run_fields(run: Run) -> dict[str, Any]:
    return {
        "status": run.status,
        "ok": run.ok,
        "device": run.device,
        "driver": run.driver,
        "inspected": run.inspected,
        "reason": run.reason,
        "findings": list(map(finding_fields, run.findings)),
        "notes": run.notes,
        "timing": timing_fields(run.timing),
        "stdout": run.stdout,
    }
