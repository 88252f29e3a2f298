"""The notebook's cells: which one is running, the work that each shows, and how its panel was left."""

import contextlib
import hashlib
import json
import os
from dataclasses import dataclass
from typing import Any
from weakref import WeakSet

from workbench.system.folders import data_folder, write_atomically

_VERSION = 1


@dataclass
class Cell:
    id: str | None = None
    """As the notebook's file has it. None outside a cell, and where the front end does not say."""
    text: str = ""


running = Cell()


class Stoppable:
    """Something whose work goes on after its cell has ended."""

    def __init__(self) -> None:
        self._cells: set[str | None] = set()
        """Those that show it."""
        _stoppables.add(self)

    def _stop(self) -> None:
        raise NotImplementedError


_stoppables = WeakSet[Stoppable]()


def shell() -> Any:
    from IPython.core.getipython import get_ipython

    return get_ipython()


def begin(cell: str | None, text: str) -> None:
    """Note that a cell starts to run. That clears its outputs, so work that only it showed is stopped."""
    running.id, running.text = cell, text
    for each in list(_stoppables):
        if cell and cell in each._cells:
            each._cells.remove(cell)
            if not each._cells:
                each._stop()


def end() -> None:
    running.id, running.text = None, ""


def stop_all() -> None:
    for each in list(_stoppables):
        each._stop()


class Memory:
    """How the running cell's panel was left. A cell that asks for something else starts afresh."""

    def __init__(self, *asked_for: object) -> None:
        key = repr([os.environ.get("JPY_SESSION_NAME"), running.id, asked_for]).encode(errors="replace")
        self._path = data_folder() / "panels" / f"{hashlib.sha256(key).hexdigest()[:24]}.json" if running.id else None

    def read(self) -> dict[str, Any]:
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
            if self._path and (stored := json.loads(self._path.read_bytes()))["version"] == _VERSION:
                return dict(stored["choices"])
        return {}

    def write(self, **choices: object) -> None:
        # They take a moment to make again, so a failure is not worth a warning.
        with contextlib.suppress(OSError):
            if self._path and choices != self.read():
                write_atomically(self._path, json.dumps({"version": _VERSION, "choices": choices}).encode())
