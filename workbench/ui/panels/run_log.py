"""The work behind a panel's Run, and what it remembers from one press to the next."""

import functools
from dataclasses import replace

from workbench.analysis import history
from workbench.analysis.estimates import lightened
from workbench.analysis.insights import insights
from workbench.analysis.inspection import inspection_of, known_inspection
from workbench.core.finding import with_fixed_launch
from workbench.core.job import Device
from workbench.core.operation import Operation, traits_of
from workbench.core.request import RunRequest
from workbench.core.result import Run, evidence, timed_request
from workbench.experiments.crash_map import CrashMap
from workbench.experiments.ladder import Rung, rung_of, time_numpy
from workbench.experiments.trials import checked, estimated
from workbench.ops.jobs import parameters_used
from workbench.ops.number_formats import format_of
from workbench.ops.own.kernel import OwnKernel, has_reference
from workbench.ops.problem import Problem
from workbench.ops.sizes import describe
from workbench.ops.sources import is_edited
from workbench.runner.execution import Options
from workbench.runner.workspace import Workspace
from workbench.system.progress import ProgressMonitor
from workbench.ui.drafts import draft_name
from workbench.ui.pages.run_context import RunContext

_KEEP = " The panel passes what the original takes, so keep its parameters as they were."


class RunLog:
    def __init__(self, device: Device, options: Options) -> None:
        self._device, self._options = device, options
        self._measured: dict[object, dict[str, Rung]] = {}
        self._originals: dict[object, Run] = {}
        self._maps: list[CrashMap] = []

    def run(self, request: RunRequest, monitor: ProgressMonitor) -> RunContext:
        operation, values, problem = request.operation, request.values, Problem(request.operation, request.values)
        with Workspace(self._device, monitor) as workspace:
            run = checked(problem, workspace, request, self._options)
            if not isinstance(operation, OwnKernel):
                run = replace(run, findings=with_fixed_launch(run.findings, _KEEP))
            run = estimated(problem, workspace, request, run)
        if run.status != "refused":
            history.note(run, draft_name(operation.name, request.variant), describe(operation, values))
        sizes = describe(operation, values, parameters_used(request))
        title = " · ".join(filter(None, [rung_of(request, run).label, sizes]))
        earlier = list(self.remember(operation, rung_of(replace(request, rule=None), run)).values())
        is_timed = run.ok and has_reference(operation) and not evidence(run).stands_for
        numpy = functools.cache(lambda: time_numpy(problem) if is_timed else None)
        found = insights(run) if run.ok and known_inspection(run) else []
        return RunContext(run, title, self._options.timeout, earlier, numpy, found, self._maps)

    def follow_up(self, context: RunContext, monitor: ProgressMonitor) -> None:
        """What can wait until the verdict is shown: counting a GPU's run, and holding an edit against its original."""
        run, request = context.run, timed_request(context.run)
        if not (run.ok and request and (journal := history.journal_of(run))):
            return
        monitor.announce("Counting")
        inspection_of(run)
        history.note(run, *journal)
        key, original = (request.variant.name, format_of(request.operation), *request.values.items()), None
        if self._device == "cpu" and not is_edited(request):
            self._originals[key] = lightened(run)
        elif self._device == "cpu":
            if key not in self._originals:
                with Workspace("cpu", ProgressMonitor(stop=monitor.stop)) as workspace:
                    problem, variant = Problem(request.operation, request.values), request.variant
                    plain = replace(request, source=None, variant=traits_of(variant).original or variant)
                    unedited = estimated(problem, workspace, plain, checked(problem, workspace, plain, self._options))
                history.note(unedited, *journal, as_first=True)
                self._originals[key] = lightened(unedited)
            original = self._originals[key]
        context.insights = insights(run, original)

    def remember(self, operation: Operation, measured: Rung) -> dict[str, Rung]:
        """Keep a rung's time, and give all those known at its sizes so far."""
        # Each version of a user's kernel has its own parameters.
        names = operation.sizes if isinstance(operation, OwnKernel) else measured.values
        known = self._measured.setdefault((format_of(operation), *(measured.values[name] for name in names)), {})
        if measured.run and measured.run.timing:
            known[measured.label] = Rung(
                measured.name, measured.label, Run("gpu", timing=measured.run.timing), measured.edited
            )
        elif measured.estimate:
            known[measured.label] = replace(measured, run=None)
        return known
