"""The built-in operations: a module for each family, described just as a user would describe one."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from workbench.core.operation import Operation, formats_of
from workbench.ops.catalogue import (
    attention,
    convolution,
    elementwise,
    irregular,
    linear,
    linear_gradients,
    matmul,
    moments,
    normalisation,
    patterns,
    quantised,
    reductions,
    softmax,
    training,
    vectors,
)
from workbench.ops.number_formats import every_format, in_format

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
    normalisation,
    attention,
    quantised,
    irregular,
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


def operation_for(operation: str | Operation, sizes: Mapping[str, Any]) -> tuple[Operation, dict[str, Any]]:
    """The operation in the format that `dtype`, among the sizes, asks for; and the other sizes."""
    found, others = find_operation(operation), dict(sizes)
    return in_format(found, others.pop("dtype")) if formats_of(found) and "dtype" in others else found, others


def is_in_catalogue(operation: Operation) -> bool:
    """Whether it is a built-in operation, in any format, with no other variants."""
    return operation.name in operations and any(
        operation.variants is each.variants for each in every_format(operations[operation.name])
    )
