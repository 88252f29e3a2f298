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
from workbench.core.request import RunRequest
from workbench.course.exercises.launches import chosen_launch
from workbench.course.exercises.measures import MEASURES
from workbench.ops.catalogue import find_operation
from workbench.ops.choosing import kernels_of, resolve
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
    ladder: str | Operation | None
    rungs: Sequence[str]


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
        ladder: str | Operation | None = None,
        rungs: Sequence[str] = (),
        **description: Any,
    ) -> None:
        """`description` is that of a `wb.Operation`, less its name and variants. Limits apply at its `sizes`.

        A `ladder` makes it a challenge: an answer chooses its launch, and is timed against the `rungs` at `speed_at`.
        """
        if isinstance(hints, str) or not all(isinstance(each, str) for each in (title, task, *hints)):
            raise ValueError("title and task must be text, and hints a list of texts.")
        if unknown := [name for name in limits or {} if name not in MEASURES]:
            raise ValueError(f"There is no limit {unknown[0]!r}. The choices are: {', '.join(MEASURES)}.")
        if (ladder and not speed_at) or (rungs and not ladder) or isinstance(rungs, str):
            raise ValueError("A challenge needs ladder= and speed_at=, and any rungs= as a list of names.")
        hints, limits, rungs = tuple(hints), dict(limits or {}), tuple(rungs)
        self._terms = Terms(
            title, task, hints, launch, shapes, limits, speed_at, float(budget), description, ladder, rungs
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
    def is_challenge(self) -> bool:
        return self.terms.ladder is not None

    @property
    def timed_values(self) -> Values:
        return checked_values(self.operation, self.terms.speed_at or {})

    def peers(self) -> dict[str, RunRequest]:
        """What an answer is timed against, by name: the ladder's rungs, or else the solution."""
        if self.terms.ladder is None:
            return {"the solution": RunRequest(self.operation, kernels_of(self.operation)[0], self.timed_values)}
        ladder = find_operation(self.terms.ladder)
        values = checked_values(ladder, self.timed_values)
        rungs = self.terms.rungs or [each.name for each in kernels_of(ladder) if not each.fault]
        return {name: resolve(ladder, name, values) for name in rungs}

    @property
    def lacks_a_peer(self) -> bool:
        """Whether it gives marks for speed, but has no solution to be timed against."""
        is_unsolved = self.files["solution.cu"] == self.files["stub.cu"]
        return is_unsolved and bool(self.terms.speed_at) and not self.is_challenge

    def operation_for(self, answer: str, with_dynamic_shared: bool) -> Operation:
        """The operation, fitted to an answer's choice of name, template and dynamic shared memory.

        In a challenge it has the answer's launch too, and working that out may raise Rejected.
        """
        own, code = declared_kernels(self.files["solution.cu"]), only_code(answer)
        (wanted, parameters), *others = own.items()
        fitting = [name for name, each in declared_kernels(answer).items() if len(each) == len(parameters)]
        kernel = None if others else wanted if wanted in fitting else fitting[0] if len(fitting) == 1 else None
        if kernel and (template := re.search(rf"template\s*+<([^<>]*+)>[^;{{}}<]{{0,200}}\b{kernel}\s*\(", code)):
            kernel += "<>" if "=" in template[1].partition(",")[0] else "<float>"
        shared = _DYNAMIC_SHARED_BYTES * with_dynamic_shared

        def launches(**known: int) -> list[Launch]:
            usual = [
                replace(each, kernel=kernel or each.kernel, shared=each.shared or shared)
                for each in self._launches(**known)
            ]
            return [chosen_launch(answer, each, known) for each in usual] if self.is_challenge else usual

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
