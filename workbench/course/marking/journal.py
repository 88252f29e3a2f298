"""The marks made so far, a line each, so that marking can go on after an interruption."""

import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

from workbench.course.marking.marks import Mark
from workbench.ops.problem import checked_seed
from workbench.system.folders import move_aside, write_atomically

_VERSION = 1


class Journal:
    def __init__(self, path: Path) -> None:
        self._path, self.notes = path, list[str]()
        self.seed: int | None = None
        self.marks: dict[str, Mark] = {}
        self.written: dict[str, str] = {}
        """A digest of each sheet as we last wrote it."""
        if path.exists():
            self._read()

    def add(self, key: str, mark: Mark) -> None:
        self.marks[key] = mark
        self.append({"key": key, "mark": asdict(mark)})

    def append(self, entry: dict[str, Any]) -> None:
        if not self._path.exists():
            write_atomically(self._path, json.dumps({"version": _VERSION}).encode())
        # The line break comes first, so that a line torn by a kill spoils no other.
        with self._path.open("ab") as file:
            file.write(f"\n{json.dumps(entry)}".encode())
            file.flush()
            os.fsync(file.fileno())

    def _read(self) -> None:
        first, *lines = self._path.read_bytes().split(b"\n")
        if first.strip() != json.dumps({"version": _VERSION}).encode():
            self.notes.append(f"{self._path.name} cannot be read. It is kept as {move_aside(self._path).name}.")
            return
        for line in lines:
            try:
                entry = json.loads(line)
                self.seed = checked_seed(entry["seed"]) if "seed" in entry else self.seed
                self.written |= entry.get("written", {})
                if "mark" in entry and 0 <= entry["mark"]["score"] <= 1:
                    self.marks[entry["key"]] = Mark(**{k: v for k, v in entry["mark"].items() if k != "may_differ"})
            except (ValueError, TypeError, KeyError, AttributeError):
                continue  # that answer is marked again
