"""A sweep on a Dask cluster. A worker is sent names, sizes and a seed, and makes the arrays itself."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from workbench.core.finding import Breakdown, Finding
from workbench.core.operation import Values, listed
from workbench.core.result import Run
from workbench.experiments.cluster import spread
from workbench.experiments.compare import Experiment, by_shape, planned_sweep, recorded_in
from workbench.experiments.ladder import Rung
from workbench.experiments.results import Results, record_of
from workbench.ops.catalogue import operation_for
from workbench.ops.number_formats import stated_format
from workbench.ops.problem import checked_seed
from workbench.runner.execution import Options
from workbench.runner.pool import choose_device
from workbench.system.progress import ProgressMonitor


@dataclass(frozen=True)
class _Task:
    operation: str
    dtype: Mapping[str, str]
    """As a keyword, where the operation has a choice."""
    variants: Sequence[str] | None
    points: Sequence[Values]
    seed: int
    device: str
    timeout: float | None


def sweep_on(
    scheduler: str,
    operation: str,
    variants: Sequence[str] | None,
    seed: int,
    device: str,
    timeout: float | None,
    **sizes: Any,
) -> Results:
    found, sizes = operation_for(operation, sizes)
    experiment = Experiment.of(found, variants, None, Options(timeout=timeout))
    results, points = planned_sweep(experiment.operation, sizes, "gpu" if device == "gpu" else "cpu")
    shapes = by_shape(experiment.operation, points)
    tasks = {
        at: _Task(operation, stated_format(found), variants, each, checked_seed(seed), device, timeout)
        for at, each in enumerate(shapes)
    }

    def rungs() -> Iterator[Rung]:
        with contextlib.closing(spread(_swept, tasks, scheduler, needs_a_card=device != "cpu")) as done:
            for at, result in done:
                if isinstance(result, Exception):
                    message = f"The cluster could not run it: {result}"
                    lost = Run(results.device, [Finding("crash", message, _cause=Breakdown.WORKER_LOST)])
                    result = [
                        Rung(v.name, listed(v), lost, values=point) for point in shapes[at] for v in experiment.variants
                    ]
                yield from result

    with contextlib.suppress(KeyboardInterrupt):
        experiment.follow(results, recorded_in(results, rungs()), len(points))
    place = {tuple(point.values()): at for at, point in enumerate(each for shape in shapes for each in shape)}
    record_of(results).rungs.sort(key=lambda each: place[tuple(each.values.values())])
    if any(each.run and each.run.device == "gpu" for each in record_of(results).rungs):
        results.device = "gpu"
    return results


def _swept(task: _Task, monitor: ProgressMonitor | None) -> list[Rung]:
    operation, _ = operation_for(task.operation, task.dtype)
    experiment = Experiment.of(operation, task.variants, None, Options(timeout=task.timeout))
    return list(experiment.over(task.points, choose_device(task.device), task.seed, monitor, any_ran=True))
