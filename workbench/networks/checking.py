"""Runs stages one at a time, each on what the last one really gave, and holds each against NumPy."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from workbench.core.job import Array
from workbench.core.operation import inputs_of
from workbench.core.request import RunRequest
from workbench.core.result import Refusal, Run, refused
from workbench.experiments.tuning.tuning import Tuning
from workbench.networks.choosing import NetworkOptions, choose
from workbench.networks.stages import Stage
from workbench.ops.fitting import refusal_on
from workbench.ops.problem import Problem
from workbench.ops.sizes import checked_values, shape_of, with_derived
from workbench.runner.execution import Options
from workbench.runner.workspace import Workspace
from workbench.system.progress import Progress, ProgressMonitor

_NEAR_OVERFLOW = 1e36


@dataclass(frozen=True, eq=False)
class CheckedStage:
    stage: Stage
    request: RunRequest | None
    """None where the tuner found nothing that works."""
    tuning: Tuning | None
    run: Run


@dataclass(frozen=True)
class StageChecker(NetworkOptions):
    def through(
        self, stages: Sequence[Stage], arrays: dict[str, Array], earlier: Sequence[CheckedStage] = ()
    ) -> Iterator[CheckedStage]:
        """Check the stages up to the first that fails, adding their outputs to `arrays`. `earlier` has the kernels."""
        for number, stage in enumerate(stages):
            where = "The loss" if stage.layer is None else f"Layer {stage.layer}, {stage.role}"

            def report(progress: Progress, where: str = where, done: float = number / len(stages)) -> None:
                self.monitor.report(Progress(f"{where}: {progress.stage}", done))

            own = replace(self, monitor=ProgressMonitor(report, self.monitor.stop))
            inputs = stage_inputs(stage, arrays)
            if earlier:
                request, tuning = earlier[number].request, earlier[number].tuning
            else:
                request, tuning = choose(stage.operation, stage.sizes, stage.asked, inputs, own)
            run = own.check(request, inputs) if request else refused(self.device, Refusal(repr(tuning)))
            yield (checked := CheckedStage(stage, request, tuning, run))
            if not checked.run.ok:
                return
            arrays |= {stage.buffers[name]: each for name, each in checked.run.outputs.items()}

    def check(self, request: RunRequest, inputs: Mapping[str, Array]) -> Run:
        problem = Problem(request.operation, request.values, arrays=inputs)
        if refusal := refusal_on(self.device, request, self.timeout is not None):
            return refused(self.device, refusal)
        if not all((np.abs(each.values) < _NEAR_OVERFLOW).all() for each in problem.expected.values()):
            reason = "Its results would be too large for float32. Scale the inputs down, or start from smaller weights."
            return refused(self.device, Refusal(reason))
        with Workspace(self.device, self.monitor) as workspace:
            return problem.run(workspace, replace(request, why=""), Options(timeout=self.timeout))


def stage_inputs(stage: Stage, arrays: Mapping[str, Array]) -> dict[str, Array]:
    known = with_derived(stage.operation, checked_values(stage.operation, stage.sizes))
    return {
        name: np.reshape(arrays[stage.buffers[name]], shape_of(operand, known))
        for name, operand in inputs_of(stage.operation).items()
    }
