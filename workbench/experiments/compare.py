"""`wb.compare` and `wb.sweep`: many runs, kept even when they are interrupted."""

import contextlib
import itertools
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from workbench.analysis.estimates import lightened
from workbench.core.job import Device
from workbench.core.operation import Dispatch, Operation, Values, Variant, listed, traits_of
from workbench.core.request import RunRequest
from workbench.core.result import Refusal, Run, evidence, refused
from workbench.experiments.combinations import combinations_of
from workbench.experiments.ladder import Rung, rung_of, time_numpy
from workbench.experiments.results import Record, Results, record_of
from workbench.experiments.trials import checked, estimated
from workbench.ops.auto import by_estimate, profile_of
from workbench.ops.catalogue import find_operation, operation_for
from workbench.ops.choosing import find_variant, kernels_of, resolve
from workbench.ops.jobs import parameters_used
from workbench.ops.own.kernel import OwnKernel, has_reference
from workbench.ops.own.ladder import ladder_of
from workbench.ops.problem import Problem
from workbench.ops.sizes import NoSuchShape, checked_values, sizes_shown_by, with_derived
from workbench.runner.execution import Options
from workbench.runner.pool import card_of, choose_device
from workbench.runner.workspace import Workspace
from workbench.system.progress import ProgressMonitor
from workbench.system.status_line import StatusLine

_MOST_POINTS = 10_000


def compare(
    operation: Any,
    variants: str | Sequence[str] | None = None,
    *,
    sources: Mapping[str, Any] | None = None,
    arrays: Mapping[str, ArrayLike] | None = None,
    seed: int = 0,
    device: str = "auto",
    inspect: bool | None = None,
    timeout: float | None = None,
    **sizes: Any,
) -> Results:
    """Runs the variants at one shape, on the same inputs. `sources` replaces the text of some of them."""
    if ladder := ladder_of(operation, sizes, sources):
        own, sizes = combinations_of(ladder, variants)
        experiment = Experiment.of(own, None, None, Options(inspect, timeout)).as_kept(but=())
    else:
        operation, sizes = operation_for(operation, sizes)
        experiment = Experiment.of(operation, variants, sources, Options(inspect, timeout))
    values = checked_values(experiment.operation, sizes_shown_by(experiment.operation, arrays) | sizes)
    problem = Problem(experiment.operation, values, seed, arrays)
    results = Results(Record(experiment.operation, values), choose_device(device))
    with contextlib.suppress(KeyboardInterrupt):
        experiment.follow(results, experiment.compare(problem, results), points=1)
    return results


def sweep(
    operation: Any,
    variants: str | Sequence[str] | None = None,
    *,
    sources: Mapping[str, Any] | None = None,
    seed: int = 0,
    device: str = "auto",
    inspect: bool | None = None,
    timeout: float | None = None,
    **sizes: Any,
) -> Results:
    """Runs the variants at every combination of the one or two sizes or parameters that are given several values."""
    if ladder := ladder_of(operation, sizes, sources):
        own, sizes = ladder.operation(), dict(ladder.asked)
        experiment = Experiment.of(own, variants, None, Options(inspect, timeout)).as_kept(but=sizes)
    else:
        operation, sizes = operation_for(operation, sizes)
        experiment = Experiment.of(operation, variants, sources, Options(inspect, timeout))
    results, points = planned_sweep(experiment.operation, sizes, choose_device(device))
    with contextlib.suppress(KeyboardInterrupt):
        experiment.follow(results, recorded_in(results, experiment.over(points, results.device, seed)), len(points))
    return results


def planned_sweep(
    operation: Operation, sizes: Mapping[str, int | Iterable[int]], device: Device
) -> tuple[Results, list[dict[str, int]]]:
    """Results with nothing in them yet, and the points that are to fill them."""
    axes = _axes(sizes)
    combinations = (dict(zip(axes, each, strict=True)) for each in itertools.product(*axes.values()))
    points = [checked_values(operation, {**sizes, **each}) for each in combinations]
    fixed = {name: value for name, value in points[0].items() if name not in axes}
    return Results(Record(operation, fixed, tuple(axes)), device), points


def recorded_in(results: Results, rungs: Iterable[Rung]) -> Iterator[Rung]:
    """Add each rung to the results as it comes, and mark them complete after the last."""
    for each in rungs:
        record_of(results).rungs.append(each)
        yield each
    results.complete = True


def by_shape(operation: Operation, points: Iterable[Values]) -> list[list[Values]]:
    """Group the points that differ only in parameters, and so share their inputs and reference."""
    shapes: dict[object, list[Values]] = {}
    for point in points:
        shapes.setdefault(tuple(_shape_sizes(operation, point)), []).append(point)
    return list(shapes.values())


