"""What a version's results are held against: the user's reference, or else the results of another version."""

import functools
import hashlib
import inspect
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np

from workbench.core.comparison import Expected, unwritten_in
from workbench.core.formats import as_native, kind_of
from workbench.core.job import Argument, Array, Job, Pointer
from workbench.core.operation import Values, Variant, traits_of
from workbench.core.outcome import Outcome
from workbench.core.request import RunRequest, UserCheck
from workbench.core.result import Run
from workbench.ops.jobs import build_job
from workbench.ops.own.describing import Description
from workbench.ops.sources import is_edited, text_of
from workbench.ops.user_reference import expectations_from, most_arguments, relative_tolerance
from workbench.runner.execution import Options, Reference, array_after, execute
from workbench.runner.workspace import Workspace

if TYPE_CHECKING:
    from workbench.ops.problem import Problem

# Both sides have rounded, and neither is the truth.
_BETWEEN_VERSIONS = {"bfloat16": 4e-2, "float16": 1e-2, "float32": 2e-4, "float64": 1e-11}
_MOST_KEPT = 4


class Unchecked(str):
    """A run's note that some of its results could be held against nothing."""


def unchecked_notes(run: Run) -> list[str]:
    return [each for each in run.notes if isinstance(each, Unchecked)]


@dataclass
class _Answers:
    """What has been worked out for one problem, so that its candidates share it."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    results: dict[object, Any] = field(default_factory=dict)

    def of(self, key: object, work: Callable[[], Any]) -> Any:
        with self.lock:
            if key not in self.results:
                self.results = dict(list(self.results.items())[-_MOST_KEPT:]) | {key: work()}
            return self.results[key]


class Checker:
    def __init__(
        self,
        description: Description,
        arguments: Callable[[Values], Mapping[str, Argument]],
        names: Callable[[Variant, Values], Mapping[str, Any]],
        baseline: Variant | None,
    ) -> None:
        """`arguments` gives the call's at some sizes, and `names` what a reference may ask for besides."""
        self._call, self._arguments, self._names, self._baseline = description.call, arguments, names, baseline
        self._written, self._fixed = description.written, {each.name: each for each in self._call.buffers}
        self._answers: WeakKeyDictionary[Problem, _Answers] = WeakKeyDictionary()
        self.has_reference = self._call.reference is not None

    @property
    def check(self) -> UserCheck:
        return UserCheck(self._call.reference, self._call.tolerance, self._call.members)

    @property
    def summary(self) -> str:
        if self.has_reference:
            return "checked against your reference"
        return f"checked against {self._baseline.name}" if self._baseline else "results are not checked"

    def reference_for(
        self, problem: "Problem", workspace: Workspace, request: RunRequest, job: Job, options: Options
    ) -> tuple[Reference, list[str]]:
        """What the job's results should be, and notes on any that cannot be checked."""
        answers = self._answers.setdefault(problem, _Answers())
        if self.has_reference:
            return functools.partial(self._by_reference, answers, request, job), []
        if not self._baseline or self._is_the_baseline(request):
            return lambda _: {}, []
        name = self._baseline.name
        found = answers.of(workspace.device, lambda: self._baseline_results(problem, workspace, request, options))
        if isinstance(found, str):
            return lambda _: {}, [Unchecked(f"Results are not checked: there is no reference=, and {name} {found}")]
        shapes = {each.name: each.shape for each in job.buffers}
        unlike = [each for each, expected in found.items() if shapes.get(each) != expected.values.shape]
        notes: list[str] = [Unchecked(f"{e} is not checked where its shape is not that of {name}'s.") for e in unlike]
        return lambda _: {each: expected for each, expected in found.items() if each not in unlike}, notes

    def result(self, variant: Variant, values: Values, arrays: Mapping[str, Array | None]) -> Any:
        """What the user's reference returns. It gets what `wb.launch` would give it, and any macros that it names."""
        assert self._call.reference
        inputs: list[Any] = []
        for position, value in enumerate(self._arguments(values).values()):
            if position in self._call.members or not isinstance(value, Pointer):
                inputs.append(self._call.members.get(position, value))
                continue
            contents = arrays.get(
                value.buffer, self._fixed[value.buffer].contents if value.buffer in self._fixed else None
            )
            inputs += [] if contents is None else [contents.copy()]
        named = self._asked_for(variant, values)
        try:
            function = functools.partial(self._call.reference, **named) if named else self._call.reference
            with np.errstate(all="ignore"):
                return function(*inputs[: most_arguments(function)])
        except Exception as error:
            shapes = ", ".join(f"{name} {each.shape}" for name, each in arrays.items() if each is not None)
            advice = (
                f" It was given {shapes}. If a shape was inferred wrongly, correct it with shapes= or in the panel."
            )
            raise ValueError(f"reference raised {type(error).__name__}: {error}.{advice * bool(shapes)}") from error

    def identity(self, problem: "Problem") -> str:
        """A digest of all that a verdict depends on beside the candidate itself."""
        digest, call = hashlib.sha256(repr(self._call.tolerance).encode()), self._call
        arrays = [*problem.contents.values(), *(each.contents for each in (*call.buffers, *call.symbols))]
        if self.has_reference:
            first = problem.operation.variants[0]
            assert isinstance(first, Variant)
            result = self.result(first, problem.values, problem.contents)
            arrays += result.values() if isinstance(result, Mapping) else result if type(result) is tuple else [result]
        elif self._baseline:
            traits = traits_of(self._baseline)
            digest.update(repr([text_of(self._baseline), traits.texts, traits.settings]).encode(errors="replace"))
        for each in arrays:
            digest.update(b"" if each is None else np.asarray(each).tobytes())
        return digest.hexdigest()[:16]

    def _asked_for(self, variant: Variant, values: Values) -> dict[str, Any]:
        try:
            wanted = list(inspect.signature(self._call.reference or dict).parameters)
        except ValueError:
            return {}
        passed, known = self._arguments(values), self._names(variant, values)
        named = {each: known[each] for each in wanted if each in known and each not in passed}
        # Only at the end: one of its first parameters may have a macro's name by chance.
        return {each: named[each] for at, each in enumerate(wanted) if at and set(wanted[at:]) <= named.keys()}

    def _by_reference(self, answers: _Answers, request: RunRequest, job: Job, outcome: Outcome) -> dict[str, Expected]:
        arguments, arrays = self._arguments(request.values), {each.name: each.contents for each in job.buffers}
        shapes = tuple(each.shape for each in job.buffers if each.name in request.operation.inputs)
        key = shapes, *self._asked_for(request.variant, request.values).items(), *map(repr, arguments.values())
        result = answers.of(key, lambda: self.result(request.variant, request.values, arrays))
        # The reference knows the call's parameters, whatever this version has made of them.
        as_called = replace(job, launches=(replace(job.launches[0], args=tuple(arguments.values())),))
        bound = replace(outcome.bound[0], arguments=tuple((name, 0, each) for name, each in arguments.items()))
        again, call = functools.partial(self.result, request.variant, request.values), self._call
        return expectations_from(
            result, again, call.tolerance, as_called, replace(outcome, bound=[bound]), call.members
        )

    def _is_the_baseline(self, request: RunRequest) -> bool:
        assert self._baseline
        is_as_kept = traits_of(self._baseline).settings.items() <= request.values.items()
        return request.variant.name == self._baseline.name and is_as_kept and not is_edited(request)

    def _baseline_results(
        self, problem: "Problem", workspace: Workspace, like: RunRequest, options: Options
    ) -> dict[str, Expected] | str:
        """The baseline's results on the same inputs, or the end of a sentence that says why it has none."""
        assert self._baseline
        workspace.monitor.announce(f"Running {self._baseline.name}, to check against")
        request = RunRequest(like.operation, self._baseline, {**like.values, **traits_of(self._baseline).settings})
        try:
            job = build_job(request, problem.contents)
        except ValueError as error:
            return f"cannot be launched. {error}"
        settings = Options(timeout=options.timeout, explain=False, counts=False, give_up_us=0)
        run, outcome = execute(workspace, request, job, settings, lambda _: {})
        if not run.ok:
            return f"itself fails here ({run.findings[0].kind})." if run.findings else f"is refused. {run.reason}"
        written = [each for each in job.buffers if each.name in self._written or each.name in outcome.changed]
        arrays = {each.name: array_after(job, outcome, each.name) for each in written if kind_of(each.dtype) in "biuf"}
        return {name: self._expected(array) for name, array in arrays.items()}

    def _expected(self, array: Array) -> Expected:
        """Elements that the baseline left unwritten may hold anything."""
        assert self._baseline
        is_free, share = unwritten_in(array), self._call.tolerance
        share = _BETWEEN_VERSIONS.get(array.dtype.name) if share is None else share

        def as_numbers(actual: Array) -> Array:
            actual = as_native(actual)
            return np.where(is_free, 0, actual).astype(actual.dtype) if is_free.any() else actual

        values = as_numbers(array).copy()
        return Expected(values, relative_tolerance(values, array.dtype, share), as_numbers, origin=self._baseline.name)
