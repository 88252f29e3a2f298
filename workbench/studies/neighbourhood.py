"""The sizes round a run's own, each really run, for its crash map."""

import contextlib
import itertools
import os
import queue
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from workbench.model.job import Device
from workbench.model.run import Run
from workbench.ops.choosing import find_variant
from workbench.ops.operation import Operation, Values
from workbench.ops.problem import Subject
from workbench.runner.execution import Options
from workbench.runner.watch import Watch
from workbench.studies.ladder import Rung
from workbench.studies.study import Study

_ACROSS, _DOWN = 16, 4
_MOST_WORKERS = 4


def axes_for(operation: Operation) -> list[tuple[str, str | None]]:
    """The pairs that a map can have. The first is the likeliest to matter: a row's length against PACK_SIZE.

    An operation with nothing but one size has a map of one row.
    """
    innermost = [each._dimensions[-1] for each in operation._inputs.values() if each._dimensions]
    sizes = sorted(operation.sizes, key=lambda name: name not in innermost[:1])
    others = sorted([*operation.parameters, *sizes], key=lambda name: name != "pack_size")
    if len(others) == 1:
        return [(across, None) for across in sizes]
    return [(across, down) for across in sizes for down in others if across != down]


@dataclass
class Neighbourhood:
    """It keeps its verdicts, so a map that was stopped goes on from where it was."""

    study: Study
    device: Device
    fixed: Values
    axes: dict[str, list[int]]
    rungs: list[Rung] = field(default_factory=list, compare=False)

    @classmethod
    def round(
        cls, run: Run, subject: Subject, variant: str, across: str, down: str | None, timeout: float | None
    ) -> "Neighbourhood":
        operation, values = subject.operation, subject.values
        if (across, down) not in axes_for(operation):
            raise ValueError(f"A map of {operation.name} cannot have {across} across and {down} down.")

        def window(name: str, length: int) -> list[int]:
            if name in operation.parameters:
                return list(operation.parameters[name].choices)
            first = values[name] // length * length
            first = first or int(name not in operation.may_be_zero)
            return list(range(first, first + length))

        sources = {subject.variant.name: run._source} if subject.edited else {}
        study = Study(operation, [find_variant(operation, variant)], sources, Options(timeout=timeout, counts=False))
        fixed = {name: value for name, value in values.items() if name not in (across, down)}
        axes = {name: window(name, length) for name, length in ((across, _ACROSS), (down, _DOWN)) if name}
        return cls(study, run.device, fixed, axes)

    def fill(self, watch: Watch) -> Iterator[None]:
        """Yields after each run."""
        done = [each.values for each in self.rungs]
        points = [
            {**self.fixed, **dict(zip(self.axes, each, strict=True))} for each in itertools.product(*self.axes.values())
        ]
        missing, found = [point for point in points if point not in done], queue.SimpleQueue[Rung]()
        # The emulator's runs can share the cores; a card's would spoil each other.
        workers = min(_MOST_WORKERS, os.cpu_count() or 1) if self.device == "cpu" else 1
        own = Watch()

        def work(share: list[dict[str, int]]) -> None:
            for each in self.study.over(share, self.device, watch=own, any_ran=True):
                found.put(each)

        with ThreadPoolExecutor(workers) as pool:
            # A worker takes the next column when it is free: some crash at once, and others run to the end.
            across = next(iter(self.axes))
            shares = [pool.submit(work, list(each)) for _, each in itertools.groupby(missing, lambda at: at[across])]
            try:
                while not (all(each.done() for each in shares) and found.empty()):
                    watch.check()
                    with contextlib.suppress(queue.Empty):
                        self.rungs.append(found.get(timeout=0.05))
                        yield
            finally:
                own.stop.set()
                pool.shutdown(wait=False, cancel_futures=True)
        for each in shares:
            each.result()
