"""Checks and times every variant at every preset, on a GPU."""

from collections import deque
from collections.abc import Container, Iterable, Iterator, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field

from workbench.analysis.peers import CEILINGS, fastest, has_library, measure_routes
from workbench.analysis.recorded import LIBRARY, key_of, library_key
from workbench.core.operation import Operation, Values, listed
from workbench.core.request import RunRequest
from workbench.core.result import Run
from workbench.ops.choosing import kernels_of
from workbench.ops.jobs import refusal
from workbench.ops.problem import Problem
from workbench.ops.sizes import checked_values
from workbench.runner.execution import Options
from workbench.runner.pool import card_of
from workbench.runner.workspace import Workspace
from workbench.system.recordings import Key
from workbench.system.threads import ThreadPool

_PREPARED_AHEAD = 2
_PATIENT = Options(inspect=False, timeout=60, explain=False)

Wanted = dict[Key, RunRequest | None]
"""None stands for the library."""


@dataclass(frozen=True)
class Measurement:
    key: Key
    label: str
    run: Run
    may_fail: bool = False
    routes: Mapping[str, float] = field(default_factory=dict)
    """For the library, the microseconds of each of its ways."""


def measure(operations: Iterable[Operation], every_parameter: bool, known: Container[Key]) -> Iterator[Measurement]:
    """Time every variant at every preset, but for what is `known` or refused."""
    shapes = [(each, checked_values(each, preset)) for each in operations for preset in each.presets.values() or [{}]]
    return measure_at(
        (
            operation,
            values,
            {key: each for key, each in _runs_at(operation, values, every_parameter) if key not in known},
        )
        for operation, values in shapes
    )


def measure_at(shapes: Iterable[tuple[Operation, Values, Wanted]]) -> Iterator[Measurement]:
    pending: deque[tuple[Future[Problem], Wanted]] = deque()
    # NumPy takes longer than the card, so it works on the next shapes meanwhile.
    with ThreadPool(_PREPARED_AHEAD) as pool:
        for operation, values, wanted in shapes:
            if wanted:
                pending.append((pool.submit(_prepared, Problem(operation, values)), wanted))
            if len(pending) > _PREPARED_AHEAD:
                yield from _measured(*pending.popleft())
        while pending:
            yield from _measured(*pending.popleft())


def _runs_at(operation: Operation, values: Values, every_parameter: bool) -> Iterator[tuple[Key, RunRequest | None]]:
    changes = [{name: choice} for name, each in operation.parameters.items() for choice in each.choices]
    for change in [dict[str, int](), *(changes if every_parameter else ())]:
        for variant in kernels_of(operation):
            if not refusal(request := RunRequest(operation, variant, {**values, **change}), card_of("gpu")):
                yield key_of(request), request
    if has_library() and operation not in CEILINGS:
        yield library_key(operation, values), None


def _prepared(problem: Problem) -> Problem:
    _ = problem.expected
    return problem


def _measured(prepared: Future[Problem], wanted: Wanted) -> Iterator[Measurement]:
    problem = prepared.result()
    with Workspace("gpu") as workspace:
        for key, request in wanted.items():
            if request:
                run = problem.run(workspace, request, _PATIENT, keep=True)
                yield Measurement(key, listed(request.variant), run, may_fail=request.variant.fault is not None)
            elif routes := measure_routes(problem, workspace):
                times = {name: each.median_us for name, each in routes.items()}
                yield Measurement(key, LIBRARY, Run("gpu", timing=fastest(routes)), routes=times)
