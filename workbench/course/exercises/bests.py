"""A learner's fastest right answers to a challenge, kept on disk."""

import json
import math
import time
from dataclasses import asdict, dataclass
from pathlib import Path

from workbench.course.exercises.speed import Speed, current_model
from workbench.system.folders import data_file, read_records, write_atomically
from workbench.system.locks import saving

_VERSION = 1


@dataclass(frozen=True)
class Best:
    us: float
    card: str
    model: str | None
    """What estimated it. None for a time that was measured."""
    sizes: dict[str, int]
    source: str
    set_at: float

    def __post_init__(self) -> None:
        texts = self.card, self.source, self.model or ""
        if not (all(isinstance(each, str) for each in texts) and 0 < self.us < math.inf and self.set_at >= 0):
            raise TypeError("A field of the best has the wrong type.")

    def compares_with(self, other: "Best") -> bool:
        """An estimate never stands against a measurement, nor one card, size or model against another."""
        return (self.card, self.model, self.sizes) == (other.card, other.model, other.sizes)


def offer(challenge: str, speed: Speed, source: str) -> Best | None:
    """Keep an answer if it is the fastest yet. Gives the best before it. Raises OSError."""
    model = current_model() if speed.estimate else None
    new = Best(speed.us, speed.card, model, dict(speed.request.values), source, time.time())
    with saving():
        bests = bests_of(challenge)
        before = next(filter(new.compares_with, bests), None)
        if before is None or new.us < before.us:
            kept = [asdict(each) for each in (*bests, new) if each is not before]
            write_atomically(_path(challenge), json.dumps({"version": _VERSION, "bests": kept}).encode())
    return before


def bests_of(challenge: str) -> list[Best]:
    """The latest last."""
    return read_records(_path(challenge), _VERSION, "bests", Best)


def _path(challenge: str) -> Path:
    return data_file(f"bests/{challenge}.json")
