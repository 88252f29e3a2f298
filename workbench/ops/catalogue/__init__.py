"""The built-in operations: a module for each family, described just as a user would describe one."""

from collections.abc import Mapping
from types import MappingProxyType

from workbench.core.operation import Operation
from workbench.ops.catalogue import (
    convolution,
    elementwise,
    linear,
    linear_gradients,
    matmul,
    moments,
    patterns,
    reductions,
    softmax,
    training,
    vectors,
)

_FAMILIES = (
    linear,
    elementwise,
    reductions,
    softmax,
    vectors,
    matmul,
    linear_gradients,
    moments,
    convolution,
    training,
    patterns,
)

operations: Mapping[str, Operation] = MappingProxyType(
    {each.name: each for family in _FAMILIES for each in family.OPERATIONS}
)


def find_operation(operation: str | Operation) -> Operation:
    if isinstance(operation, Operation):
        return operation
    if not isinstance(operation, str) or operation not in operations:
        raise ValueError(f"There is no operation {operation!r}. The choices are: {', '.join(operations)}.")
    return operations[operation]
