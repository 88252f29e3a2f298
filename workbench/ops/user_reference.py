"""A user's own NumPy function as the reference of a launch."""

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from workbench.core.comparison import Expected
from workbench.core.formats import as_native, from_bits, kind_of
from workbench.core.job import Argument, Array, Buffer, Job, Pointer, Record, pointer_in
from workbench.core.outcome import Outcome
from workbench.core.reference import Reference

# Relative to an element's size plus the array's typical size.
_TOLERANCES = {"bfloat16": 3.2e-2, "float16": 4e-3, "float32": 2e-5, "float64": 1e-12}
_NARROW = {"half": _TOLERANCES["float16"], "bfloat16": _TOLERANCES["bfloat16"]}


def expectations(
    function: Callable[..., Any], tolerance: float | None, job: Job, outcome: Outcome, members: Mapping[int, list[Any]]
) -> dict[str, Expected]:
    """`members` are what the function is given for each table or struct, by its position."""
    arguments = job.launches[0].args

    def result_of(arrays: Mapping[str, Array]) -> Any:
        given = [
            members[at] if at in members else arrays[each.buffer].copy() if isinstance(each, Pointer) else each
            for at, each in enumerate(arguments)
            if at in members or not isinstance(each, Pointer) or each.buffer in arrays
        ]
        return function(*given[: most_arguments(function)])

    return expectations_from(result_of(_inputs(job, outcome)), result_of, tolerance, job, outcome, members)


def expectations_from(
    result: Any,
    result_of: Callable[[Mapping[str, Array]], Any],
    tolerance: float | None,
    job: Job,
    outcome: Outcome,
    members: Mapping[int, list[Any]],
) -> dict[str, Expected]:
    """`result` is what the reference returned, and `result_of` calls it again on other arrays, by buffer."""
    outputs: list[str] = []
    buffers: dict[object, str] = {}
    inputs = _inputs(job, outcome)
    for position, (name, _, typed) in enumerate(outcome.bound[0].arguments):
        given = job.launches[0].args[position]
        if position in members:
            outputs += [each for each in dict.fromkeys(_outputs_within(job, given)) if each not in outputs]
            if mapped := pointer_in(given):
                buffers |= dict.fromkeys((position, name), mapped.buffer)
        elif isinstance(given, Pointer):
            buffers |= dict.fromkeys((position, name) if isinstance(typed, Pointer) else (), given.buffer)
            outputs += [given.buffer] * (given.buffer not in inputs and given.buffer not in outputs)

    def expected(name: str, value: Any) -> Expected:
        like = outcome.converted.get(name, job.buffer(name))
        return _expected(np.asarray(value), like.shape, like.dtype, outcome.as_bits.get(name), tolerance)

    def again(name: str, arrays: Mapping[str, Array]) -> Array:
        values = np.asarray(_by_buffer(result_of(arrays), buffers, outputs)[name])
        return _as_pairs(values) if outcome.converted.get(name, job.buffer(name)).dtype.kind == "c" else values

    found = {name: expected(name, value) for name, value in _by_buffer(result, buffers, outputs).items()}
    if members:  # their arrays cannot be swapped for others
        return found
    return {name: replace(e, reference=Reference(inputs, functools.partial(again, name))) for name, e in found.items()}


def _inputs(job: Job, outcome: Outcome) -> dict[str, Array]:
    """The arrays that the reference is given, by buffer."""
    found = {}
    for name in (each.buffer for each in job.launches[0].args if isinstance(each, Pointer)):
        if (contents := outcome.converted.get(name, job.buffer(name).contents)) is not None and not job.buffer(
            name
        ).pointers:
            # A list was given as numbers, so the reference gets numbers. Bits that were given stay bits.
            form = outcome.as_bits.get(name) if name in outcome.converted else None
            found[name] = from_bits(form, contents) if form else as_native(contents)
    return found


def _by_buffer(result: Any, buffers: Mapping[object, str], outputs: list[str]) -> dict[str, Any]:
    if isinstance(result, Mapping):
        if unknown := [key for key in result if key not in buffers]:
            choices = ", ".join(key for key in buffers if isinstance(key, str))
            raise ValueError(f"reference gave a result for {unknown[0]!r}, but the kernel's arrays are {choices}.")
        return {buffers[key]: value for key, value in result.items()}
    values = result if isinstance(result, tuple) else (result,)
    if result is None or len(values) != len(outputs):
        raise ValueError(
            f"reference must return an array for each of the {len(outputs)} wb.empty arguments, "
            "or a dict of arrays by parameter name."
        )
    return dict(zip(outputs, values, strict=True))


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
    values, as_numbers = as_native(values).reshape(shape), Expected.as_numbers
    if form:
        as_numbers = functools.partial(from_bits, form)
        # A reference that gives integers means those very bits.
        is_bits = values.dtype.kind in "iu"
        values, usual = (as_numbers(values.astype(np.uint16)), 0.0) if is_bits else (values, _NARROW[form])
        dtype, tolerance = np.dtype(np.float32), usual if tolerance is None else tolerance
    elif dtype.kind == "c" and values.dtype.kind in "biufc":
        values, dtype, as_numbers = _as_pairs(values), np.finfo(dtype).dtype, _as_pairs
    if kind_of(dtype) not in "biuf" or values.dtype.kind not in "biuf":
        raise ValueError(f"reference can compare arrays of numbers, not {values.dtype} with {dtype}.")
    return Expected(values, relative_tolerance(values, dtype, tolerance), as_numbers)


def _as_pairs(array: Array) -> Array:
    return np.stack([array.real, array.imag], axis=-1)


def relative_tolerance(values: Array, dtype: np.dtype[Any], share: float | None) -> Array:
    if share is None:
        share = _TOLERANCES.get(dtype.name, 0)
    if not share or not values.size:
        return np.broadcast_to(0.0, values.shape)
    sizes = np.nan_to_num(np.abs(values.astype(np.float64)), posinf=0)
    return np.asarray(share * (sizes + np.median(sizes)))
