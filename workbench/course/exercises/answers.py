"""A learner's answer as a file, and `wb.check`."""

import contextlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from workbench.compiler.source.reading import read_source
from workbench.course.exercises.checker import check_answer, fresh_seed
from workbench.course.exercises.lookup import Folder, find_assignment
from workbench.ops.problem import checked_seed
from workbench.ops.sources import check_source
from workbench.system.folders import kept_beside, move_aside, write_atomically
from workbench.system.locks import saving

_MEDIA_TYPE, _VERSION = "application/vnd.kernel-workbench.answer", 1


def as_output(exercise: str, source: str) -> dict[str, str]:
    """An answer as part of a notebook's output, so that a notebook which is handed in can be marked."""
    return {_MEDIA_TYPE: json.dumps({"version": _VERSION, "exercise": exercise, "source": source})}


def answer_in(output: Mapping[str, Any]) -> tuple[str, str] | None:
    """The exercise and the source of `as_output`."""
    stored = json.loads("".join(output.get(_MEDIA_TYPE, "{}")))
    return (str(stored["exercise"]), str(stored["source"])) if stored.get("version") == _VERSION else None


class Answer:
    def __init__(self, name: str, folder: Folder) -> None:
        self.path = Path(folder).absolute() / f"{name}.cu"
        self._last_seen: str | None = None

    def read(self) -> str | None:
        self._last_seen = self._on_disk()
        return self._last_seen

    def save(self, text: str) -> Path | None:
        """Write the answer. If something else had changed the file, say where that text is kept."""
        with saving():
            kept = move_aside(self.path) if self._on_disk() not in (None, text, self._last_seen) else None
            write_atomically(self.path, text.encode(errors="replace"))
            self._last_seen = self._on_disk()
        return kept

    def earlier(self) -> dict[str, float]:
        """The texts that were set aside, with their times."""
        texts = {}
        for path in kept_beside(self.path):
            with contextlib.suppress(OSError, ValueError):
                texts[read_source(path)] = path.stat().st_mtime
        return texts

    @property
    def has_changed(self) -> bool:
        return self._on_disk() not in (None, self._last_seen)

    def _on_disk(self) -> str | None:
        return read_source(self.path) if self.path.is_file() else None


def check(
    name: str,
    source: str | None = None,
    *,
    at_least: float = 1.0,
    seed: int | None = None,
    folder: Folder = ".",
    exercises: Folder | None = None,
) -> float:
    """The score of `source`, or else of the saved answer. Raises AssertionError if it is under `at_least`."""
    assignment = find_assignment(name, exercises)
    if source is None and (source := (answer := Answer(name, folder)).read()) is None:
        raise AssertionError(f"{name}: there is no answer at {answer.path}.")
    source = getattr(source, "source", source)  # a cell of %%kernel
    check_source(source)
    found = check_answer(assignment, source, fresh_seed() if seed is None else checked_seed(seed))
    if found.score is None or found.score < at_least:
        score = "could not be marked" if found.score is None else f"scores {found.score:g}"
        raise AssertionError(f"{name} {score} (seed {found.seed}): {found.reason}")
    return found.score
