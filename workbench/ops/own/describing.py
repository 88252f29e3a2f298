"""A call becomes two texts that its author can correct: the arguments, and the first version's launch."""

import itertools
import keyword
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from workbench.compiler.source.text import declared_kernels
from workbench.core.formats import kind_of
from workbench.core.job import Argument, Buffer, Pointer, Record
from workbench.core.operation import is_reserved
from workbench.ops.editing.formulas import names_in, tidied, value_of
from workbench.ops.editing.launch_text import LAUNCH, formula_in, written
from workbench.ops.editing.tracing import axes_of
from workbench.ops.own.arguments import MOST_CHOICES
from workbench.ops.own.call import KEYWORDS, Call, with_template_macros
from workbench.ops.own.inference import Inference
from workbench.ops.own.macros import BLOCK_NAMES, is_for_tuning, usual_choices
from workbench.ops.own.reading import Declared
from workbench.ops.own.versions import ORIGINAL, Version

_HEADING = """\
# given is your array, or at other sizes one like it.
# There are random, zeros, ones, arange and empty too.
# A whole number with no line here has a control.
"""
_CHOICES = "\n# What Tune tries. Any macro may have such a list.\n"
_CHECK = f"\n# The version whose results are right, or none.\ncheck: {ORIGINAL}\n"
_LAUNCH_HEADING = "Formulas of the sizes and macros.", "A line kernel = name starts a further launch."
GUESS = "a guess among equal sizes"
_SMALL = {r"RADIUS|HALO": 2, r"STRIDE|STEP|DILAT": 1, r"PAD|OFFSET": 0, r"FILTER|KERNEL|MASK|KSIZE|WINDOW": 3}
_SIDES = {1: (1000, 600, 200), 2: (96, 80, 48, 40), 3: (24, 20, 12, 8, 6)}
_LARGEST_SIZE, _MOST_TRIALS = 2**31 - 1, 200


@dataclass(frozen=True, eq=False)
class Description:
    call: Call
    arguments: str
    original: Version
    sizes: Mapping[str, int]
    """The kernel's whole numbers, and those of its macros that belong to the problem, as the call has them."""
    arrays: Mapping[str, Buffer] = field(default_factory=dict)
    """The call's arrays that follow the sizes, by parameter."""
    passed: Mapping[str, Argument] = field(default_factory=dict)
    """Each parameter's argument in the call. One that points into `arrays` has that array's name."""
    written: Sequence[str] = ()
    """The arrays that the kernel may write."""
    loops: Sequence[str] = ()
    """Formulas for the rounds of the loops that every thread has."""


def described(call: Call) -> Description:
    if not (isinstance(call.grid, tuple) and (call.blocks or call.choices)):
        return _described(call)[0]
    # The grid is for one combination of the lists, and the call's own values come first.
    blocks = [call.block, *((*each, 1, 1)[:3] for each in call.blocks)]
    lists = {name: [call.macros[name], *each] for name, each in call.choices.items() if name in call.macros}
    trials = ((block, values) for block in blocks for values in itertools.product(*lists.values()))
    for block, values in itertools.islice(trials, _MOST_TRIALS):
        macros = {**call.macros, **dict(zip(lists, values, strict=True))}
        description, is_covering = _described(replace(call, block=block, macros=macros))
        if is_covering:
            return description
    return _described(call)[0]


