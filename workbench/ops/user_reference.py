"""A user's own NumPy function as the reference of a launch."""

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from workbench.core.comparison import Expected
from workbench.core.job import Argument, Array, Buffer, Job, Pointer, Record
from workbench.core.outcome import Outcome

# Relative to an element's size plus the array's typical size, by the bytes in a float.
_TOLERANCES = {2: 4e-3, 4: 2e-5, 8: 1e-12}
_NARROW = {"half": _TOLERANCES[2], "bfloat16": 8 * _TOLERANCES[2]}  # it has three bits fewer


def expectations(
    function: Callable[..., Any], tolerance: float | None, job: Job, outcome: Outcome, members: Mapping[int, list[Any]]
) -> dict[str, Expected]:
    """`members` are what the function is given for each table or struct, by its position."""
    inputs: list[Any] = []
    outputs: list[str] = []
    buffers: dict[object, str] = {}
    for position, (name, _, typed) in enumerate(outcome.bound[0].arguments):
        given = job.launches[0].args[position]
        if position in members:
            inputs.append(members[position])
            outputs += [each for each in dict.fromkeys(_outputs_within(job, given)) if each not in outputs]
            continue
        if not isinstance(given, Pointer):
            inputs.append(given)
            continue
        contents = outcome.converted.get(given.buffer, job.buffer(given.buffer).contents)
        if isinstance(typed, Pointer):
            buffers[position] = buffers[name] = given.buffer
        if contents is not None:
            # A list was given as numbers, so the reference gets numbers. Bits that were given stay bits.
            form = outcome.as_bits.get(given.buffer) if given.buffer in outcome.converted else None
            inputs.append(_from_bits(form, contents) if form else contents.copy())
        elif given.buffer not in outputs:
            outputs.append(given.buffer)
    result = function(*inputs[: most_arguments(function)])
    if isinstance(result, Mapping):
        if unknown := [key for key in result if key not in buffers]:
            choices = ", ".join(key for key in buffers if isinstance(key, str))
            raise ValueError(f"reference gave a result for {unknown[0]!r}, but the kernel's arrays are {choices}.")
        results = {buffers[key]: value for key, value in result.items()}
    else:
        values = result if isinstance(result, tuple) else (result,)
        if result is None or len(values) != len(outputs):
            raise ValueError(
                f"reference must return an array for each of the {len(outputs)} wb.empty arguments, "
                "or a dict of arrays by parameter name."
            )
        results = dict(zip(outputs, values, strict=True))
    like = {name: outcome.converted.get(name, job.buffer(name)) for name in results}
    return {
        name: _expected(np.asarray(value), like[name].shape, like[name].dtype, outcome.as_bits.get(name), tolerance)
        for name, value in results.items()
    }


def _outputs_within(job: Job, value: Argument) -> Iterator[str]:
    holder = job.buffer(value.buffer) if isinstance(value, Pointer) else value
    if isinstance(holder, Buffer) and holder.contents is None:
        yield holder.name
    for _, pointer in holder.pointers if isinstance(holder, Buffer | Record) else ():
        yield from _outputs_within(job, pointer)


def most_arguments(function: Callable[..., Any]) -> int | None:
    if isinstance(function, np.ufunc):
        return function.nin
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:
        return None
    if any(each.kind == each.VAR_POSITIONAL for each in parameters):
        return None
    return sum(each.default is each.empty and each.kind <= each.POSITIONAL_OR_KEYWORD for each in parameters)


def _expected(
    values: Array, shape: tuple[int, ...], dtype: np.dtype[Any], form: str | None, tolerance: float | None
) -> Expected:
    if values.size != np.prod(shape):
        raise ValueError(f"reference returned shape {values.shape} for an array of shape {shape}.")
    values, as_numbers = values.reshape(shape), Expected.as_numbers
    if form:
        as_numbers = functools.partial(_from_bits, form)
        # A reference that gives integers means those very bits.
        is_bits = values.dtype.kind in "iu"
        values, usual = (as_numbers(values.astype(np.uint16)), 0.0) if is_bits else (values, _NARROW[form])
        dtype, tolerance = np.dtype(np.float32), usual if tolerance is None else tolerance
    elif dtype.kind == "c" and values.dtype.kind in "biufc":
        values, dtype, as_numbers = _as_pairs(values), np.finfo(dtype).dtype, _as_pairs
    if dtype.kind not in "biuf" or values.dtype.kind not in "biuf":
        raise ValueError(f"reference can compare arrays of numbers, not {values.dtype} with {dtype}.")
    return Expected(values, relative_tolerance(values, dtype, tolerance), as_numbers)


def _from_bits(form: str, array: Array) -> Array:
    """16-bit floats as float32. An element that was never written stays so."""
    bits = array.view(np.uint16)
    wide = bits.astype(np.uint32) << 16 if form == "bfloat16" else bits.view("f2").astype("f4").view(np.uint32)
    return np.where(bits == 0xFFFF, np.uint32(0xFFFFFFFF), wide).view(np.float32)


def _as_pairs(array: Array) -> Array:
    return np.stack([array.real, array.imag], axis=-1)


def relative_tolerance(values: Array, dtype: np.dtype[Any], share: float | None) -> Array:
    if share is None:
        share = _TOLERANCES[dtype.itemsize] if dtype.kind == "f" else 0
    if not share or not values.size:
        return np.broadcast_to(0.0, values.shape)
    sizes = np.nan_to_num(np.abs(values.astype(np.float64)), posinf=0)
    return np.asarray(share * (sizes + np.median(sizes)))
