"""`wb.launch`: any kernel, with NumPy arrays for arguments."""

import operator
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from workbench.model.job import Argument, Buffer, Dim3, Job, Launch, Pointer, Program
from workbench.model.run import Run
from workbench.runner.execution import Options, execute
from workbench.runner.pool import choose_device
from workbench.runner.workspace import Workspace


@dataclass(frozen=True, eq=False)
class _Unwritten:
    shape: tuple[int, ...]
    dtype: np.dtype[Any]


def empty(shape: int | Sequence[int], dtype: DTypeLike = "float32") -> _Unwritten:
    """An output argument. It starts unwritten, so an element that the kernel skips is noticed."""
    sizes = _whole_numbers("shape", shape)
    if any(size < 0 for size in sizes):
        raise ValueError(f"shape must not be negative: {shape!r}.")
    return _Unwritten(sizes, np.dtype(dtype))


def launch(
    source: str,
    kernel: str | None = None,
    *,
    grid: int | Sequence[int],
    block: int | Sequence[int],
    args: Sequence[Any] = (),
    shared: int = 0,
    defines: Mapping[str, object] | None = None,
    device: str = "auto",
    inspect: bool | None = None,
    timeout: float | None = None,
) -> Run:
    """Compiles `source` and launches one of its kernels. Arrays are copied in; yours never change."""
    if not isinstance(source, str):
        raise ValueError(f"source must be CUDA text, not {type(source).__name__}. For a file, read it first.")
    if not isinstance(args, list | tuple):
        raise ValueError(f"args must be a list with an item for each parameter, not {type(args).__name__}.")
    (shared,) = _whole_numbers("shared", [shared])
    if shared < 0:
        raise ValueError(f"shared must not be negative: {shared}.")
    options = Options(inspect, timeout)
    buffers: dict[int, Buffer] = {}
    arguments = tuple(_argument(value, position, buffers) for position, value in enumerate(args))
    program = Program(source, _defines(defines or {}))
    launches = (Launch(program, kernel, _dim3("grid", grid), _dim3("block", block), arguments, shared),)
    job = Job(tuple(buffers.values()), launches)
    with Workspace(choose_device(device)) as workspace:
        run, changed = execute(workspace, job, options)
    after = {
        each.name: changed[each.name] if each.name in changed else each.initial_array().copy() for each in job.buffers
    }
    run.arrays = [after[each.buffer] if isinstance(each, Pointer) else None for each in arguments]
    return run


def _argument(value: Any, position: int, buffers: dict[int, Buffer]) -> Argument:
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if isinstance(value, int | float | np.generic):
        return value
    name = f"args[{position}]"
    if isinstance(value, _Unwritten):
        buffer = Buffer(name, value.shape, value.dtype)
    elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
        buffer = Buffer.holding(name, np.ascontiguousarray(value))
    else:
        raise ValueError(f"{name} is a {type(value).__name__}. Pass a NumPy array, wb.empty(...) or a number.")
    return Pointer(buffers.setdefault(id(value), buffer).name)


def _defines(defines: Mapping[str, object]) -> dict[str, str]:
    for name, value in defines.items():
        if not re.fullmatch(r"[A-Za-z_]\w*", str(name), re.ASCII) or "\n" in str(value):
            raise ValueError(f"defines maps macro names to values on one line; {name!r}: {value!r} is not that.")
    return {name: str(int(value) if isinstance(value, bool) else value) for name, value in defines.items()}


def _dim3(what: str, sizes: int | Sequence[int]) -> Dim3:
    numbers = _whole_numbers(what, sizes)
    if not 1 <= len(numbers) <= 3 or min(numbers) < 0:
        raise ValueError(f"{what} must be one, two or three sizes, none negative, not {sizes!r}.")
    x, y, z, *_ = *numbers, 1, 1
    return x, y, z


def _whole_numbers(what: str, sizes: Any) -> tuple[int, ...]:
    try:
        return tuple(map(operator.index, sizes if np.iterable(sizes) else [sizes]))
    except TypeError:
        raise ValueError(f"{what} must be in whole numbers, not {sizes!r}. Divide with //.") from None
