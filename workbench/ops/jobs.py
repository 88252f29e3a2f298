"""A RunRequest becomes a Job, or a reason why it cannot."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from workbench.compiler.source.text import declared_kernels, with_headers, without_comments
from workbench.core import job
from workbench.core.calling import call_by_name
from workbench.core.card import EMULATED, Card, capability_for
from workbench.core.job import Argument, Array, Buffer, Dim3, Job, Pointer, Program, Record
from workbench.core.operation import Launch, Values, Variant, inputs_of, outputs_of, traits_of
from workbench.core.request import RunRequest
from workbench.core.result import Refusal
from workbench.ops.own.kernel import OwnKernel
from workbench.ops.sizes import shape_of, with_derived
from workbench.ops.sources import folders_of, make_program, text_of
from workbench.ops.tensor_maps import NamedMap, mapped
from workbench.ops.values import Members, as_argument, dim3, map_record
from workbench.runner.capacity import too_much_memory

MOST_ELEMENTS = 2e9


def program_of(request: RunRequest) -> Program:
    """What a request compiles. It defines only the parameters that the code mentions, which saves compiles."""
    operation, variant = request.operation, request.variant
    text = text_of(variant) if request.source is None else request.source
    if isinstance(operation, OwnKernel):
        return operation.program(variant, text, request.values)
    folders = [*traits_of(variant).folders, *request.include_folders, *folders_of(variant)]
    program = make_program(text, operation.defines, folders, request.options, [each.name for each in request.symbols])
    words = set(re.findall(r"\w+", without_comments(_with_headers(program)))) if operation.parameters else ()
    macros = {name.upper(): str(request.values[name]) for name in operation.parameters if name.upper() in words}
    return replace(program, defines={**program.defines, **macros})


def parameters_used(request: RunRequest) -> list[str]:
    """The parameters that make a difference to the variant's code, launches or refusals."""
    operation, variant, program = request.operation, request.variant, program_of(request)

    def outline(changes: Values) -> object:
        changed = {**request.values, **changes}
        try:
            if variant.refuse and call_by_name("refuse", variant.refuse, with_derived(operation, changed)):
                return "refused"
            built = build_job(replace(request, values=changed), program=program)
        except ValueError:
            return None  # running it will say what is wrong
        return built.launches, [each.nbytes for each in built.buffers]

    if isinstance(operation, OwnKernel):
        return [name for name in operation.parameters if name in traits_of(variant).settings]
    usual = outline({})
    return [
        name
        for name, parameter in operation.parameters.items()
        if name.upper() in program.defines or any(outline({name: choice}) != usual for choice in parameter.choices)
    ]


def build_job(request: RunRequest, arrays: Mapping[str, Array] | None = None, program: Program | None = None) -> Job:
    """Lay out a request's buffers and launches. Without `arrays` an operation's buffers have sizes, but no contents."""
    operation, variant, program = request.operation, request.variant, program or program_of(request)
    known, arrays, spare_of = with_derived(operation, request.values), arrays or {}, traits_of(variant).spare
    spare = call_by_name("spare", spare_of, known) if spare_of else {}
    buffers, symbols = list(request.buffers), request.symbols
    if isinstance(operation, OwnKernel):
        buffers, symbols, derived = list(operation.buffers), operation.symbols, traits_of(variant).derived
        known |= derived(request.values) if derived else {}
    named: dict[str, Argument] = dict(known)
    for name, operand in (outputs_of(operation) | inputs_of(operation)).items():
        shape, dtype = shape_of(operand, known), np.dtype(operand.dtype)
        if shape or name in operation.outputs:
            contents = arrays.get(name)
            if isinstance(operation, OwnKernel) and contents is not None and contents.shape != shape:
                contents = np.resize(contents, shape)  # its length follows this launch, as one result per block does
            buffers.append(Buffer(name, shape, dtype, contents, spare.get(name, 0)))
            named[name] = Pointer(name)
        else:
            named[name] = arrays[name].item() if name in arrays else 0
    shipped = replace(program, text=text_of(variant))
    binder = _Binder(named, buffers, [*{**operation.inputs, **operation.outputs}, *operation.sizes], program, shipped)
    launches = tuple(map(binder.bind, described_launches(variant, known, request.card)))
    return Job((*buffers, *(replace(each, fetch=False) for each in binder.scratch.values())), launches, symbols)


