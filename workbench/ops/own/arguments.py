"""The tab `arguments`: each array's shape and contents, the numbers, the choices for each macro, and the rule."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from workbench.core.formats import as_native, kind_of
from workbench.core.job import Array
from workbench.ops.accuracy import random_input
from workbench.ops.editing.formulas import parsed, value_of, whole_value
from workbench.ops.editing.launch_text import Line, lines_of

ARGUMENTS = "arguments"
"""The name of its tab."""
FILLS = ("given", "random", "zeros", "ones", "arange", "empty")
_FEW_VALUES, MOST_CHOICES = 16, 64


@dataclass(frozen=True)
class ArrayLine:
    line: Line
    fill: str
    shape: tuple[str, ...]
    dtype: np.dtype[Any] | None
    below: str | None
    """A bound on its elements, which are indices."""


@dataclass
class Arguments:
    arrays: dict[str, ArrayLine] = field(default_factory=dict)
    numbers: dict[str, Line] = field(default_factory=dict)
    """The parameters that have a formula, and so no control."""
    sizes: dict[str, int] = field(default_factory=dict)
    """Controls that are no parameter of the kernel, with their usual values."""
    choices: dict[str, list[int]] = field(default_factory=dict)
    settings: dict[str, Line] = field(default_factory=dict)


def arguments_in(text: str) -> Arguments:
    found, seen = Arguments(), set[tuple[str, bool]]()
    for line in lines_of(ARGUMENTS, text):
        with line.blamed():
            if (line.name, line.is_setting) in seen:
                raise ValueError(f"{line.name} is given twice.")
            seen.add((line.name, line.is_setting))
            _take(found, line)
    return found


def _take(found: Arguments, line: Line) -> None:
    if line.is_setting:
        if line.name not in ("rule", "check"):
            raise ValueError(f"There is no setting {line.name}. There are rule: and check:.")
        found.settings[line.name] = line
        return
    match parsed(line.formula):
        case ast.Call(func=ast.Name(id=fill)) as call if fill in FILLS:
            found.arrays[line.name] = _array(line, fill, call)
        case ast.Call(func=ast.Name(id="size"), args=[usual]):
            found.sizes[line.name] = whole_value(line.name, ast.unparse(usual), {})
        case ast.List(elts=choices):
            if not 1 <= len(choices) <= MOST_CHOICES:
                raise ValueError(f"A list holds from 1 to {MOST_CHOICES} choices.")
            found.choices[line.name] = [whole_value(line.name, ast.unparse(each), {}) for each in choices]
        case _:
            found.numbers[line.name] = line


def _array(line: Line, fill: str, call: ast.Call) -> ArrayLine:
    options = {each.arg: ast.unparse(each.value) for each in call.keywords}
    sizes = [each for given in call.args for each in getattr(given, "elts", [given])]
    if not sizes or options.keys() - {"dtype", "below"}:
        raise ValueError(f"Write {line.name} = {fill}(its shape), perhaps with dtype=int32 or below=n.")
    try:
        dtype = np.dtype(options["dtype"].strip("'").removeprefix("np.")) if "dtype" in options else None
    except (TypeError, ValueError, SyntaxError):
        dtype = np.dtype(object)
    if dtype is not None and kind_of(dtype) not in "biufc":
        raise ValueError(f"dtype must be a type of number, such as float32 or int32, not {options['dtype']}.")
    return ArrayLine(line, fill, tuple(map(ast.unparse, sizes)), dtype, options.get("below"))


def contents_of(
    array: ArrayLine,
    dtype: np.dtype[Any],
    given: Array | None,
    usual: Mapping[str, Any],
    known: Mapping[str, Any],
    shape: tuple[int, ...],
    rng: np.random.Generator,
) -> Array:
    """An array's contents at the sizes `known`. `given` is the caller's own, which is for the sizes `usual`."""
    count = int(np.prod(shape))
    with array.line.blamed():
        was, bound = (max(1, int(value_of(array.below, each))) if array.below else None for each in (usual, known))
    if array.fill == "given" and given is not None:
        if given.shape == shape and was == bound:
            return given
        return _like(given, count, was, bound, rng).reshape(shape)
    if array.fill in ("zeros", "ones"):
        return np.full(shape, array.fill == "ones", dtype)
    if array.fill == "arange":
        return (np.arange(count) % (bound or max(1, count))).reshape(shape)
    if kind_of(dtype) in "fc":
        return random_input(rng, shape)
    return rng.integers(0, bound or (2 if dtype.kind == "b" else 100), shape)


def _like(given: Array, count: int, was: int | None, bound: int | None, rng: np.random.Generator) -> Array:
    """Elements like the caller's: in the same range, and counting, sorted or a permutation if theirs are."""
    flat = as_native(given).reshape(-1)
    if flat.dtype.kind not in "biuf" or not flat.size:
        return np.resize(flat, count)
    ordered, is_whole = np.sort(flat), flat.dtype.kind != "f"
    is_sorted = np.array_equal(flat, ordered)
    if flat.size > 2 and np.array_equal(ordered, ordered[0] + np.arange(flat.size)):
        counting = (ordered[0] + np.arange(count)) % bound if bound else ordered[0] + np.arange(count)
        return counting if is_sorted else rng.permutation(counting)
    places = np.linspace(0, flat.size - 1, count) if is_sorted else rng.uniform(0, flat.size - 1, count)
    if was and bound:
        scaled = np.interp(places, np.arange(flat.size), ordered) * (bound - 1) / max(1, was - 1)
        return np.asarray(np.rint(scaled))
    is_continuous = not is_whole and np.isfinite(ordered).all() and np.any(ordered != np.rint(ordered))
    if is_continuous and len(np.unique(ordered)) > _FEW_VALUES:
        return np.asarray(np.interp(places, np.arange(flat.size), ordered))
    return ordered[np.rint(places).astype(np.intp)] if is_sorted else rng.choice(flat, count)
