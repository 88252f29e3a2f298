"""An operation's sizes and parameters: as people type them, checked, and turned into shapes."""

import math
from collections.abc import Container, Mapping

import numpy as np
from numpy.typing import ArrayLike

from workbench.core.calling import call_by_name
from workbench.core.operation import (
    Operand,
    Operation,
    Values,
    dimensions_of,
    formats_of,
    inputs_of,
    outputs_of,
    switches_of,
)
from workbench.ops.number_formats import stated_format
from workbench.ops.own.kernel import OwnKernel

_LARGEST_SIZE = 2**31 - 1


class NoSuchShape(ValueError):
    """Each size is valid, but together they describe nothing, like a filter that is larger than its image."""


def checked_values(operation: Operation, given: Mapping[str, object]) -> dict[str, int]:
    """The given sizes and parameters, with defaults for the rest."""
    defaults = {**operation.sizes, **{name: each.default for name, each in operation.parameters.items()}}
    if unknown := [name for name in given if name not in defaults]:
        takes = ", ".join([*defaults, *["dtype"] * bool(formats_of(operation))])
        raise ValueError(f"{operation.name} has no {unknown[0]!r}. It takes {takes}.")
    given = {name: int(e) if name in switches_of(operation) and isinstance(e, bool) else e for name, e in given.items()}
    values = {name: _whole(name, given.get(name, default)) for name, default in defaults.items()}
    for name in operation.sizes:
        least = 0 if name in operation.may_be_zero else 1
        if name in switches_of(operation) and values[name] not in (0, 1):
            raise ValueError(f"{name} must be 0 or 1, not {values[name]:,}.")
        if not least <= values[name] <= _LARGEST_SIZE:
            raise ValueError(f"{name} must be from {least} to {_LARGEST_SIZE:,}, not {values[name]:,}.")
    for name, parameter in operation.parameters.items():
        if values[name] not in parameter.choices:
            raise ValueError(f"{name} must be one of {', '.join(map(str, parameter.choices))}, not {values[name]}.")
    return values


def with_derived(operation: Operation, values: Values) -> dict[str, int]:
    known = dict(values)
    for name, function in operation.derived.items():
        known[name] = _whole(name, call_by_name(name, function, known))
        if known[name] < (0 if name in operation.may_be_zero else 1):
            raise NoSuchShape(f"With {describe(operation, values, ())}, {name} would be {known[name]:,}.")
    return known


def shape_of(operand: Operand, known: Values) -> tuple[int, ...]:
    return tuple(known[each] if isinstance(each, str) else each for each in dimensions_of(operand))


def bytes_moved(operation: Operation, values: Values) -> int:
    """The least that any kernel can move: each input read once, and each output written once."""
    known, operands = with_derived(operation, values), (*inputs_of(operation).values(), *outputs_of(operation).values())
    return sum(math.prod(shape_of(each, known)) * np.dtype(each.dtype).itemsize for each in operands)


def flops_of(operation: Operation, values: Values) -> int:
    return int(call_by_name("flops", operation.flops, with_derived(operation, values))) if operation.flops else 0


def sizes_shown_by(operation: Operation, arrays: Mapping[str, ArrayLike] | None) -> dict[str, int]:
    if not isinstance(arrays, Mapping | None):
        raise ValueError(f"arrays must be a dict of inputs by name, not {type(arrays).__name__}.")
    found: dict[str, tuple[str, int]] = {}
    for name, operand in inputs_of(operation).items():
        shape = np.shape(arrays[name]) if arrays and name in arrays else ()
        for size, length in zip(dimensions_of(operand), shape, strict=False):
            if isinstance(size, str) and size in operation.sizes:
                first, agreed = found.setdefault(size, (name, length))
                if length != agreed:
                    layout = ", ".join(map(str, dimensions_of(operand)))
                    raise ValueError(f"{first} makes {size} {agreed:,}, but {name}[{layout}] has shape {shape}.")
    return {size: length for size, (_, length) in found.items()}


def describe(operation: Operation, values: Values, parameters: Container[str] | None = None) -> str:
    """Sizes and parameters in words. `parameters` names those to mention; None is all."""
    sizes = [f"{name} {values[name]:,}" for name in operation.sizes if name in values]
    sizes += stated_format(operation).values()
    chosen = [name for name in operation.parameters if name in values and (parameters is None or name in parameters)]
    return ", ".join(sizes + [f"{spelling(operation, name)} {values[name]}" for name in chosen])


def stated_sizes(operation: Operation, values: Values) -> dict[str, int | str]:
    """The sizes and the format, without the parameters."""
    return {**{name: values[name] for name in operation.sizes}, **stated_format(operation)}


def size_words(operation: Operation, values: Values) -> list[str]:
    return [f"{name}={value}" for name, value in stated_sizes(operation, values).items()]


def spelling(operation: Operation, name: str) -> str:
    """A parameter's name as the source has it. A description's are macros in capitals; a kernel's are its own."""
    return name if isinstance(operation, OwnKernel) else name.upper()


def _whole(name: str, value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        raise ValueError(f"{name} must be a whole number, not {value!r}.")
    return int(value)
