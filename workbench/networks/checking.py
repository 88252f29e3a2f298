"""Runs stages one at a time, each on what the last one really gave, and holds each against NumPy."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from workbench.model.job import Array, Job
from workbench.model.outcome import Progress
from workbench.model.run import Run
from workbench.networks.stages import Stage
from workbench.networks.wishes import Choice, Setting
from workbench.ops.fitting import refusal_on
from workbench.ops.jobs import build_job, program_of
from workbench.ops.operation import Values
from workbench.ops.problem import Problem
from workbench.ops.sizes import checked_values, shape_of, with_derived
from workbench.runner.execution import Options
from workbench.runner.watch import Watch
from workbench.runner.workspace import Workspace

_NEAR_OVERFLOW = 1e36


@dataclass(frozen=True, eq=False)
class Checked:
    stage: Stage
    choice: Choice
    run: Run

    def job(self, arrays: Mapping[str, Array] | None = None, changes: Values | None = None) -> Job:
        choice = self.choice
        assert choice.variant
        values = {**choice.values, **(changes or {})}
        program = program_of(choice.operation, choice.variant, values, choice.source)
        return build_job(choice.operation, choice.variant, values, program, arrays)


@dataclass(frozen=True)
class Checker(Setting):
    def through(
        self, stages: Sequence[Stage], arrays: dict[str, Array], choices: Sequence[Choice] = ()
    ) -> Iterator[Checked]:
        """Adds each stage's outputs to `arrays`, and ends with the first stage that does not pass."""
        for number, stage in enumerate(stages):
            where = "The loss" if stage.layer is None else f"Layer {stage.layer}, {stage.role}"

            def report(progress: Progress, where: str = where, done: float = number / len(stages)) -> None:
                self.watch.report(Progress(f"{where}: {progress.stage}", done))

            own = replace(self, watch=Watch(report, self.watch.stop))
            inputs = inputs_of(stage, arrays)
            choice = choices[number] if choices else stage.wish.choose(stage.operation, stage.sizes, inputs, own)
            yield (checked := own.check(stage, choice, inputs))
            if not checked.run.ok:
                return
            arrays |= {stage.buffers[name]: each for name, each in checked.run.outputs.items()}

    def check(self, stage: Stage, choice: Choice, inputs: Mapping[str, Array]) -> Checked:
        if choice.variant is None:
            return Checked(stage, choice, Run(self.device, reason=choice.why))
        problem = Problem(choice.operation, choice.values, arrays=inputs)
        if reason := refusal_on(self.device, choice.operation, choice.variant, choice.values, self.timeout is not None):
            return Checked(stage, choice, Run(self.device, reason=reason))
        if not all((np.abs(each.values) < _NEAR_OVERFLOW).all() for each in problem.expected.values()):
            reason = "Its results would be too large for float32. Scale the inputs down, or start from smaller weights."
            return Checked(stage, choice, Run(self.device, reason=reason))
        with Workspace(self.device, self.watch) as workspace:
            run = problem.run(workspace, choice.variant.name, choice.source, Options(timeout=self.timeout))
        return Checked(stage, choice, run)


def inputs_of(stage: Stage, arrays: Mapping[str, Array]) -> dict[str, Array]:
    known = with_derived(stage.operation, checked_values(stage.operation, stage.sizes))
    return {
        name: np.reshape(arrays[stage.buffers[name]], shape_of(operand, known))
        for name, operand in stage.operation._inputs.items()
    }