@dataclass(frozen=True)
class Experiment:
    operation: Operation
    variants: list[Variant | Dispatch]
    sources: Mapping[str, str]
    options: Options
    wants_times: bool = True
    """If not, only verdicts matter: nothing is estimated, and no smaller size stands in."""
    settings: Mapping[str, Values] = field(default_factory=dict)
    """The parameters that some variants have, whatever the others are run with."""

    @classmethod
    def of(
        cls,
        operation: str | Operation,
        names: str | Sequence[str] | None,
        sources: Mapping[str, str] | None,
        options: Options,
    ) -> "Experiment":
        found, sources = find_operation(operation), {} if sources is None else sources
        if names is None:
            names = [each.name for each in found.variants]
        if not (
            variants := [
                find_variant(found, each) for each in dict.fromkeys([names] if isinstance(names, str) else names)
            ]
        ):
            raise ValueError("variants is empty. Leave it out to run them all.")
        if not isinstance(sources, Mapping) or not all(
            isinstance(find_variant(found, name), Variant) and isinstance(text, str) for name, text in sources.items()
        ):
            raise ValueError("sources must be a dict of CUDA text, by the names of variants that have a kernel.")
        return cls(found, variants, sources, options)

    def as_kept(self, but: Container[str]) -> "Experiment":
        """With each version of a user's kernel at the parameters that it was kept with, `but` for some."""
        kept = {each.name: traits_of(each).settings for each in kernels_of(self.operation)}
        settings = {name: {key: at[key] for key in at if key not in but} for name, at in kept.items()}
        return replace(self, settings=settings)

    def compare(self, problem: Problem, results: Results, monitor: ProgressMonitor | None = None) -> Iterator[Rung]:
        """Fill the results with each variant's run, and then with NumPy's time."""
        rungs = self._at_one_shape(problem, [problem.values], results.device, monitor)
        yield from recorded_in(results, map(self._labelled, rungs))
        if has_reference(self.operation) and any(
            each.run and not (each.run.reason or evidence(each.run).stands_for) for each in record_of(results).rungs
        ):
            record_of(results).numpy = time_numpy(problem)

    def _labelled(self, rung: Rung) -> Rung:
        """A version of a user's kernel says which parameters it ran with, since each has its own."""
        variant = find_variant(self.operation, rung.name)
        if not (isinstance(self.operation, OwnKernel) and isinstance(variant, Variant)):
            return rung
        settings = (f"{name}={rung.values[name]}" for name in traits_of(variant).settings)
        return replace(
            rung, label=" ".join([rung.label, *(each for each in settings if each not in rung.name.split())])
        )

    def _at_one_shape(
        self, problem: Problem, points: Sequence[Values], device: Device, monitor: ProgressMonitor | None
    ) -> Iterator[Rung]:
        """Run the variants on one problem's inputs. No kernel is run twice with the same parameters."""
        runs: dict[object, Run] = {}
        with Workspace(device, monitor) as workspace:
            for point, variant in itertools.product(points, self.variants):
                values = {**point, **self.settings.get(variant.name, {})}
                request = resolve(self.operation, variant.name, values, card_of(device), problem.given)
                if request.variant.name not in self.sources:
                    request = by_estimate(request, profile_of(device), problem.given, monitor)
                request = replace(request, source=self.sources.get(request.variant.name))
                key = request.variant.name, *((name, values[name]) for name in parameters_used(request))
                if key not in runs:
                    runs[key] = self._run(problem, workspace, replace(request, rule=None, why=""))
                yield rung_of(request, runs[key])

    def _run(self, problem: Problem, workspace: Workspace, request: RunRequest) -> Run:
        if not self.wants_times:
            return problem.run(workspace, request, self.options, keep=True)
        run = checked(problem, workspace, request, self.options, keep=True)
        return estimated(problem, workspace, request, run, unless_recorded=True)

    def over(
        self,
        points: Iterable[Values],
        device: Device,
        seed: int = 0,
        monitor: ProgressMonitor | None = None,
        any_ran: bool = False,
    ) -> Iterator[Rung]:
        """Run the variants at each point, keeping no arrays. `any_ran` says that the description is known to work."""
        for same_shape in by_shape(self.operation, points):
            left = [(at, variant) for at in same_shape for variant in self.variants]
            try:
                for each in self._at_one_shape(
                    Problem(self.operation, same_shape[0], seed), same_shape, device, monitor
                ):
                    any_ran = bool(left.pop(0))
                    yield replace(each, run=each.run and lightened(each.run))
            except ValueError as error:
                # A description that fails at once is a wrong call. One that fails at some sizes costs only those.
                if not (any_ran or isinstance(error, NoSuchShape)):
                    raise
                run = refused(device, Refusal(str(error)))
                yield from (Rung(variant.name, listed(variant), run, values=at) for at, variant in left)

    def follow(self, results: Results, rungs: Iterator[Rung], points: int) -> None:
        """Draw the rungs to their end, with a line of progress."""
        total = points * len(self.variants)
        with StatusLine() as line:
            line.show(f"0 of {total:,} runs")
            for done, each in enumerate(rungs, start=1):
                where = "".join(f", {name} {each.values[name]:,}" for name in record_of(results).varied)
                line.show(f"{done:,} of {total:,} runs. {each.name}{where}: {each.verdict}")


def _axes(sizes: Mapping[str, int | Iterable[int]]) -> dict[str, list[int]]:
    axes = {
        name: list(dict.fromkeys(itertools.islice(values, _MOST_POINTS + 1)))
        for name, values in sizes.items()
        if isinstance(values, Iterable) and not isinstance(values, str)
    }
    if not 1 <= len(axes) <= 2 or not all(axes.values()):
        raise ValueError("Give one or two sizes or parameters a list of values each, as in inputs=range(780, 790).")
    if np.prod([len(each) for each in axes.values()]) > _MOST_POINTS:
        raise ValueError(f"A sweep may have {_MOST_POINTS:,} points at most. Take larger steps.")
    return axes


def _shape_sizes(operation: Operation, values: Values) -> Iterator[int]:
    with contextlib.suppress(NoSuchShape):
        values = with_derived(operation, values)
    return (value for name, value in values.items() if name not in operation.parameters)
