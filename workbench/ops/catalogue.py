"""The built-in operations."""

from workbench.ops.linear import LINEAR
from workbench.ops.operation import Operation

OPERATIONS = {operation.name: operation for operation in (LINEAR,)}


def find_operation(name: str) -> Operation:
    if name not in OPERATIONS:
        raise ValueError(f"There is no operation {name!r}. The choices are: {', '.join(OPERATIONS)}.")
    return OPERATIONS[name]
