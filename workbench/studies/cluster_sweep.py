"""A sweep on a Dask cluster. A worker is sent names, sizes and a seed, and makes the arrays itself."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from workbench.model.finding import Finding
from workbench.model.run import Run
from workbench.ops.operation import Values, listed
from workbench.ops.problem import checked_seed
from workbench.runner.execution import Options
from workbench.runner.pool import choose_device
from workbench.runner.watch import Watch
from workbench.studies.ladder import Rung
from workbench.studies.results import Results
from workbench.studies.spreading import spread
from workbench.studies.study import Study, by_shape, planned_sweep


@dataclass(frozen=True)
class _Share:
    operation: str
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
    **sizes: int | Iterable[int],
) -> Results:
    study = Study.of(operation, variants, None, Options(timeout=timeout))
    results, points = planned_sweep(study.operation, sizes, "gpu" if device == "gpu" else "cpu")
    shapes = by_shape(study.operation, points)
    shares = {
        at: _Share(operation, variants, each, checked_seed(seed), device, timeout) for at, each in enumerate(shapes)
    }

    def rungs() -> Iterator[Rung]:
        with contextlib.closing(spread(_swept, shares, scheduler, needs_a_card=device != "cpu")) as done:
            for at, result in done:
                if isinstance(result, Exception):
                    lost = Run(
                        results.device, [Finding("crash", f"The cluster could not run it: {result}", _lost=True)]
                    )
                    result = [
                        Rung(v.name, listed(v), lost, values=point) for point in shapes[at] for v in study.variants
                    ]
                yield from result

    with contextlib.suppress(KeyboardInterrupt):
        study.collect(results, rungs(), len(points))
    place = {tuple(point.values()): at for at, point in enumerate(each for shape in shapes for each in shape)}
    results._rungs.sort(key=lambda each: place[tuple(each.values.values())])
    if any(each.run and each.run.device == "gpu" for each in results._rungs):
        results.device = "gpu"
    return results


def _swept(share: _Share, watch: Watch | None) -> list[Rung]:
    study = Study.of(share.operation, share.variants, None, Options(timeout=share.timeout))
    found = study.over(share.points, choose_device(share.device), share.seed, watch, any_ran=True)
    return [replace(each, run=each.run and replace(each.run, _subject=None, _inspect=None)) for each in found]