def refusal(request: RunRequest, card: Card) -> Refusal | None:
    """Why the variant, whatever its text, cannot serve these sizes on this card."""
    need = next(filter(None, _needs(replace(request, source=None, card=card), card)), None)
    return Refusal(f"{need.rstrip('.')}.", request.variant.name) if need else None


def _needs(request: RunRequest, card: Card) -> Iterator[str | None]:
    variant = request.variant
    capability = capability_for(card, variant.capability)
    if variant.capability and capability < tuple(variant.capability):
        yield "needs compute capability {}.{}; {} has {}.{}".format(*variant.capability, card.name, *capability)
    if traits_of(variant).no_later_card and capability != variant.capability:
        yield f"needs instructions that later cards such as {card.name} no longer have"
    if variant.refuse:
        need = call_by_name(f"{variant.name}'s refuse", variant.refuse, with_derived(request.operation, request.values))
        yield need if isinstance(need, str) or not need else "cannot serve these sizes"
    outline = build_job(request)
    yield too_much_memory(outline, card)
    if (elements := max((math.prod(each.shape) for each in outline.buffers), default=0)) > MOST_ELEMENTS:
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


def described_launches(variant: Variant, known: Values, card: Card = EMULATED) -> Sequence[Launch]:
    available = {"card": card, **known} if traits_of(variant).sees_card else known
    result = call_by_name(f"{variant.name}'s launch", variant.launch, available)
    launches = [result] if isinstance(result, Launch) else list(result) if np.iterable(result) else []
    if not launches or not all(isinstance(each, Launch) for each in launches):
        raise ValueError(f"{variant.name}'s launch must return a wb.Launch or a list of them, not {result!r}.")
    return launches


def _with_headers(program: Program) -> str:
    return with_headers(program.text, program.include_folders)


def _parameter_names(program: Program, kernel: str) -> list[str | None]:
    names = declared_kernels(program.text).get(kernel, [None])
    return names if all(names) else declared_kernels(_with_headers(program)).get(kernel, [None])


class _Binder:
    """Finds each launch's arguments by the names of the kernel's parameters.

    Where an edit has renamed them it goes by the original's names, and failing that by the description's order.
    """

    def __init__(
        self,
        named: Mapping[str, Argument],
        buffers: Sequence[Buffer],
        in_order: list[str],
        program: Program,
        original: Program,
    ) -> None:
        self._named, self._in_order, self._program, self._original = named, in_order, program, original
        self._buffers = {each.name: each for each in buffers}
        self.scratch: dict[int, Buffer] = {}

    def bind(self, launch: Launch) -> job.Launch:
        kernel = launch.kernel
        if kernel is None and len(original := list(declared_kernels(self._original.text))) == 1:
            edited = declared_kernels(self._program.text)
            kernel = original[0] if len(edited) > 1 and original[0] in edited else None
        arguments = tuple(self._argument(label, value) for label, value in self._labelled(launch.args, kernel))
        block = dim3("block", launch.block)
        return job.Launch(self._program, kernel, grid_of(launch, block), block, arguments, launch.shared, launch.stream)

    def _labelled(self, args: Mapping[str, Any] | Sequence[Any] | None, kernel: str | None) -> list[tuple[str, Any]]:
        if not isinstance(args, Mapping | None):
            return [("scratch", value) for value in args]
        given, unknown = args or {}, []
        for each in (self._program, self._original):
            wanted = kernel or "".join(declared_kernels(each.text))
            names = _parameter_names(each, wanted.partition("<")[0])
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
        if isinstance(value, Pointer | Record):
            return value
        if isinstance(value, NamedMap):
            if not (buffer := self._buffers.get(value.name)):
                raise ValueError(f"A tensor map names {value.name!r}. It may name {', '.join(self._buffers)}.")
            value = mapped(value.name, buffer.shape, buffer.dtype.itemsize, value.box, value.swizzle)
        if isinstance(value, Members) and value.tensor:
            return map_record(value.tensor, self._argument(label, value.values[0]))
        if not isinstance(value, str):
            taken = {*self._named, *(each.name for each in self.scratch.values())}
            return as_argument(f"{label}_{len(taken)}" if label in taken else label, value, self.scratch)
        if value not in self._named:
            raise ValueError(f"A Launch's args name {value!r}. They may name {', '.join(self._named)}.")
        return self._named[value]


def grid_of(launch: Launch, block: Dim3) -> Dim3:
    if launch.threads is None:
        return dim3("grid", launch.grid or 0)
    x, y, z = (-(-need // max(1, size)) for need, size in zip(dim3("threads", launch.threads), block, strict=True))
    return x, y, z
