"""Checks and times every variant at every preset, on a GPU."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from workbench.model.run import Run
from workbench.ops.operation import Operation, Variant
from workbench.ops.problem import Problem
from workbench.runner.execution import Options
from workbench.runner.workspace import Workspace
from workbench.studies.recorded import identity


@dataclass(frozen=True)
class Measurement:
    identity: dict[str, Any]
    variant: Variant
    run: Run

    def as_row(self) -> dict[str, Any]:
        timing = self.run.timing
        us, spread_us = (round(timing.median_us, 2), round(timing.spread_us, 2)) if timing else (None, None)
        return self.identity | {"us": us, "spread_us": spread_us}


def measure(operation: Operation, every_parameter: bool) -> Iterator[Measurement]:
    choices = [each.choices if every_parameter else (each.default,) for each in operation.parameters]
    names = [each.name for each in operation.parameters]
    variants = [each for each in operation.variants if isinstance(each, Variant)]
    for preset in operation.presets:
        problem, seen = Problem(operation, operation.values(preset.sizes)), []
        with Workspace("gpu") as workspace:
            problem.keep_in(workspace)
            for combination, variant in itertools.product(itertools.product(*choices), variants):
                # Parameters change the kernel, not the inputs or the reference.
                problem.values = {**problem.values, **dict(zip(names, combination, strict=True))}
                if (key := identity(operation, variant, problem.values)) not in seen:
                    seen.append(key)
                    run = problem.run(workspace, variant.name, None, Options(inspect=False, explain=False))
                    yield Measurement(key, variant, run)
