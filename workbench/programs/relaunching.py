"""One launch of a program again, on the memory that it found, with its source edited."""

from dataclasses import replace

from workbench.core.operation import Launch, Variant
from workbench.core.request import BareLaunch, RunRequest
from workbench.core.result import Run, evidence
from workbench.runner.execution import Options, execute
from workbench.runner.workspace import Workspace


def variant_of(run: Run) -> Variant:
    """The launch's code, as the editor opens it."""
    (launch,) = evidence(run).launches
    return Variant("kernel", evidence(run).source, lambda: Launch(grid=launch.grid, block=launch.block))


def relaunch(workspace: Workspace, run: Run, source: str) -> Run:
    job, variant = evidence(run).job, variant_of(run)
    assert job
    request = RunRequest(
        BareLaunch("launch", sizes={}, inputs={}, outputs={}, reference=dict, variants=[variant]), variant
    )
    (launch,) = job.launches
    edited = replace(job, launches=(replace(launch, program=replace(launch.program, text=source)),))
    return execute(workspace, request, edited, Options(), lambda outcome: {})[0]
