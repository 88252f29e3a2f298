"""A whole training step as one job, whose buffers stay on the device."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

import numpy as np

from workbench.backends.plan import Plan
from workbench.core.finding import Finding, Rejected
from workbench.core.job import Array, Buffer, Job, Launch, Pointer
from workbench.networks.checking import CheckedStage
from workbench.networks.stages import LOSS
from workbench.ops.jobs import build_job
from workbench.runner.host import Host
from workbench.runner.pool import card_of
from workbench.runner.workspace import Workspace

Feed = Mapping[str, Array]
P = ParamSpec("P")
T = TypeVar("T")


@dataclass
class Fault(Exception):
    findings: Sequence[Finding]
    stage: int | None = None
    """Its position among the stages, if that is known."""
    losses: Sequence[float] = ()
    """Of the steps before it, in the call that it ended."""


class StrayWrite(Fault):
    """Some launch so far has damaged a guard band."""


class ResidentStep:
    """A training step held in a worker. Any method may raise Fault, after which `start` must come next."""

    def __init__(self, stages: Sequence[CheckedStage], workspace: Workspace, seconds: float) -> None:
        self._workspace, self._seconds = workspace, seconds
        self._buffers: dict[str, Buffer] = {}
        self._launches: list[Launch] = []
        self._stage_of_launch: list[int] = []
        for position, each in enumerate(stages):
            self._append(position, each)
        self._marker = workspace.keep(np.zeros(2, np.int64))

    def start(self, weights: Feed) -> None:
        buffers = (
            replace(each, contents=weights[name].reshape(each.shape)) if name in weights else each
            for name, each in self._buffers.items()
        )
        self._call(Host.hold, Job(tuple(buffers), tuple(self._launches)), Plan(self._seconds, repeats=True))

    def steps(self, feeds: Sequence[Feed]) -> list[float]:
        return self._repeat(feeds, len(self._launches), [LOSS])

    def run_up_to(self, stage: int, feed: Feed) -> None:
        self._repeat([feed], sum(each < stage for each in self._stage_of_launch), [])

    def read(self, names: Sequence[str]) -> dict[str, Array]:
        outcome = self._call(Host.read, [each for each in names if each in self._buffers])
        if outcome.findings:
            raise StrayWrite(outcome.findings)
        return outcome.changed

    def _repeat(self, feeds: Sequence[Feed], launches: int, read: list[str]) -> list[float]:
        try:
            results, findings = self._call(
                Host.repeat, feeds, launches, read, Path(getattr(self._marker, "filename", ""))
            )
        except Fault as fault:
            # The worker took those steps' losses with it.
            results, findings = [{LOSS: np.array(np.nan)}] * int(self._marker[0]), list(fault.findings)
        losses = [float(np.mean(each[LOSS])) for each in results if read]
        if findings:
            raise Fault(findings, self._stage_of_launch[int(self._marker[1])], losses)
        return losses

    def _call(self, function: Callable[Concatenate[Host, P], T], *args: P.args, **named: P.kwargs) -> T:
        # The emulator keeps its own time, so that it can name the line.
        patience = self._seconds + 5 * (self._workspace.device == "cpu")
        try:
            return self._workspace.call(patience, function, *args, **named)
        except Rejected as rejection:
            raise Fault(rejection.findings) from None

    def _append(self, position: int, checked: CheckedStage) -> None:
        assert checked.request
        request = replace(checked.request, card=card_of(self._workspace.device))
        job = build_job(request, {name: each for name, each in checked.run.inputs.items() if not each.ndim})
        names = {each.name: checked.stage.buffers.get(each.name, f"{position}:{each.name}") for each in job.buffers}
        for each in job.buffers:
            known = self._buffers.get(name := names[each.name], each)
            self._buffers[name] = replace(
                known, name=name, spare_elements=max(known.spare_elements, each.spare_elements)
            )
        for launch in job.launches:
            args = (replace(v, buffer=names[v.buffer]) if isinstance(v, Pointer) else v for v in launch.args)
            self._launches.append(replace(launch, args=tuple(args)))
            self._stage_of_launch.append(position)