def _described(call: Call) -> tuple[Description, bool]:
    """The description, and whether its grid is just the one that the kernel's indices ask for."""
    declared = {each.name: each for each in call.parameters}
    arrays, passed = _passed(call, declared)
    integers = _integers(call, declared, passed)
    inference = Inference(call, integers)
    if unknown := [name for name in call.shapes if name not in arrays and name not in inference.indexing.uses]:
        raise ValueError(
            f"shapes names {unknown[0]!r}, but the kernel's arrays are {', '.join(inference.indexing.uses)}."
        )
    wanted = arrays if call.arguments is not None else inference.indexing.uses
    # Those with the most dimensions first: they say most about the sizes.
    ordered = sorted(wanted, key=lambda name: -len(inference.shape_by_indices(name)))
    shapes, guessed = {}, set[str]()
    for name in ordered:
        shapes[name] = _shape(call, inference, name, arrays.get(name))
        guessed |= {name} if inference.is_guessing and name not in call.shapes else set()
    launch = _launch_text(call, inference)
    blocks = zip("xyz", formula_in(launch, "grid").split(", "), strict=False)
    plain = {f"grid.{axis}": each for axis, each in blocks if each in inference.sizes}
    shapes = {name: [plain.get(each) or tidied(each) for each in shape] for name, shape in shapes.items()}
    uses = inference.indexing.uses
    lines = {name: f"size({value})" for name, value in inference.invented.items()}
    for name, each in declared.items():
        if name in shapes:
            lines[name] = _array_line(name, shapes, arrays.get(name), inference) + f"  # {GUESS}" * (name in guessed)
        elif name in integers and (row := _row_of(name, inference)):
            lines[name] = row
        elif name not in integers and (number := _number(each, passed.get(name, 2.0 * (call.arguments is None)), call)):
            lines[name] = number
    in_shapes = {name for each in shapes.values() for formula in each for name in names_in(formula)}
    sizes = integers | {
        name: value
        for name, value in inference.macros.items()
        if name in in_shapes or not (is_for_tuning(name) or value.bit_count() <= 1 or name in call.choices)
    }
    settings = _settings(inference, sizes)
    choices = {name: str(_choices(call, inference, name, value)) for name, value in settings.items()}
    may_write = [
        name
        for name in shapes
        if (name in arrays and arrays[name].contents is None)
        or (not declared[name].is_const and uses.get(name, {"escape"}) - {"read"})
    ]
    text = _HEADING + _lines(lines) + _CHOICES + _lines(choices)
    text += f"rule: {call.rule}\n" if isinstance(call.rule, str) else "# rule: block.x * block.y <= 512\n"
    text += "" if call.reference else _CHECK
    loops = list(map(str, inference.indexing.loops()))
    original = Version(ORIGINAL, call.program.text, {LAUNCH: launch}, settings)
    return Description(call, text, original, sizes, arrays, passed, may_write, loops), inference.is_covering


def launch_for(
    description: Description, source: str, kernel: str, known: Mapping[str, Any]
) -> tuple[str, dict[str, int]]:
    """A launch for another text of the kernel, from its own indices, and the values of its parameters.

    `known` has the value of each size, and the shape of each array, by the names that this text has for them.
    """
    call = description.call
    other = replace(call, program=replace(call.program, text=source), kernel=kernel, arguments=None, blocks=())
    other = with_template_macros(replace(other, grid=None, block=None, shared=None))

    def inferred(each: Call) -> tuple[Inference, str]:
        inference = Inference(each, {name: value for name, value in known.items() if isinstance(value, int)})
        for name in inference.indexing.uses:
            if isinstance(shape := known.get(name), tuple):
                inference.shape(name, shape)
        return inference, _launch_text(each, inference)

    inference, launch = inferred(other)
    if inference.invented and not description.sizes:
        # No size bounds the indices, as when the arrays are in a struct, so the call's own launch serves.
        inference, launch = inferred(replace(other, grid=call.grid, block=call.block, shared=call.shared))
    settings = _settings(inference, description.sizes)
    return launch, settings | {
        name: each for name, each in description.original.settings.items() if name in settings and name in BLOCK_NAMES
    }


def _launch_text(call: Call, inference: Inference) -> str:
    is_plain = list(declared_kernels(call.program.text)) == [call.kernel]
    grid = tidied(inference.grid())
    formulas = {"block": inference.block, "grid": grid, "shared": inference.shared()}
    return written([{"kernel": call.kernel * (not is_plain), **formulas}], *_LAUNCH_HEADING)


