"""`wb.launch`: any kernel, with NumPy arrays for arguments."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from workbench.compiler.device_code import has_main
from workbench.core.comparison import unwritten_in
from workbench.core.job import Buffer, Dim3, Job, Pointer, pointer_in
from workbench.core.job import Launch as MadeLaunch
from workbench.core.operation import Launch, Variant
from workbench.core.outcome import Outcome
from workbench.core.request import BareLaunch, RunRequest, UserCheck
from workbench.core.result import Run
from workbench.ops.jobs import build_job
from workbench.ops.sources import Folders, make_program
from workbench.ops.user_reference import expectations
from workbench.ops.values import Members, as_argument, as_buffer, dim3, members_after, members_before, whole_numbers
from workbench.runner.execution import Options, array_after, execute
from workbench.runner.pool import choose_device
from workbench.runner.workspace import Workspace


def launch(
    source: str,
    kernel: str | None = None,
    *,
    grid: int | Sequence[int],
    block: int | Sequence[int],
    args: Sequence[Any] = (),
    shared: int = 0,
    symbols: Mapping[str, Any] | None = None,
    defines: Mapping[str, object] | None = None,
    include_dirs: Folders = (),
    options: str | Sequence[str] = (),
    reference: Callable[..., Any] | None = None,
    tolerance: float | None = None,
    device: str = "auto",
    inspect: bool | None = None,
    timeout: float | None = None,
) -> Run:
    """Compiles `source` and launches one of its kernels. Arrays are copied in; yours never change."""
    check_reference(reference, tolerance)
    settings = Options(inspect, timeout)
    request, buffers = bare_request(source, kernel, grid, block, args, shared, symbols, defines, include_dirs, options)
    # A picture may run it again, after the caller has changed its arrays.
    copies = (
        each if each.contents is None else replace(each, contents=each.contents.copy()) for each in request.buffers
    )
    members = {at: members_before(each) for at, each in enumerate(args) if isinstance(each, Members)}
    assert isinstance(request.operation, BareLaunch)
    operation = replace(request.operation, check=UserCheck(reference, tolerance, members))
    request = replace(request, operation=operation, buffers=tuple(copies))
    job = build_job(request)
    arguments = job.launches[0].args
    with Workspace(choose_device(device)) as workspace:
        run, outcome = execute(
            workspace,
            request,
            job,
            settings,
            lambda done: expectations(reference, tolerance, job, done, members) if reference else {},
        )
    if run.reason:
        return replace(run, arrays=[job.buffer(p.buffer).contents if (p := pointer_in(v)) else None for v in arguments])
    after = {each.name: array_after(job, outcome, each.name).copy() for each in job.buffers}
    typed = [value for _, _, value in outcome.bound[0].arguments] if outcome.bound else list(arguments)
    unchecked = range(len(arguments)) if outcome.completed and not reference else ()
    host = ["main() and the other host code are neither run nor checked here. `workbench exec` and %%cuda run them."]
    return replace(
        run,
        arrays=[
            members_after(given, buffers, after)
            if isinstance(given, Members)
            else after[each.buffer]
            if isinstance(each, Pointer)
            else None
            for given, each in zip(args, typed, strict=True)
        ],
        notes=[
            *run.notes,
            *host * has_main(source),
            *filter(None, (_left_unwritten(job, outcome, position) for position in unchecked)),
        ],
        symbols={name: outcome.changed[name] for name in symbols or () if name in outcome.changed},
    )


def launch_keywords(made: MadeLaunch) -> dict[str, Any]:
    """The keywords of `wb.launch`, but for `args`, that repeat a launch. Those that would say nothing are left out."""
    program = made.program
    geometry = {"grid": _shortest(made.grid), "block": _shortest(made.block)}
    defines = {
        name: int(each) if each.isdecimal() and each[0] != "0" else each for name, each in program.defines.items()
    }
    folders, options = list(map(str, program.include_folders)), list(program.options)
    more = {
        "kernel": made.kernel,
        "shared": made.shared,
        "defines": defines,
        "include_dirs": folders,
        "options": options,
    }
    return {"source": program.text, **geometry, **{name: each for name, each in more.items() if each}}


def _shortest(sizes: Dim3) -> int | tuple[int, ...]:
    return sizes[0] if sizes[1:] == (1, 1) else sizes[:2] if sizes[2] == 1 else sizes


def check_reference(reference: object, tolerance: object) -> None:
    if reference is not None and not callable(reference):
        raise ValueError("reference must be a function that computes the outputs from the inputs.")
    if tolerance is not None and not (isinstance(tolerance, int | float) and tolerance >= 0):
        raise ValueError(f"tolerance must be a number, zero or more, not {tolerance!r}.")


def bare_request(
    source: str,
    kernel: str | None,
    grid: int | Sequence[int],
    block: int | Sequence[int],
    args: Sequence[Any],
    shared: int,
    symbols: Mapping[str, Any] | None,
    defines: Mapping[str, object] | None,
    include_dirs: Folders,
    options: str | Sequence[str],
) -> tuple[RunRequest, dict[int, Buffer]]:
    """The request, whose buffers may be the caller's own arrays, and those buffers by each value's identity."""
    if not isinstance(args, list | tuple):
        raise ValueError(f"args must be a list with an item for each parameter, not {type(args).__name__}.")
    if not isinstance(kernel, str | None):
        raise ValueError(f"kernel must be a kernel's name, not {kernel!r}.")
    (shared,) = whole_numbers("shared", [shared])
    if shared < 0:
        raise ValueError(f"shared must not be negative: {shared}.")
    symbols = symbols or {}
    program = make_program(source, defines or {}, include_dirs, options, symbols)
    buffers: dict[int, Buffer] = {}
    arguments = [as_argument(f"args[{position}]", value, buffers) for position, value in enumerate(args)]
    described = Launch(kernel=kernel, grid=dim3("grid", grid), block=block, args=arguments, shared=shared)
    variant = Variant("kernel", "", lambda: described)
    request = RunRequest(
        BareLaunch(
            "launch",
            sizes={},
            inputs={},
            outputs={},
            reference=dict,
            variants=[variant],
            defines=program.defines,
        ),
        variant,
        source=source,
        include_folders=program.include_folders,
        options=program.options,
        buffers=tuple(buffers.values()),
        symbols=tuple(as_buffer(name, value) for name, value in symbols.items()),
    )
    return request, buffers


def _left_unwritten(job: Job, outcome: Outcome, position: int) -> str | None:
    """A note on an output's unwritten elements. No fault, since a kernel may mean to fill a part."""
    name, _, argument = outcome.bound[0].arguments[position]
    if not (value := pointer_in(argument)) or job.buffer(value.buffer).contents is not None:
        return None
    array = array_after(job, outcome, value.buffer)
    if len(left := np.flatnonzero(unwritten_in(array))):
        return f"{len(left):,} of the {array.size:,} elements of {name} were never written, the first at {left[0]:,}."
    return None
