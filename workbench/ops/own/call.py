"""One call of a user's kernel, from whichever form they have it in."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from workbench.compiler.source.reading import read_source
from workbench.compiler.source.text import declared_kernels, with_headers
from workbench.core.job import Argument, Buffer, Program
from workbench.core.request import UserCheck
from workbench.core.result import Run, evidence
from workbench.ops.editing.formulas import parsed
from workbench.ops.editing.tracing import axes_of
from workbench.ops.launching import check_reference
from workbench.ops.own.kernel import OwnKernel
from workbench.ops.own.reading import Declared, bare_name, definitions_in, kernel_in, parameters_of, template_arguments
from workbench.ops.sources import make_program
from workbench.ops.values import Members, as_argument, as_buffer, dim3, members_before, whole_numbers
from workbench.programs.report import ProgramLaunch, ProgramRun
from workbench.runner.capacity import too_long

KEYWORDS = (
    *("kernel", "grid", "block", "args", "shared", "symbols", "defines", "include_dirs", "options"),
    *("reference", "tolerance", "shapes", "rule", "name"),
)
Geometry = tuple[int, ...] | str | None
"""Numbers, formulas, or nothing, where it is to be inferred."""


@dataclass(frozen=True, eq=False)
class Call:
    name: str
    """Its versions are kept under this."""
    program: Program
    """With only the macros that are no whole numbers."""
    kernel: str
    macros: Mapping[str, int] = field(default_factory=dict)
    grid: Geometry = None
    block: Geometry = None
    shared: Geometry = None
    arguments: Sequence[Argument] | None = None
    buffers: Sequence[Buffer] = ()
    symbols: Sequence[Buffer] = ()
    members: Mapping[int, list[Any]] = field(default_factory=dict)
    """What the reference is given for each table or struct, by its position."""
    reference: Callable[..., Any] | None = None
    tolerance: float | None = None
    shapes: Mapping[str, str] = field(default_factory=dict)
    rule: Callable[..., Any] | str | None = None
    choices: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """The macros that were given lists."""
    blocks: Sequence[tuple[int, ...]] = ()
    """The blocks that were listed."""

    @property
    def whole_text(self) -> str:
        return with_headers(self.program.text, self.program.include_folders)

    @property
    def parameters(self) -> list[Declared]:
        """The kernel's, or nameless ones where its text does not show as many as there are arguments."""
        declared = parameters_of(self.whole_text, self.kernel, self.program.defines)
        if self.arguments is None or len(declared) == len(self.arguments):
            return declared
        if declared:
            listed = ", ".join(each.name for each in declared)
            raise ValueError(f"{self.kernel}({listed}) takes {len(declared)} arguments, not {len(self.arguments)}.")
        return [Declared(f"arg{position}") for position in range(len(self.arguments))]


def is_a_kernel(what: object) -> bool:
    """Whether something stands for a kernel, and not for an operation."""
    if isinstance(what, str):
        return what.endswith((".cu", ".cuh")) or any(mark in what for mark in "\n{;#")
    return isinstance(what, os.PathLike | Run | ProgramLaunch | ProgramRun) or hasattr(what, "launched_with")


