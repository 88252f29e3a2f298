"""Inputs and tolerances that accept any order of summation and nothing worse."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from workbench.core.calling import call_by_name
from workbench.core.comparison import Expected
from workbench.core.formats import as_native, kind_of, roundoff_of, with_one_rounding
from workbench.core.job import Array
from workbench.core.operation import Operand, Operation, Values, outputs_of
from workbench.core.reference import Reference
from workbench.ops.sizes import shape_of
from workbench.ops.user_reference import relative_tolerance

UNIT_ROUNDOFF = 2.0**-24
SMALLEST_NORMAL = 2.0**-126
_SAFETY = 8


def random_input(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    """Random signs, and magnitudes from 0.5 to 1: no product is small enough to be dropped unnoticed."""
    bits = np.asarray(rng.integers(0, 1 << 32, shape, np.uint32))
    bits &= 0x807FFFFF
    bits |= np.float32(0.5).view(np.uint32)
    return bits.view(np.float32)


def filled(name: str, operand: Operand, known: Values, rng: np.random.Generator) -> Array:
    shape, dtype = shape_of(operand, known), np.dtype(operand.dtype)
    if operand.fill is None:
        contents = random_input(rng, shape) if kind_of(dtype) == "f" else rng.integers(0, 100, shape)
    else:
        contents = np.asarray(call_by_name(f"{name}'s fill", operand.fill, {**known, "rng": rng, "shape": shape}))
        if contents.shape not in (shape, ()):
            raise ValueError(f"{name}'s fill returned shape {contents.shape}, not {shape}.")
    return np.asarray(contents if contents.shape == shape else np.full(shape, contents), dtype, order="C")


def evaluate(operation: Operation, known: Values, inputs: Mapping[str, Array]) -> dict[str, Array]:
    """The reference's outputs, in the precision of these inputs."""
    with np.errstate(all="ignore"):
        result = call_by_name("reference", operation.reference, {**known, **inputs}, list(inputs.values()))
    outputs = outputs_of(operation)
    if not isinstance(result, Mapping):
        values = result if isinstance(result, tuple) else (result,)
        result = dict(zip(outputs, values, strict=True)) if len(values) == len(outputs) else {}
    if result.keys() != outputs.keys() or any(
        kind_of(np.asarray(each).dtype) not in "biuf" for each in result.values()
    ):
        raise ValueError(f"reference must return an array of numbers for each of {', '.join(outputs)}.")
    shaped = {}
    for name, operand in outputs.items():
        array, shape = as_native(np.asarray(result[name])), shape_of(operand, known)
        if array.size != np.prod(shape) or (array.ndim == len(shape) and array.shape != shape):
            raise ValueError(f"reference returned shape {array.shape} for {name}, whose shape is {shape}.")
        shaped[name] = array.reshape(shape)
    return shaped


def expectations(
    operation: Operation, known: Values, inputs: Mapping[str, Array], are_random: bool
) -> dict[str, Expected]:
    exact = evaluate(operation, known, {name: _widened(each) for name, each in inputs.items()})
    squares, terms = {}, 0
    if operation.terms:
        # A sum of products of the inputs, taken of their squares, is the sum of its terms' squares.
        squares = evaluate(
            operation, known, {name: np.square(as_native(each), dtype=np.float64) for name, each in inputs.items()}
        )
        terms = call_by_name("terms", operation.terms, known)
    expected = {}
    for name, operand in outputs_of(operation).items():
        values, dtype, own = exact[name], np.dtype(operand.dtype), operation.tolerance
        summed = name in squares and kind_of(dtype) == "f"
        with np.errstate(all="ignore"):
            tolerance: Any = None
            if callable(own):
                tolerance = call_by_name(
                    "tolerance", own, {"are_random": are_random, **known, **inputs, "expected": values}
                )
            elif own is not None or not summed:
                tolerance = relative_tolerance(values, dtype, own)
            if summed and (tolerance is None or not are_random):
                tolerance = tolerance_of_sum(values, np.abs(squares[name]), terms, dtype, are_random)
            elif tolerance is None:
                tolerance = relative_tolerance(values, dtype, None)
        reference = Reference(inputs, functools.partial(_output, operation, known, name))
        expected[name] = Expected(values, np.broadcast_to(tolerance, values.shape), reference=reference)
    return expected


def _output(operation: Operation, known: Values, name: str, inputs: Mapping[str, Array]) -> Array:
    return evaluate(operation, known, {key: e if e.dtype == float else _widened(e) for key, e in inputs.items()})[name]


def _widened(array: Array) -> Array:
    """A 64-bit copy, so that a reference which works in place spoils nothing."""
    return array.astype(np.float64 if kind_of(array.dtype) == "f" else np.int64)


def tolerance_of_sum(total: Array, squares: Array, terms: Any, dtype: np.dtype[Any], are_random: bool) -> Array:
    """A sum's tolerance. Roundings are a random walk over partial sums, which `total` and `squares` bound.

    A 16-bit result is summed in float32, and rounded once: by its own roundoff, a long sum could be anything.
    """
    accumulator = dtype if dtype.itemsize > 2 else np.dtype(np.float32)
    roundoff = roundoff_of(accumulator)
    tolerance: Array = _SAFETY * roundoff * np.sqrt(terms * (squares + total**2))
    if not are_random:
        # Then they may all fall one way. The terms' magnitudes add up to at most sqrt(terms × squares).
        tolerance = np.fmax(tolerance, terms * roundoff * np.sqrt(terms * squares))
    tolerance = tolerance + terms * float(np.finfo(accumulator).smallest_subnormal)
    if dtype == accumulator:
        return np.asarray(tolerance)
    # Tensor cores truncate the sum after every 16 terms, and those errors do not cancel.
    return with_one_rounding(tolerance + roundoff * terms / 8 * np.sqrt(squares), total, dtype)
