"""A user's edits of one kernel and what each did, kept on disk."""

import contextlib
import difflib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from weakref import WeakKeyDictionary

from workbench.analysis.estimates import known_estimate
from workbench.analysis.inspection import known_counters
from workbench.compiler.source.text import without_comments
from workbench.core.counters import COSTS, cost
from workbench.core.estimate import costs_in
from workbench.core.result import Run, evidence, verdict_of
from workbench.system.folders import data_file, read_records, write_atomically

_VERSION = 1
_MOST_ENTRIES = 200
_SHOWN = 32
_journals: WeakKeyDictionary[Run, tuple[str, str]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Entry:
    source: str
    setting: str
    """The sizes or the launch. Only entries that share it can be compared."""
    verdict: str
    time_us: float | None
    card: str | None
    costs: dict[str, int]
    blocks_counted: int
    blocks_launched: int
    estimate_us: float | None = None
    """For `card`, where there is no time."""

    def __post_init__(self) -> None:
        texts, counts = (self.source, self.setting, self.verdict, self.card or ""), dict(self.costs).values()
        numbers = self.time_us or 0, self.estimate_us or 0, self.blocks_counted, self.blocks_launched, *counts
        if not (
            all(isinstance(each, str) for each in texts) and all(isinstance(each, int | float) for each in numbers)
        ):
            raise TypeError("A field of the entry has the wrong type.")

    @classmethod
    def of(cls, run: Run, setting: str) -> "Entry":
        counters = known_counters(run) if run.ok else None
        costs = {name: cost(counters, name).actual for name in COSTS} if counters else {}
        us, card = (run.timing.median_us, run.timing.card) if run.timing else (None, None)
        counted, launched = (counters.blocks_counted, counters.blocks_launched) if counters else (0, 0)
        guess = None if run.timing else known_estimate(run)
        costs = (
            {name: costs_in(guess)[name] for name in COSTS}
            if guess and guess.us and evidence(run).stands_for
            else costs
        )
        card, estimate_us = (guess.card, guess.us) if guess and guess.us else (card, None)
        return cls(evidence(run).source, setting, verdict_of(run), us, card, costs, counted, launched, estimate_us)


def note(run: Run, journal: str, setting: str, as_first: bool = False) -> None:
    """Add a run to a history, in place of a neighbour with the same code. A failure to save is ignored."""
    _journals[run], entry = (journal, setting), Entry.of(run, setting)
    with contextlib.suppress(OSError):
        entries = _read(journal)
        alike = [each for each in entries if each.setting == setting]
        if alike and _code(neighbour := alike[0 if as_first else -1]) == _code(entry):
            entries = [entry if each is neighbour else each for each in entries]
        else:
            entries.insert(0 if as_first else len(entries), entry)
        stored = {"version": _VERSION, "entries": list(map(asdict, entries[-_MOST_ENTRIES:]))}
        write_atomically(_path(journal), json.dumps(stored).encode())


def journal_of(run: Run) -> tuple[str, str] | None:
    """The history that a run was noted in, and the setting at which it compares with the others there."""
    return _journals.get(run)


def entries_with(run: Run) -> list[Entry]:
    if run not in _journals:
        return []
    journal, setting = _journals[run]
    with contextlib.suppress(OSError):
        return [each for each in _read(journal) if each.setting == setting]
    return []


def change_between(before: Entry, after: Entry) -> str:
    """The first line that an edit added or removed, cut to the part that changed."""
    old, new = (
        [" ".join(line.split()) for line in without_comments(each.source).splitlines()] for each in (before, after)
    )
    changes = [line for line in difflib.ndiff(old, new) if line[0] in "+-" and line[2:]]
    added, removed = (next((line[2:] for line in changes if line[0] == mark), "") for mark in "+-")
    line = added or removed
    alike = next((i for i, (a, b) in enumerate(zip(added, removed, strict=False)) if a != b), 0)
    start = max(0, min(alike - _SHOWN // 2, len(line) - _SHOWN))
    shown = "…" * (start > 0) + line[start : start + _SHOWN] + "…" * (start + _SHOWN < len(line))
    return f"{'+' if added else '-'} {shown}" if line else "no change"


def _code(entry: Entry) -> list[str]:
    return without_comments(entry.source).split()


def _read(journal: str) -> list[Entry]:
    return read_records(_path(journal), _VERSION, "entries", Entry)


def _path(journal: str) -> Path:
    return data_file(f"history/{journal}.json")