def call_of(what: Any, keywords: Mapping[str, Any], usual: str = "") -> Call:
    """`keywords` are those of KEYWORDS. They take the place of what a Run was launched with.

    Of several kernels in a source, the `usual` one is taken unless another is named.
    """
    if isinstance(what, ProgramRun):
        what, keywords = _launch_in(what, keywords.get("kernel")), {k: v for k, v in keywords.items() if k != "kernel"}
    if isinstance(what, ProgramLaunch) and (what := what.run) is None:
        raise ValueError("That launch was not kept. Take one of the kernel's first few launches.")
    call = _of_run(what, keywords) if isinstance(what, Run) else _of_text(what, keywords, usual)
    check_reference(keywords.get("reference"), keywords.get("tolerance"))
    rule, shapes = keywords.get("rule"), keywords.get("shapes") or {}
    if not (rule is None or isinstance(rule, str) or callable(rule)):
        raise ValueError('rule must be a function or a formula, such as "block_size * PACK_SIZE <= 1024".')
    if not isinstance(shapes, Mapping):
        raise ValueError('shapes must be a dict of formulas by parameter, such as {"a": "rows, cols"}.')
    if not (isinstance(name := keywords.get("name") or call.name, str) and name.isidentifier() and name.isascii()):
        raise ValueError(f"name={name!r} cannot be a name here. Use letters, digits and underscores, as in C.")
    call = replace(call, name=name, rule=rule, shapes={key: _formulas(each) for key, each in shapes.items()})
    call = replace(call, **{key: keywords[key] for key in ("reference", "tolerance") if key in keywords})
    if "args" in keywords:
        call = _with_arguments(call, keywords["args"])
    if "symbols" in keywords:
        call = replace(call, symbols=[as_buffer(*each) for each in (keywords["symbols"] or {}).items()])
    block = keywords.get("block")
    if isinstance(block, Iterable) and not isinstance(block, str | tuple):
        if not (blocks := list(dict.fromkeys(whole_numbers("block", each) for each in block))):
            raise ValueError("block is given no values.")
        call, block = replace(call, blocks=blocks), call.block if isinstance(what, Run) else blocks[0]
    given = {"grid": keywords.get("grid"), "block": block, "shared": keywords.get("shared")}
    geometry: dict[str, Any] = {key: _geometry(key, each) for key, each in given.items() if each is not None}
    return with_template_macros(replace(call, **geometry))


def with_template_macros(call: Call) -> Call:
    """The numbers in a name such as `sum<256>` become macros, named after the template's parameters."""
    arguments = template_arguments(call.whole_text, call.kernel)
    numbers = {name: int(each) for name, each in arguments.items() if each.isdecimal()}
    if not numbers or len(arguments) != call.kernel.count(",") + 1:
        return call
    listed = ", ".join(name if name in numbers else each for name, each in arguments.items())
    return replace(call, kernel=f"{call.kernel.partition('<')[0]}<{listed}>", macros={**numbers, **call.macros})


def _launch_in(program: ProgramRun, kernel: str | None) -> ProgramLaunch:
    """The first launch of a program's kernel."""
    firsts = {each.kernel: each for each in reversed(program.launches)}
    found = [each for name, each in firsts.items() if kernel in (None, name, bare_name(name))]
    if len(found) != 1:
        listed = f"Say which with kernel=: {', '.join(reversed(firsts))}." if firsts else "It launched none."
        raise ValueError(f"This takes one of the program's kernels. {listed}")
    return found[0]


def _of_text(what: Any, keywords: Mapping[str, Any], usual: str) -> Call:
    folders = keywords.get("include_dirs", ())
    folders = [folders] if isinstance(folders, str | os.PathLike) else list(folders)
    cell: dict[str, Any] = getattr(what, "launched_with", dict)()
    kernel, defines = keywords.get("kernel"), keywords.get("defines")
    if isinstance(what, os.PathLike) or (isinstance(what, str) and "\n" not in what and what.endswith((".cu", ".cuh"))):
        try:
            what, folders = read_source(Path(what)), [Path(what).parent, *folders]
        except OSError as error:
            raise ValueError(f"{what} cannot be read: {error.strerror}.") from None
    text = getattr(what, "source", what)
    if reason := too_long(text):
        raise ValueError(reason)
    plain, macros, choices = _sorted_defines(text, cell.get("defines", {}), defines)
    program = make_program(text, plain, folders, keywords.get("options", ()), keywords.get("symbols") or ())
    declared = list(declared_kernels(text) or declared_kernels(with_headers(text, program.include_folders)))
    if not (kernel := kernel or cell.get("kernel") or kernel_in(text, None, usual)) and len(declared) != 1:
        listed = f"Say which with kernel=. Its kernels are: {', '.join(declared)}."
        raise ValueError(f"The source has several kernels. {listed}" if declared else "The source has no __global__.")
    if not isinstance(kernel := kernel or declared[0], str) or (declared and bare_name(kernel) not in declared):
        raise ValueError(f"The source has no kernel {kernel}. Its kernels are: {', '.join(declared)}.")
    return Call(cell.get("name") or bare_name(kernel), program, kernel, macros, choices=choices)


