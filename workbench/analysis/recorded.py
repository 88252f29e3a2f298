"""Times measured on a real card by `workbench bench --record`, for users who have none."""

import functools
import hashlib
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from workbench.compiler.source.text import code_digest
from workbench.core.operation import Operation, Values
from workbench.core.request import RunRequest
from workbench.core.timing import Timing
from workbench.ops.jobs import build_job, parameters_used, program_of
from workbench.system.cards import default_card, find_profile
from workbench.system.folders import write_atomically

SHIPPED = Path(__file__).with_name("recorded_h100.json")
_VERSION = 1
LIBRARY = "(library)"

Key = tuple[str, str, str, str]
"""The operation, the variant, the sizes and parameters that matter to it, and a digest of its code and launches."""


def key_of(request: RunRequest) -> Key:
    operation, variant, values = request.operation, request.variant, request.values
    launches = build_job(request, program=(program := program_of(request))).launches
    geometry = [(each.kernel, each.grid, each.block, each.shared, each.stream) for each in launches]
    digest = hashlib.sha256(json.dumps([code_digest(program.text), dict(program.defines), geometry]).encode())
    names = *operation.sizes, *parameters_used(request)
    return operation.name, variant.name, " ".join(f"{name}={values[name]}" for name in names), digest.hexdigest()[:12]


def library_key(operation: Operation, values: Values) -> Key:
    return operation.name, LIBRARY, " ".join(f"{name}={values[name]}" for name in operation.sizes), ""


class Recording:
    """One card's times. Each is stored as its key, then its median and spread in microseconds."""

    def __init__(self, card: str, times: dict[Key, tuple[float, float]] | None = None) -> None:
        self.card, self.times = card, times or {}

    @classmethod
    def read(cls, path: Path) -> "Recording":
        try:
            stored: dict[str, Any] = json.loads(path.read_bytes())
            if stored["version"] == _VERSION:
                return cls(stored["card"], {tuple(row[:4]): (row[4], row[5]) for row in stored["times"]})
        except (ValueError, KeyError, TypeError, IndexError):
            pass
        raise ValueError(f"{path} is not a recording that this workbench can read. Choose another file.")

    def write(self, path: Path) -> None:
        head = json.dumps({"version": _VERSION, "card": self.card})
        lines = ",\n".join(json.dumps([*key, *self.times[key]]) for key in sorted(self.times))
        write_atomically(path, f'{head[:-1]}, "times": [\n{lines}\n]}}\n'.encode())

    def add(self, key: Key, timing: Timing) -> None:
        """Record a time, in place of that of older code."""
        self.times = {old: time for old, time in self.times.items() if old[:3] != key[:3]}
        self.times[key] = round(timing.median_us, 2), round(timing.spread_us, 2)


def recorded_time(request: RunRequest) -> Timing | None:
    """The shipped variant's time, if it was recorded at exactly these values."""
    recording = _shipped()
    if not is_for_the_usual_card() or not any(
        key[:2] == (request.operation.name, request.variant.name) for key in recording.times
    ):
        return None
    time = recording.times.get(key_of(replace(request, source=None)))
    return Timing(*time, (), recording.card) if time else None


def recorded_library_time(operation: Operation, values: Values) -> Timing | None:
    time = _shipped().times.get(library_key(operation, values)) if is_for_the_usual_card() else None
    return Timing(*time, (), shipped_card()) if time else None


def is_for_the_usual_card() -> bool:
    """Whether the recording may stand beside estimates, which can be for another card."""
    return default_card() == "H100" or find_profile().card.name in shipped_card()


def shipped_card() -> str:
    return _shipped().card


@functools.cache
def _shipped() -> Recording:
    return Recording.read(SHIPPED)
