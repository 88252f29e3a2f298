"""The candidates' results, kept on disk: a file for each card, compiler, operation and shape."""

import contextlib
import hashlib
import json
import math
from dataclasses import asdict
from typing import Any, get_args

from workbench.analysis.peers import is_built_in
from workbench.compiler.front_end import front_end
from workbench.compiler.nvcc import nvcc_identity
from workbench.core.job import Device
from workbench.core.setup import Build
from workbench.experiments.tuning.verdicts import CandidateResult, Verdict
from workbench.ops.own.kernel import OwnKernel
from workbench.ops.problem import Problem
from workbench.ops.sizes import stated_sizes
from workbench.runner.pool import card_of, gpu_setup
from workbench.system.folders import cache_folder, move_aside, write_atomically

_VERSION = 1


class TuningCache:
    def __init__(self, problem: Problem, device: Device) -> None:
        operation = problem.operation
        self._about = {
            "card": card_of(device).name,
            "compiler": [
                f"{front_end().name} {front_end().version()}",
                _nvcc_in_use() if device == "gpu" else "cost model 1",  # in a file's name; each entry has its own
            ],
            "operation": operation.name,
            "sizes": stated_sizes(operation, problem.values),
            # A user may change what their own operation means, and keep its name.
            "reference": None if is_built_in(operation) else _digest_of_reference(problem),
        }
        digest = hashlib.sha256(json.dumps(self._about).encode()).hexdigest()[:16]
        self._path = cache_folder() / "tuning" / f"{operation.name}-{digest}.json"
        self.notes: list[str] = []
        self.results = self._read()

    def add(self, digest: str, result: CandidateResult) -> None:
        # Another notebook may be tuning the same shape.
        self.results = self.results | self._read() | {digest: result}
        stored = {name: asdict(each) for name, each in self.results.items()}
        try:
            text = json.dumps({"version": _VERSION, **self._about, "candidates": stored}, indent=1)
            write_atomically(self._path, text.encode())
        except OSError as error:
            self._note(f"The results could not be cached: {error.strerror}.")

    def _read(self) -> dict[str, CandidateResult]:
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


def _nvcc_in_use() -> str | None:
    return nvcc_identity() if (setup := gpu_setup()) and setup.build is Build.NVCC else None


def _checked(fields: dict[str, Any]) -> CandidateResult:
    result = CandidateResult(**fields)
    us = result.us if result.verdict in ("timed", "estimated") or result.us is not None else 1
    is_sound = all(0 <= each < math.inf for each in (result.spread_us, result.repeats, result.seconds))
    if not (
        is_sound and us and 0 < us < math.inf and result.verdict in get_args(Verdict) and isinstance(result.reason, str)
    ):
        raise ValueError(result)
    return result


def _digest_of_reference(problem: Problem) -> str:
    if isinstance(problem.operation, OwnKernel):
        return problem.operation.checker.identity(problem)
    digest = hashlib.sha256()
    for each in problem.expected.values():
        digest.update(each.values.tobytes() + each.tolerance.tobytes())
    return digest.hexdigest()[:16]
