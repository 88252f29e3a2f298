"""`wb.run`: an operation, checked against NumPy."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import ArrayLike

from workbench.core.operation import Operation
from workbench.core.result import Run
from workbench.ops.auto import by_estimate, profile_of
from workbench.ops.catalogue import operation_for
from workbench.ops.choosing import find_variant
from workbench.ops.problem import Problem
from workbench.ops.sizes import checked_values, sizes_shown_by
from workbench.ops.sources import check_source
from workbench.runner.execution import Options
from workbench.runner.pool import choose_device
from workbench.runner.workspace import Workspace


def run(
    operation: str | Operation,
    variant: str = "auto",
    *,
    source: str | None = None,
    arrays: Mapping[str, ArrayLike] | None = None,
    seed: int = 0,
    device: str = "auto",
    inspect: bool | None = None,
    timeout: float | None = None,
    **sizes: Any,
) -> Run:
    """Runs a variant. `source` replaces its text, and `arrays` some or all of the random inputs."""
    if source is not None:
        check_source(source)
    found, sizes = operation_for(operation, sizes)
    find_variant(found, variant)
    problem = Problem(found, checked_values(found, sizes_shown_by(found, arrays) | sizes), seed, arrays)
    options = Options(inspect, timeout)
    with Workspace(choose_device(device)) as workspace:
        request = problem.request(variant, workspace.device, source)
        return problem.run(workspace, by_estimate(request, profile_of(workspace.device), problem.given), options)
