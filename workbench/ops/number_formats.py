"""`dtype=`: an operation with its float arrays in another format."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from workbench.core.calling import call_by_name
from workbench.core.formats import with_one_rounding
from workbench.core.job import Array
from workbench.core.operation import Operand, Operation, formats_of, inputs_of, outputs_of

FORMATS = ("float32", "bfloat16", "float16")
_MACRO = "DTYPE"
_BYTES = "element_bytes"  # a derived size, for an operation whose rungs depend on it
IN_FLOAT32 = {_MACRO: "FLOAT32"}
"""The `defines` of an operation that has several formats. common/float_x.cuh reads them."""


def in_format(operation: Operation, dtype: Any) -> Operation:
    """The same operation, whose tolerance is float32's and one rounding of each output."""
    try:
        name = np.dtype(dtype).name
    except (TypeError, ValueError, SyntaxError):
        name = ""
    if name not in formats_of(operation):
        raise ValueError(f"dtype must be one of {', '.join(formats_of(operation))}, not {dtype!r}.")
    if name == stated_format(operation)["dtype"]:
        return operation
    own = operation.tolerance
    assert callable(own)

    def retyped(operands: Mapping[str, Operand]) -> dict[str, Operand]:
        return {key: replace(each, dtype=name) if each.dtype == "float32" else each for key, each in operands.items()}

    def tolerance(**known: Any) -> Array:
        return with_one_rounding(call_by_name("tolerance", own, known), known["expected"], name)

    return replace(
        operation,
        inputs=retyped(inputs_of(operation)),
        outputs=retyped(outputs_of(operation)),
        defines={**operation.defines, _MACRO: name.upper()},
        derived=dict(operation.derived)
        | ({_BYTES: lambda: np.dtype(name).itemsize} if _BYTES in operation.derived else {}),
        tolerance=tolerance,
    )


def every_format(operation: Operation) -> list[Operation]:
    return [in_format(operation, each) for each in formats_of(operation)] or [operation]


def stated_format(operation: Operation) -> dict[str, str]:
    """The operation's `dtype`, as a keyword. Empty where it has no choice."""
    return {"dtype": str(operation.defines[_MACRO]).lower()} if formats_of(operation) else {}
