"""`dtype=`: an operation with its float arrays in another format."""

import functools
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from workbench.core.calling import call_by_name
from workbench.core.formats import with_one_rounding
from workbench.core.job import Array
from workbench.core.operation import (
    Operand,
    Operation,
    float32_form,
    formats_of,
    inputs_of,
    outputs_of,
    with_16_bit_changes,
)

FORMATS = ("float32", "bfloat16", "float16")
_MACRO = "DTYPE"  # which common/float_x.cuh reads. In float32 it is left free for a user's source
_BYTES = "element_bytes"  # a derived size, for an operation whose rungs depend on it


def in_format(operation: Operation, dtype: Any) -> Operation:
    """The same operation, whose tolerance is float32's and one rounding of each output."""
    try:
        name = np.dtype(dtype).name
    except (TypeError, ValueError, SyntaxError):
        name = ""
    if name not in formats_of(operation):
        raise ValueError(f"dtype must be one of {', '.join(formats_of(operation))}, not {dtype!r}.")
    if name == format_of(operation):
        return operation
    wide = float32_form(operation)
    return wide if name == FORMATS[0] else _narrowed(wide, name)


@functools.cache
def _narrowed(wide: Operation, name: str) -> Operation:
    own = wide.tolerance

    def retyped(operands: Mapping[str, Operand]) -> dict[str, Operand]:
        return {key: replace(each, dtype=name) if each.dtype == "float32" else each for key, each in operands.items()}

    def tolerance(**known: Any) -> Array:
        assert callable(own)
        return with_one_rounding(call_by_name("tolerance", own, known), known["expected"], name)

    return replace(
        with_16_bit_changes(wide),
        inputs=retyped(inputs_of(wide)),
        outputs=retyped(outputs_of(wide)),
        defines={**wide.defines, _MACRO: name.upper()},
        derived=dict(wide.derived) | ({_BYTES: lambda: np.dtype(name).itemsize} if _BYTES in wide.derived else {}),
        tolerance=tolerance if callable(own) else own,
        _in_float32=wide,
    )


def every_format(operation: Operation) -> list[Operation]:
    return [in_format(operation, each) for each in formats_of(operation)] or [operation]


def format_of(operation: Operation) -> str:
    return FORMATS[0] if float32_form(operation) is operation else str(operation.defines[_MACRO]).lower()


def stated_format(operation: Operation) -> dict[str, str]:
    """The operation's `dtype`, as a keyword. Empty for float32, which goes without saying."""
    return {} if (name := format_of(operation)) == FORMATS[0] else {"dtype": name}