def _settings(inference: Inference, sizes: Mapping[str, int]) -> dict[str, int]:
    names = [*(name for name in BLOCK_NAMES if name in names_in(inference.block)), *inference.macros]
    return {name: inference.known[name] for name in names if name not in sizes}


def block_choices(formula: str, blocks: Sequence[tuple[int, ...]]) -> dict[str, list[int]]:
    """For each parameter that is a side of the block, its value in each of the listed blocks."""
    sides = [each.strip() for each in formula.split(",")]
    return {
        name: [(*each, 1, 1)[at] for each in blocks] for at, name in enumerate(sides) if blocks and name.isidentifier()
    }


def _choices(call: Call, inference: Inference, name: str, value: int) -> list[int]:
    listed = block_choices(inference.block, call.blocks).get(name) or call.choices.get(name)
    return list(dict.fromkeys(listed or usual_choices(name, value, is_the_block=inference.block == name)))[
        :MOST_CHOICES
    ]


def _lines(formulas: Mapping[str, str]) -> str:
    return "".join(f"{name} = {formula}\n" for name, formula in formulas.items())


def _passed(call: Call, declared: Mapping[str, Declared]) -> tuple[dict[str, Buffer], dict[str, Argument]]:
    """The arrays that can follow the sizes, and every argument. Those that pointers link must stay as they are."""
    if call.arguments is None:
        return {}, {}
    holders: list[Buffer | Record] = [
        *call.buffers,
        *call.symbols,
        *(each for each in call.arguments if isinstance(each, Record)),
    ]
    linked = {pointer.buffer for each in holders for _, pointer in each.pointers}
    free = {each.name: each for each in call.buffers if not (each.pointers or each.name in linked) and each.data_bytes}
    arrays, names, passed = {}, dict[str, str](), dict(zip(declared, call.arguments, strict=True))
    for name, value in passed.items():
        parameter = declared[name]
        if isinstance(value, Pointer) and value.buffer in free and (parameter.is_pointer or parameter.dtype is None):
            if value.buffer not in names and (typed := _typed(free[value.buffer], parameter)):
                names[value.buffer], arrays[name] = name, replace(typed, name=name)
            passed[name] = replace(value, buffer=names.get(value.buffer, value.buffer))
    return arrays, passed


def _typed(buffer: Buffer, parameter: Declared) -> Buffer | None:
    if buffer.unwritten is not None:
        return Buffer(buffer.name, buffer.shape, buffer.dtype, None if buffer.unwritten.all() else buffer.contents)
    if not buffer.untyped or buffer.contents is None:
        return buffer
    if parameter.dtype is None or buffer.dtype.kind == "c":
        return None
    with np.errstate(all="ignore"):
        converted = buffer.contents.astype(parameter.dtype)
    fits = kind_of(parameter.dtype) == "f" or (buffer.dtype.kind != "f" and np.array_equal(converted, buffer.contents))
    return Buffer.holding(buffer.name, converted) if fits else None


def _integers(call: Call, declared: Mapping[str, Declared], passed: Mapping[str, Argument]) -> dict[str, int]:
    whole = [
        name for name, each in declared.items() if not each.is_pointer and (each.dtype or np.dtype(int)).kind in "iu"
    ]
    if call.arguments is not None:
        given = {name: each for name in whole if isinstance(each := passed[name], int | np.integer)}
        return {name: int(each) for name, each in given.items() if 0 <= each <= _LARGEST_SIZE and _can_be_a_size(name)}
    if unknown := [name for name, each in declared.items() if each.dtype is None]:
        raise ValueError(f"The type of {unknown[0]} is more than can be made up. Give args=, as for wb.launch.")
    whole = [name for name in whole if _can_be_a_size(name)]
    inference = Inference(call, dict.fromkeys(whole, 1))
    rank = max((len(inference.shape_by_indices(name)) for name in inference.indexing.uses), default=1)
    sides = iter(_SIDES[min(3, max(1, rank))] * len(whole))
    small = {name: [v for pattern, v in _SMALL.items() if re.search(pattern, name.upper())] for name in whole}
    return {name: small[name][0] if small[name] else next(sides) for name in whole}


