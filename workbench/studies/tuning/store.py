"""The endings of candidates, kept on disk: a file for each card, compiler, operation and shape."""

import contextlib
import hashlib
import json
import math
from dataclasses import asdict
from typing import Any, get_args

from workbench.compiler import nvrtc
from workbench.compiler.toolkit import nvcc_identity
from workbench.model.folders import cache_folder, move_aside, write_atomically
from workbench.model.job import Device
from workbench.ops.problem import Problem
from workbench.runner.pool import card_of
from workbench.studies.peers import is_built_in
from workbench.studies.tuning.estimate import MODEL
from workbench.studies.tuning.verdicts import Ending, Verdict

_VERSION = 1


class Store:
    def __init__(self, problem: Problem, device: Device) -> None:
        operation = problem.operation
        self._about = {
            "card": card_of(device).name,
            "compiler": [f"NVRTC {nvrtc.version()}", nvcc_identity() if device == "gpu" else f"cost model {MODEL}"],
            "operation": operation.name,
            "sizes": {name: problem.values[name] for name in operation.sizes},
            # A user may change what their own operation means, and keep its name.
            "reference": None if is_built_in(operation) else _digest_of_reference(problem),
        }
        digest = hashlib.sha256(json.dumps(self._about).encode()).hexdigest()[:16]
        self._path = cache_folder() / "tuning" / f"{operation.name}-{digest}.json"
        self.notes: list[str] = []
        self.endings = self._read()

    def add(self, digest: str, ending: Ending) -> None:
        # Another notebook may be tuning the same shape.
        self.endings = self.endings | self._read() | {digest: ending}
        stored = {name: asdict(each) for name, each in self.endings.items()}
        try:
            text = json.dumps({"version": _VERSION, **self._about, "candidates": stored}, indent=1)
            write_atomically(self._path, text.encode())
        except OSError as error:
            self._note(f"The results could not be cached: {error.strerror}.")

    def _read(self) -> dict[str, Ending]:
        try:
            stored = json.loads(self._path.read_bytes())
            if stored["version"] == _VERSION:
                return {name: _checked(fields) for name, fields in stored["candidates"].items()}
            problem = "comes from another release of the workbench"
        except OSError:
            return {}
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            problem = "is damaged"
        with contextlib.suppress(OSError):
            self._note(f"The tuner's cache {problem}, so it is not used. It is kept as {move_aside(self._path)}.")
        return {}

    def _note(self, text: str) -> None:
        self.notes += [text] * (text not in self.notes)


def _checked(fields: dict[str, Any]) -> Ending:
    ending = Ending(**fields)
    us = ending.us if ending.verdict in ("timed", "estimated") or ending.us is not None else 1
    is_sound = all(0 <= each < math.inf for each in (ending.spread_us, ending.repeats, ending.seconds))
    if not (
        is_sound and us and 0 < us < math.inf and ending.verdict in get_args(Verdict) and isinstance(ending.reason, str)
    ):
        raise ValueError(ending)
    return ending


def _digest_of_reference(problem: Problem) -> str:
    digest = hashlib.sha256()
    for each in problem.expected.values():
        digest.update(each.values.tobytes() + each.tolerance.tobytes())
    return digest.hexdigest()[:16]
