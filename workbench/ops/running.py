"""`wb.run`: an operation, checked against NumPy."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from workbench.model.run import Run
from workbench.ops.catalogue import find_operation
from workbench.ops.operation import Operation
from workbench.ops.problem import Problem
from workbench.runner.execution import Options
from workbench.runner.pool import choose_device
from workbench.runner.workspace import Workspace


def run(
    operation: str,
    variant: str = "auto",
    *,
    source: str | None = None,
    arrays: Mapping[str, ArrayLike] | None = None,
    seed: int = 0,
    device: str = "auto",
    inspect: bool | None = None,
    timeout: float | None = None,
    **sizes: int,
) -> Run:
    """Runs a variant. `source` replaces its text, and `arrays` some or all of the random inputs."""
    if not isinstance(source, str | None):
        raise ValueError(f"source must be CUDA text, not {type(source).__name__}. For a file, read it first.")
    found = find_operation(operation)
    found.variant(variant)
    if not isinstance(arrays, Mapping | None):
        raise ValueError(f"arrays must be a dict of inputs by name, not {type(arrays).__name__}.")
    problem = Problem(found, found.values(_sizes_of(found, arrays or {}) | sizes), seed, arrays)
    options = Options(inspect, timeout)
    with Workspace(choose_device(device)) as workspace:
        return problem.run(workspace, variant, source, options)


def _sizes_of(operation: Operation, arrays: Mapping[str, ArrayLike]) -> dict[str, int]:
    """The sizes that the given arrays' shapes reveal, found by giving each size a telltale value."""
    telltales = {1_000_003 * position: size.name for position, size in enumerate(operation.sizes, start=1)}
    shapes = operation.inputs(operation.values({name: value for value, name in telltales.items()}))
    found: dict[str, tuple[str, int]] = {}
    for name, array in arrays.items():
        for telltale, length in zip(shapes.get(name, ()), np.shape(array), strict=False):
            if size := telltales.get(telltale):
                first, agreed = found.setdefault(size, (name, length))
                if length != agreed:
                    layout = ", ".join(telltales.get(each, "…") for each in shapes[name])
                    raise ValueError(
                        f"{first} makes {size} {agreed:,}, but {name}[{layout}] has shape {np.shape(array)}."
                    )
    return {size: length for size, (_, length) in found.items()}
