"""The sizes round a run's own, each really run, for its crash map."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field

from workbench.core.job import Device
from workbench.core.operation import Operation, Values, dimensions_of, inputs_of, pack_widths, switches_of
from workbench.core.request import RunRequest
from workbench.core.result import Run
from workbench.experiments.compare import Experiment
from workbench.experiments.ladder import Rung
from workbench.ops.choosing import find_variant
from workbench.ops.sources import is_edited
from workbench.runner.execution import Options
from workbench.system.progress import ProgressMonitor
from workbench.system.threads import ThreadPool, as_done

_ACROSS, _DOWN = 16, 4
_MOST_WORKERS = 4


def axes_for(operation: Operation) -> list[tuple[str, str | None]]:
    """The pairs that a map can have. The first is the likeliest to matter: a row's length against a pack's width.

    An operation with nothing but one size has a map of one row.
    """
    innermost = [dimensions_of(each)[-1] for each in inputs_of(operation).values() if dimensions_of(each)]
    lengths = [name for name in operation.sizes if name not in switches_of(operation)]
    sizes = sorted(lengths, key=lambda name: name not in innermost[:1])
    others = sorted([*operation.parameters, *sizes], key=lambda name: name not in pack_widths(operation))
    if len(others) == 1:
        return [(across, None) for across in sizes]
    return [(across, down) for across in sizes for down in others if across != down]


@dataclass
class CrashMap:
    """A grid of sizes with the verdicts so far, so that one that was stopped can go on."""

    experiment: Experiment
    device: Device
    fixed: Values
    axes: dict[str, list[int]]
    rungs: list[Rung] = field(default_factory=list, compare=False)

    @classmethod
    def round(cls, run: Run, request: RunRequest, across: str, down: str | None, timeout: float | None) -> "CrashMap":
        operation, values = request.operation, request.values
        if (across, down) not in axes_for(operation):
            raise ValueError(f"A map of {operation.name} cannot have {across} across and {down} down.")

        def window(name: str, length: int) -> list[int]:
            if name in operation.parameters:
                return list(operation.parameters[name].choices)
            first = values[name] // length * length
            first = first or int(name not in operation.may_be_zero)
            return list(range(first, first + length))

        sources = {request.variant.name: request.source} if request.source is not None and is_edited(request) else {}
        experiment = Experiment(
            operation,
            [find_variant(operation, request.asked_for)],
            sources,
            Options(timeout=timeout, counts=False),
            wants_times=False,
        )
        fixed = {name: value for name, value in values.items() if name not in (across, down)}
        axes = {name: window(name, length) for name, length in ((across, _ACROSS), (down, _DOWN)) if name}
        return cls(experiment, run.device, fixed, axes)

    def fill(self, monitor: ProgressMonitor) -> Iterator[None]:
        """Run the points that are missing, and yield after each."""
        done = [each.values for each in self.rungs]
        points = [
            {**self.fixed, **dict(zip(self.axes, each, strict=True))} for each in itertools.product(*self.axes.values())
        ]
        across, missing = next(iter(self.axes)), [point for point in points if point not in done]
        # The emulator's runs can share the cores; a card's would spoil each other.
        with ThreadPool(_MOST_WORKERS if self.device == "cpu" else 1) as pool:
            # A thread takes the next column when it is free: some crash at once, and others run to the end.
            columns = (
                self.experiment.over(list(each), self.device, monitor=pool.monitor, any_ran=True)
                for _, each in itertools.groupby(missing, lambda at: at[across])
            )
            for column in as_done([pool.submit(_drained, each) for each in columns], monitor):
                for each in column.result():
                    self.rungs.append(each)
                    yield


def _drained(rungs: Iterator[Rung]) -> list[Rung]:
    return list(rungs)