def _row_of(name: str, inference: Inference) -> str | None:
    """For a parameter that only steps from row to row, such as lda, a formula of the row's length."""
    indexing = inference.indexing
    if any(name in each.bound.symbols for each in indexing.guards):
        return None
    for array in indexing.indices:
        last = indexing.shape_of(array)[1:][-1:]
        if last and str(last[0].length) == name and (row := indexing.extent(last[0].index)) and len(row.terms) == 1:
            spare = inference.known[name] - (inference.value(str(row)) or math.inf)
            if str(row) in inference.sizes and spare >= 0:
                return str(row) + f" + {spare}" * bool(spare)
    return None


def _can_be_a_size(name: str) -> bool:
    return not (is_reserved(name) or keyword.iskeyword(name) or name in KEYWORDS)


def _shape(call: Call, inference: Inference, name: str, buffer: Buffer | None) -> list[str]:
    if name not in call.shapes:
        return inference.shape(name, buffer.shape if buffer else None)
    formulas = [each for each in re.split(r",\s*(?![^()]*\))", call.shapes[name].strip(" ,")) if each]
    if buffer and "grid" not in names_in(call.shapes[name]):
        count = math.prod(axes_of(value_of(call.shapes[name], inference.known)))
        if count != math.prod(buffer.shape):
            raise ValueError(f"shapes gives {name} {count:,} elements, but its array has {math.prod(buffer.shape):,}.")
    inference.take_shape(name, formulas)
    return formulas


def _array_line(name: str, shapes: Mapping[str, list[str]], buffer: Buffer | None, inference: Inference) -> str:
    uses, parameter = inference.indexing.uses.get(name, set()), inference.parameters[name]
    if buffer:
        fill = "empty" if buffer.contents is None else "given"
    elif parameter.is_const or not uses & {"write", "update"}:
        fill = "random"
    else:
        fill = "zeros" if "update" in uses and uses <= {"update"} and _accumulates(name, inference) else "random"
        fill = "empty" if uses == {"write"} else fill
    bound = next(_bounds(name, shapes, buffer, inference), None) if fill in ("given", "random") else None
    return f"{fill}({', '.join([*shapes[name], *[f'below={bound}'] * bool(bound)])})"


def _accumulates(name: str, inference: Inference) -> bool:
    return bool(re.search(rf"atomic\w+\s*\(\s*&?\s*{name}\b", inference.indexing.body))


def _bounds(name: str, shapes: Mapping[str, list[str]], buffer: Buffer | None, inference: Inference) -> Iterator[str]:
    """What the elements of an array of indices must stay below, for the arrays that they index."""
    dtype, contents = (buffer.dtype, buffer.contents) if buffer else (inference.parameters[name].dtype, None)
    if dtype is None or dtype.kind not in "iu":
        return
    for other, shape in shapes.items():
        if other in inference.indexing.indices and name in inference.indexing.indexed_by(other) and names_in(shape[0]):
            length = inference.value(shape[0]) or 0
            if contents is None or (contents.min() >= 0 and contents.max() < length):
                yield shape[0]
            elif contents.min() >= 0 and contents.max() == length:  # where rows start, and where the last one ends
                yield f"{shape[0]} + 1"


def _number(parameter: Declared, value: Any, call: Call) -> str | None:
    """A number as a formula. None for anything else, which is passed as it was given."""
    if parameter.is_pointer or not isinstance(value, int | float | np.number | np.bool_) or not np.isreal(value):
        return None
    if isinstance(value, float | np.floating):
        is_flag = call.arguments is None and parameter.dtype is not None and kind_of(parameter.dtype) != "f"
        return "1" if is_flag else str(value) if math.isfinite(value) else None
    return str(int(value))