def _of_run(run: Run, keywords: Mapping[str, Any]) -> Call:
    if (job := evidence(run).job) is None:
        raise ValueError(f"This run cannot be launched again. {run.reason or 'Its arrays were too large to keep.'}")
    if fixed := [key for key in ("kernel", "include_dirs", "options") if key in keywords]:
        raise ValueError(f"A Run keeps the {fixed[0]} that it was launched with. Give its source in place of it.")
    launch = job.launches[0]
    named = evidence(run).launches[0].kernel if evidence(run).launches else None
    kernel = launch.kernel or named or next(iter(declared_kernels(launch.program.text)), "kernel")
    plain, macros, choices = _sorted_defines(launch.program.text, launch.program.defines, keywords.get("defines"))
    request = evidence(run).request
    operation = request and request.operation
    holder = operation.checker if isinstance(operation, OwnKernel) else operation
    check = holder.check if holder and hasattr(holder, "check") else UserCheck()
    return Call(
        name=bare_name(kernel.partition("(")[0]),
        program=replace(launch.program, defines=plain),
        kernel=kernel,
        macros=macros,
        grid=launch.grid,
        block=launch.block,
        shared=(launch.shared,),
        arguments=launch.args,
        buffers=job.buffers,
        symbols=job.symbols,
        members=check.members,
        reference=check.reference,
        tolerance=check.tolerance,
        choices=choices,
    )


def _sorted_defines(
    text: str, first: Mapping[str, Any], given: Mapping[str, Any] | None
) -> tuple[dict[str, str], dict[str, int], dict[str, Sequence[int]]]:
    """The macros that are text, those that are whole numbers, and the lists that were given for some of those."""
    if not isinstance(given, Mapping | None):
        raise ValueError(f'defines must be a dict, such as {{"TILE": 16}}, not {given!r}.')
    choices: dict[str, Sequence[int]] = {}
    for name, each in (given or {}).items():
        if np.iterable(each) and not isinstance(each, str):
            try:
                choices[name] = list(dict.fromkeys(whole_numbers(name, each)))
            except ValueError:
                raise ValueError(
                    f"A list for {name} must hold whole numbers. For types, keep a version of each."
                ) from None
            if not choices[name]:
                raise ValueError(f"{name} is given no values.")
    values = {**{name: each[0] for name, each in choices.items() if name not in definitions_in(text)}, **first}
    values |= {name: each for name, each in (given or {}).items() if name not in choices}
    texts = make_program("", values).defines
    macros = {name: int(each) for name, each in texts.items() if each.isdecimal() and str(int(each)) == each}
    return {name: each for name, each in texts.items() if name not in macros}, macros, choices


def _with_arguments(call: Call, args: Any) -> Call:
    if not isinstance(args, list | tuple):
        raise ValueError(f"args must be a list with an item for each parameter, not {type(args).__name__}.")
    buffers: dict[int, Buffer] = {}
    arguments = [as_argument(f"args[{position}]", value, buffers) for position, value in enumerate(args)]
    # A panel runs it long after the caller may have changed its arrays.
    copies = [
        each if each.contents is None else replace(each, contents=each.contents.copy()) for each in buffers.values()
    ]
    members = {at: members_before(each) for at, each in enumerate(args) if isinstance(each, Members)}
    return replace(call, arguments=arguments, buffers=copies, members=members)


def _geometry(what: str, given: Any) -> Geometry:
    if callable(given):
        raise ValueError(f'{what} takes numbers or a formula, such as "ceil(n / block.x)", and no function.')
    if any(isinstance(each, str) for each in axes_of(given)):
        return _formulas(given)
    return whole_numbers(what, given) if what == "shared" else dim3(what, given)


def _formulas(given: Any) -> str:
    parsed(text := " ".join((given if isinstance(given, str) else ", ".join(map(str, axes_of(given)))).split()))
    return text
