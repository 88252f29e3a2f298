"""Files of times that `workbench bench --record` measured."""

import functools
import json
from pathlib import Path
from typing import Any

from workbench.core.timing import Timing
from workbench.system.folders import write_atomically

_SHIPPED = Path(__file__).with_name("recorded_h100.json")
_VERSION = 1

Key = tuple[str, str, str, str]
"""The operation, the variant, the sizes and parameters that matter to it, and a digest of its code and launches."""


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


@functools.cache
def shipped_recording() -> Recording:
    return Recording.read(_SHIPPED)
