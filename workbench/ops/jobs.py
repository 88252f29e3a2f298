"""A variant at one shape becomes a Job, or a reason why it cannot."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from workbench.compiler.text import declared_kernels, with_headers, without_comments
from workbench.model import job
from workbench.model.card import Card
from workbench.model.job import Argument, Array, Buffer, Dim3, Job, Pointer, Program
from workbench.ops.calling import call_by_name
from workbench.ops.operation import Launch, Operation, Values, Variant
from workbench.ops.sizes import shape_of, with_derived
from workbench.runner.capacity import too_much_memory
from workbench.runner.launching import dim3, make_program
from workbench.runner.values import as_argument

MOST_ELEMENTS = 2e9


def program_of(
    operation: Operation, variant: Variant, values: Values, source: str | None = None, folders: Sequence[Path] = ()
) -> Program:
    """It defines only the parameters that the code mentions, so that changing another needs no new compile."""
    beside = [] if isinstance(variant.source, str) else [Path(variant.source).parent]
    program = make_program(variant._text if source is None else source, operation.defines, [*folders, *beside])
    words = set(re.findall(r"\w+", without_comments(_with_headers(program))))
    macros = {name.upper(): str(values[name]) for name in operation.parameters if name.upper() in words}
    return replace(program, defines={**program.defines, **macros})


def parameters_used(operation: Operation, variant: Variant, values: Values, source: str | None = None) -> list[str]:
    """Those that make any difference to the variant: to its code, its launches or what it refuses."""
    program = program_of(operation, variant, values, source)

    def outline(changes: Values) -> object:
        changed = {**values, **changes}
        try:
            if variant.refuse and call_by_name("refuse", variant.refuse, with_derived(operation, changed)):
                return "refused"
            built = build_job(operation, variant, changed, program)
        except ValueError:
            return None  # running it will say what is wrong
        return built.launches, [each.nbytes for each in built.buffers]

    usual = outline({})
    return [
        name
        for name, parameter in operation.parameters.items()
        if name.upper() in program.defines or any(outline({name: choice}) != usual for choice in parameter.choices)
    ]


def build_job(
    operation: Operation, variant: Variant, values: Values, program: Program, arrays: Mapping[str, Array] | None = None
) -> Job:
    """Without `arrays` the job has its sizes and launches, but nothing to compute on."""
    known, arrays = with_derived(operation, values), arrays or {}
    spare = call_by_name("spare", variant._spare, known) if variant._spare else {}
    named: dict[str, Argument] = dict(known)
    buffers = []
    for name, operand in (operation._outputs | operation._inputs).items():
        shape, dtype = shape_of(operand, known), np.dtype(operand.dtype)
        if shape or name in operation.outputs:
            buffers.append(Buffer(name, shape, dtype, arrays.get(name), spare.get(name, 0)))
            named[name] = Pointer(name)
        else:
            named[name] = arrays[name].item() if name in arrays else 0
    shipped = replace(program, text=variant._text)
    binder = _Binder(named, [*{**operation.inputs, **operation.outputs}, *operation.sizes], program, shipped)
    launches = tuple(map(binder.bind, _described(variant, known)))
    return Job((*buffers, *(replace(each, fetch=False) for each in binder.scratch.values())), launches)


def refusal(operation: Operation, variant: Variant, values: Values, card: Card) -> str | None:
    """Why the variant cannot serve these sizes on this card."""
    need = next(filter(None, _needs(operation, variant, values, card)), None)
    return need and f"{variant.name} {need.rstrip('.')}."


def _needs(operation: Operation, variant: Variant, values: Values, card: Card) -> Iterator[str | None]:
    if variant.capability and card.capability < tuple(variant.capability):
        yield "needs compute capability {}.{}; {} has {}.{}".format(*variant.capability, card.name, *card.capability)
    if variant._no_later_card and card.capability != variant.capability:
        yield f"needs instructions that later cards such as {card.name} no longer have"
    if variant.refuse:
        need = call_by_name(f"{variant.name}'s refuse", variant.refuse, with_derived(operation, values))
        yield need if isinstance(need, str) or not need else "cannot serve these sizes"
    outline = build_job(operation, variant, values, program_of(operation, variant, values))
    yield too_much_memory(outline, card)
    if (elements := max(math.prod(each.shape) for each in outline.buffers)) > MOST_ELEMENTS:
        yield f"needs an array of {elements:,} elements; an int can safely index {MOST_ELEMENTS:,.0f}"
    # A variant that is kept for its bug is launched all the same, to show what the card says.
    for launch in () if variant.fault else outline.launches:
        if launch.threads_per_block > card.threads_per_block:
            yield f"needs {launch.threads_per_block:,} threads in a block; the limit is {card.threads_per_block:,}"
        if launch.shared > card.shared_bytes_per_block:
            yield f"needs {launch.shared:,} bytes of shared memory; {card.name} has {card.shared_bytes_per_block:,}"
        for axis, blocks, limit in zip("xyz", launch.grid, card.grid, strict=True):
            if blocks > limit:
                yield f"needs {blocks:,} blocks along the grid's {axis} axis; the limit is {limit:,}"


def _described(variant: Variant, known: Values) -> Sequence[Launch]:
    result = call_by_name(f"{variant.name}'s launch", variant.launch, known)
    launches = [result] if isinstance(result, Launch) else list(result) if np.iterable(result) else []
    if not launches or not all(isinstance(each, Launch) for each in launches):
        raise ValueError(f"{variant.name}'s launch must return a wb.Launch or a list of them, not {result!r}.")
    return launches


def _with_headers(program: Program) -> str:
    return with_headers(program.text, program.include_folders)


class _Binder:
    """Finds each launch's arguments by the names of the kernel's parameters.

    Where an edit has renamed them it goes by the original's names, and failing that by the description's order.
    """

    def __init__(self, named: Mapping[str, Argument], in_order: list[str], program: Program, original: Program) -> None:
        self._named, self._in_order, self._program = named, in_order, program
        self._declared = [declared_kernels(_with_headers(each)) for each in (program, original)]
        self._own = [list(declared_kernels(each.text)) for each in (program, original)]
        self.scratch: dict[int, Buffer] = {}

    def bind(self, launch: Launch) -> job.Launch:
        kernel = launch.kernel
        if kernel is None and len(self._own[0]) > 1 and len(self._own[1]) == 1 and self._own[1][0] in self._own[0]:
            kernel = self._own[1][0]
        arguments = tuple(self._argument(label, value) for label, value in self._labelled(launch.args, kernel))
        block = dim3("block", launch.block)
        return job.Launch(self._program, kernel, _grid(launch, block), block, arguments, launch.shared, launch.stream)

    def _labelled(self, args: Mapping[str, Any] | Sequence[Any] | None, kernel: str | None) -> list[tuple[str, Any]]:
        if not isinstance(args, Mapping | None):
            return [("scratch", value) for value in args]
        given, unknown = args or {}, []
        for declared, own in zip(self._declared, self._own, strict=True):
            names = declared.get((kernel or "".join(own)).partition("<")[0], [None])
            unknown = [name for name in names if name not in given and name not in self._named]
            if not unknown:
                return [(name, given.get(name, name)) for name in filter(None, names)]
        if given:
            raise ValueError(
                f"Nothing is given for the parameter {unknown[0] or 'names'} of {kernel or 'the kernel'}. "
                "Add it to the Launch's args, or give args as a list."
            )
        return [(name, name) for name in self._in_order]

    def _argument(self, label: str, value: Any) -> Argument:
        if not isinstance(value, str):
            taken = {*self._named, *(each.name for each in self.scratch.values())}
            return as_argument(f"{label}_{len(taken)}" if label in taken else label, value, self.scratch)
        if value not in self._named:
            raise ValueError(f"A Launch's args name {value!r}. They may name {', '.join(self._named)}.")
        return self._named[value]


def _grid(launch: Launch, block: Dim3) -> Dim3:
    if launch.threads is None:
        return dim3("grid", launch.grid or 0)
    x, y, z = (-(-need // max(1, size)) for need, size in zip(dim3("threads", launch.threads), block, strict=True))
    return x, y, z
