"""`wb.Exercise`: a task, and what an answer is held to."""

import functools
import hashlib
import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from workbench.compiler.source.text import declared_kernels, only_code
from workbench.core.calling import call_by_name
from workbench.core.operation import Launch, Operation, Values, Variant
from workbench.course.exercises.measures import MEASURES
from workbench.ops.sizes import bytes_moved, checked_values

FILES = ("exercise.py", "stub.cu", "solution.cu")
_DYNAMIC_SHARED_BYTES = 16384


class Terms(NamedTuple):
    """The arguments of an Exercise."""

    title: str
    task: str
    hints: Sequence[str]
    launch: Callable[..., Launch | Sequence[Launch]]
    shapes: Sequence[Mapping[str, int | Sequence[int]]]
    limits: dict[str, float]
    speed_at: Values | None
    budget: float
    description: dict[str, Any]


class Exercise:
    def __init__(
        self,
        title: str,
        task: str,
        *,
        hints: Sequence[str],
        launch: Callable[..., Launch | Sequence[Launch]],
        shapes: Sequence[Mapping[str, int | Sequence[int]]],
        limits: Mapping[str, float] | None = None,
        speed_at: Values | None = None,
        budget: float = 1e8,
        **description: Any,
    ) -> None:
        """`description` is that of a `wb.Operation`, less its name and variants. Limits apply at its `sizes`."""
        if isinstance(hints, str) or not all(isinstance(each, str) for each in (title, task, *hints)):
            raise ValueError("title and task must be text, and hints a list of texts.")
        if unknown := [name for name in limits or {} if name not in MEASURES]:
            raise ValueError(f"There is no limit {unknown[0]!r}. The choices are: {', '.join(MEASURES)}.")
        self._terms = Terms(
            title, task, tuple(hints), launch, shapes, dict(limits or {}), speed_at, float(budget), description
        )


@dataclass(frozen=True, eq=False)
class Assignment:
    """An exercise with the files of its folder."""

    name: str
    files: Mapping[str, str]

    @functools.cached_property
    def terms(self) -> Terms:
        namespace: dict[str, Any] = {"__name__": "exercise"}
        try:
            exec(compile(self.files["exercise.py"], f"{self.name}/exercise.py", "exec"), namespace)
        except Exception as error:
            raise ValueError(f"{self.name}/exercise.py raised {type(error).__name__}: {error}") from error
        if not isinstance(found := namespace.get("EXERCISE"), Exercise):
            raise ValueError(f"{self.name}/exercise.py must set EXERCISE = wb.Exercise(…).")
        return found._terms

    @functools.cached_property
    def operation(self) -> Operation:
        variant = Variant(self.name, self.files["solution.cu"], self._launches)
        try:
            return Operation(self.name, variants=[variant], **self.terms.description)
        except TypeError as error:
            raise ValueError(f"{self.name}/exercise.py: {error}") from error

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps([self.name, self.files], sort_keys=True).encode()).hexdigest()[:16]

    @property
    def lacks_a_peer(self) -> bool:
        """Whether it gives marks for speed, but has no solution to be timed against."""
        return bool(self.terms.speed_at) and self.files["solution.cu"] == self.files["stub.cu"]

    def operation_for(self, answer: str, with_dynamic_shared: bool) -> Operation:
        """The operation, fitted to an answer's choice of name, template and dynamic shared memory."""
        own, code = declared_kernels(self.files["solution.cu"]), only_code(answer)
        (wanted, parameters), *others = own.items()
        fitting = [name for name, each in declared_kernels(answer).items() if len(each) == len(parameters)]
        kernel = None if others else wanted if wanted in fitting else fitting[0] if len(fitting) == 1 else None
        if kernel and (template := re.search(rf"template\s*+<([^<>]*+)>[^;{{}}<]{{0,200}}\b{kernel}\s*\(", code)):
            kernel += "<>" if "=" in template[1].partition(",")[0] else "<float>"
        shared = _DYNAMIC_SHARED_BYTES * with_dynamic_shared

        def launches(**known: int) -> list[Launch]:
            return [
                replace(each, kernel=kernel or each.kernel, shared=each.shared or shared)
                for each in self._launches(**known)
            ]

        return replace(self.operation, variants=[Variant(self.name, self.files["solution.cu"], launches)])

    def shapes(self, seed: int) -> list[dict[str, int]]:
        """Draw the shapes to check at, the smallest first."""
        rng, operation = np.random.default_rng(seed), self.operation
        drawn = [
            checked_values(operation, {name: int(rng.choice(np.ravel(each))) for name, each in shape.items()})
            for shape in (*self.terms.shapes, {})
        ]
        distinct = {tuple(each.values()): each for each in drawn}
        return sorted(distinct.values(), key=lambda each: bytes_moved(operation, each))

    def _launches(self, **known: int) -> list[Launch]:
        """The launches, with arguments in the solution's order, whatever an answer calls them."""
        described = call_by_name("launch", self.terms.launch, known)
        kernels, launches = declared_kernels(self.files["solution.cu"]), []
        for each in [described] if isinstance(described, Launch) else described:
            if isinstance(given := each.args or {}, Mapping):
                names = kernels.get(each.kernel or next(iter(kernels), ""), [])
                each = replace(each, args=[given.get(name, name) for name in filter(None, names)])
            launches.append(each)
        return launches
