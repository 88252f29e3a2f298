"""`wb.compare` and `wb.sweep`: many runs, kept even when they are interrupted."""

import contextlib
import functools
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from workbench.model.job import Device, Program
from workbench.model.outcome import Inspection
from workbench.model.run import Run
from workbench.ops.catalogue import find_operation
from workbench.ops.choosing import find_variant
from workbench.ops.jobs import build_job
from workbench.ops.operation import Dispatch, Operation, Values, Variant, listed
from workbench.ops.problem import Problem, Subject, subject_of
from workbench.ops.sizes import NoSuchShape, checked_values, sizes_shown_by, with_derived
from workbench.runner.execution import Options
from workbench.runner.pool import choose_device
from workbench.runner.replay import inspect_sample
from workbench.runner.watch import Watch
from workbench.runner.workspace import Workspace
from workbench.studies.ladder import Ladder, Rung, time_numpy
from workbench.studies.progress import ProgressLine
from workbench.studies.results import Results

_MOST_POINTS = 10_000


def compare(
    operation: str | Operation,
    variants: str | Sequence[str] | None = None,
    *,
    sources: Mapping[str, str] | None = None,
    arrays: Mapping[str, ArrayLike] | None = None,
    seed: int = 0,
    device: str = "auto",
    inspect: bool | None = None,
    timeout: float | None = None,
    **sizes: int,
) -> Results:
    """Runs the variants at one shape, on the same inputs. `sources` replaces the text of some of them."""
    study = Study.of(operation, variants, sources, Options(inspect, timeout))
    values = checked_values(study.operation, sizes_shown_by(study.operation, arrays) | sizes)
    problem = Problem(study.operation, values, seed, arrays)
    results = Results(study.operation, values, (), choose_device(device))
    with contextlib.suppress(KeyboardInterrupt):
        study.collect(results, study.climb(problem, [values], results.device), points=1)
        if any(each.verdict != "refused" for each in results._rungs):
            results._numpy = time_numpy(problem)
    return results


def sweep(
    operation: str | Operation,
    variants: str | Sequence[str] | None = None,
    *,
    sources: Mapping[str, str] | None = None,
    seed: int = 0,
    device: str = "auto",
    inspect: bool | None = None,
    timeout: float | None = None,
    **sizes: int | Iterable[int],
) -> Results:
    """Runs the variants at every combination of the one or two sizes or parameters that are given several values."""
    study = Study.of(operation, variants, sources, Options(inspect, timeout))
    results, points = planned_sweep(study.operation, sizes, choose_device(device))
    with contextlib.suppress(KeyboardInterrupt):
        study.collect(results, study.over(points, results.device, seed), len(points))
    return results


def planned_sweep(
    operation: Operation, sizes: Mapping[str, int | Iterable[int]], device: Device
) -> tuple[Results, list[dict[str, int]]]:
    """Results with nothing in them yet, and the points that are to fill them."""
    axes = _axes(sizes)
    combinations = (dict(zip(axes, each, strict=True)) for each in itertools.product(*axes.values()))
    points = [checked_values(operation, {**sizes, **each}) for each in combinations]
    fixed = {name: value for name, value in points[0].items() if name not in axes}
    return Results(operation, fixed, tuple(axes), device), points


def by_shape(operation: Operation, points: Iterable[Values]) -> list[list[Values]]:
    """Points that differ only in parameters share their inputs and reference."""
    shapes: dict[object, list[Values]] = {}
    for point in points:
        shapes.setdefault(tuple(_shape_sizes(operation, point)), []).append(point)
    return list(shapes.values())


@dataclass(frozen=True)
class Study:
    operation: Operation
    variants: list[Variant | Dispatch]
    sources: Mapping[str, str]
    options: Options

    @classmethod
    def of(
        cls,
        operation: str | Operation,
        names: str | Sequence[str] | None,
        sources: Mapping[str, str] | None,
        options: Options,
    ) -> "Study":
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

    def climb(
        self, problem: Problem, points: Sequence[Values], device: Device, watch: Watch | None = None
    ) -> Iterator[Rung]:
        with Workspace(device, watch) as workspace:
            ladder = Ladder(problem, workspace, self.options, self.sources)
            for problem.values in points:
                yield from ladder.climb(self.variants)

    def over(
        self, points: Iterable[Values], device: Device, seed: int = 0, watch: Watch | None = None, any_ran: bool = False
    ) -> Iterator[Rung]:
        """`any_ran` says that the description is already known to work at some size."""
        for same_shape in by_shape(self.operation, points):
            left = [(at, variant) for at in same_shape for variant in self.variants]
            try:
                for each in self.climb(Problem(self.operation, same_shape[0], seed), same_shape, device, watch):
                    any_ran = bool(left.pop(0))
                    yield _without_arrays(each, seed)
            except ValueError as error:
                # A description that fails at once is a wrong call. One that fails at some sizes costs only those.
                if not (any_ran or isinstance(error, NoSuchShape)):
                    raise
                refused = Run(device, reason=str(error))
                yield from (Rung(variant.name, listed(variant), refused, values=at) for at, variant in left)

    def collect(self, results: Results, rungs: Iterator[Rung], points: int) -> None:
        total = points * len(self.variants)
        with ProgressLine() as line:
            line.show(f"0 of {total:,} runs")
            for each in rungs:
                results._rungs.append(each)
                where = "".join(f", {name} {each.values[name]:,}" for name in results._varied)
                line.show(f"{len(results._rungs):,} of {total:,} runs. {each.name}{where}: {each.verdict}")
        results.complete = True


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


def _without_arrays(rung: Rung, seed: int) -> Rung:
    """A sweep that kept every run's arrays and trace would soon fill the memory. A picture makes them again."""
    if rung.run is None:
        return rung
    run, subject = rung.run._without_arrays(), subject_of(rung.run)
    if rung.run._inspect and subject:
        run._inspect = functools.partial(_inspect_again, subject, run._launches[0].program, seed)
    return replace(rung, run=run)


def _inspect_again(subject: Subject, program: Program, seed: int) -> Inspection:
    contents = Problem(subject.operation, subject.values, seed).contents
    return inspect_sample(build_job(subject.operation, subject.variant, subject.values, program, contents))
