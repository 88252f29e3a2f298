"""`wb.launch`: any kernel, with NumPy arrays for arguments."""

import os
import re
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from workbench.model.comparison import unwritten_in
from workbench.model.job import Buffer, Dim3, Job, Launch, Pointer, Program
from workbench.model.outcome import Outcome
from workbench.model.run import Run
from workbench.runner.execution import Options, array_after, execute
from workbench.runner.pool import choose_device
from workbench.runner.user_reference import expectations
from workbench.runner.values import as_argument, as_buffer, whole_numbers
from workbench.runner.workspace import Workspace

Folders = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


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
    if not isinstance(args, list | tuple):
        raise ValueError(f"args must be a list with an item for each parameter, not {type(args).__name__}.")
    if not isinstance(kernel, str | None):
        raise ValueError(f"kernel must be a kernel's name, not {kernel!r}.")
    if reference is not None and not callable(reference):
        raise ValueError("reference must be a function that computes the outputs from the inputs.")
    if tolerance is not None and not (isinstance(tolerance, int | float) and tolerance >= 0):
        raise ValueError(f"tolerance must be a number, zero or more, not {tolerance!r}.")
    (shared,) = whole_numbers("shared", [shared])
    if shared < 0:
        raise ValueError(f"shared must not be negative: {shared}.")
    settings, symbols = Options(inspect, timeout), symbols or {}
    program = make_program(source, defines or {}, include_dirs, options, symbols)
    buffers: dict[int, Buffer] = {}
    arguments = tuple(as_argument(f"args[{position}]", value, buffers) for position, value in enumerate(args))
    job = Job(
        tuple(buffers.values()),
        (Launch(program, kernel, dim3("grid", grid), dim3("block", block), arguments, shared),),
        tuple(as_buffer(name, value) for name, value in symbols.items()),
    )
    with Workspace(choose_device(device)) as workspace:
        run, outcome = execute(
            workspace, job, settings, lambda done: expectations(reference, tolerance, job, done) if reference else {}
        )
    if run.reason:
        run.arrays = [None if not isinstance(each, Pointer) else job.buffer(each.buffer).contents for each in arguments]
        return run
    after = {each.name: array_after(job, outcome, each.name).copy() for each in job.buffers}
    typed = [value for _, _, value in outcome.bound[0].arguments] if outcome.bound else arguments
    run.arrays = [after[each.buffer] if isinstance(each, Pointer) else None for each in typed]
    if outcome.completed and not reference:
        run.notes += filter(None, (_left_unwritten(job, outcome, position) for position in range(len(arguments))))
    run.symbols = {name: outcome.changed[name] for name in symbols if name in outcome.changed}
    return run


def _left_unwritten(job: Job, outcome: Outcome, position: int) -> str | None:
    """No fault, since a kernel may mean to fill only part of an array, but seldom what its author wants."""
    name, _, value = outcome.bound[0].arguments[position]
    if not isinstance(value, Pointer) or job.buffer(value.buffer).contents is not None:
        return None
    array = array_after(job, outcome, value.buffer)
    if len(left := np.flatnonzero(unwritten_in(array))):
        return f"{len(left):,} of the {array.size:,} elements of {name} were never written, the first at {left[0]:,}."
    return None


def check_source(source: object) -> None:
    if not isinstance(source, str):
        raise ValueError(f"source must be CUDA text, not {type(source).__name__}. For a file, read it first.")


def make_program(
    source: str,
    defines: Mapping[str, object],
    include_dirs: Folders = (),
    options: str | Sequence[str] = (),
    symbols: Iterable[str] = (),
) -> Program:
    check_source(source)
    if not isinstance(defines, Mapping):
        raise ValueError(f'defines must be a dict, such as {{"TILE": 16}}, not {defines!r}.')
    for name, value in defines.items():
        if not re.fullmatch(r"[A-Za-z_]\w*", str(name), re.ASCII) or "\n" in str(value):
            raise ValueError(f"defines maps macro names to values on one line; {name!r}: {value!r} is not that.")
    if unnamed := [name for name in symbols if not re.fullmatch(r"\w+(::\w+)*", str(name))]:
        raise ValueError(f"symbols maps variables' names to arrays; {unnamed[0]!r} is no such name.")
    folders = [include_dirs] if isinstance(include_dirs, str | os.PathLike) else list(include_dirs)
    flags = shlex.split(options) if isinstance(options, str) else list(map(str, options))
    # The cache must know of every header, so -I counts as an include folder.
    folders += [flag[2:] for flag in flags if flag.startswith("-I")]
    if missing := [folder for folder in folders if not Path(folder).is_dir()]:
        raise ValueError(f"The include folder {missing[0]} does not exist.")
    if any(re.match(r"--?(arch|gencode|code|gpu-architecture)\b", flag) for flag in flags):
        raise ValueError(
            "The workbench compiles for the device that it runs on; leave the architecture out of options."
        )
    return Program(
        source,
        {name: str(int(value) if isinstance(value, bool) else value) for name, value in defines.items()},
        tuple(Path(folder).resolve() for folder in folders),
        tuple(flag for flag in flags if not flag.startswith("-I")),
        tuple(symbols),
    )


def dim3(what: str, sizes: int | Sequence[int]) -> Dim3:
    numbers = whole_numbers(what, sizes)
    if not 1 <= len(numbers) <= 3 or min(numbers) < 0:
        raise ValueError(f"{what} must be one, two or three sizes, none negative, not {sizes!r}.")
    x, y, z, *_ = *numbers, 1, 1
    return x, y, z
