"""Checks a launch's arguments against the kernel's signature, and lays them out as the driver does."""

from collections.abc import Mapping

import numpy as np

from workbench.compiler.kernel import Kernel
from workbench.compiler.signature import Parameter
from workbench.model.finding import Finding, Rejected
from workbench.model.job import Argument, Job, Launch, Pointer


def check_arguments(job: Job, launch: Launch, kernel: Kernel) -> None:
    if len(launch.args) != len(kernel.parameters):
        expected = ", ".join(f"{each.type_name} {each.name}" for each in kernel.parameters)
        message = f"{kernel.name}({expected}) takes {len(kernel.parameters)} arguments, not {len(launch.args)}."
        raise Rejected(Finding("argument", message))
    findings = [
        Finding("argument", f"Parameter {parameter.name} is {parameter.type_name}, but {problem}")
        for parameter, value in zip(kernel.parameters, launch.args, strict=True)
        if (problem := _problem(job, parameter, value))
    ]
    if findings:
        raise Rejected(*findings)


def packed_arguments(launch: Launch, kernel: Kernel, addresses: Mapping[str, int]) -> list[tuple[int, bytes]]:
    """Each checked argument's offset in the parameter block, and its bytes."""
    packed, offset = [], 0
    for parameter, value in zip(kernel.parameters, launch.args, strict=True):
        offset += -offset % parameter.alignment
        if isinstance(value, Pointer):
            raw = np.uint64(addresses[value.buffer] + value.offset_bytes).tobytes()
        elif isinstance(value, np.void):
            raw = value.tobytes()
        else:
            raw = np.array(value, f"{parameter.kind}{parameter.size}").tobytes()
        packed.append((offset, raw))
        offset += parameter.size
    return packed


def buffer_names(launch: Launch, kernel: Kernel) -> dict[str, str]:
    """What the kernel calls each buffer that it is given."""
    names: dict[str, str] = {}
    for parameter, value in zip(kernel.parameters, launch.args, strict=True):
        if isinstance(value, Pointer):
            names.setdefault(value.buffer, parameter.name)
    return names


def _problem(job: Job, parameter: Parameter, value: Argument) -> str | None:
    if isinstance(value, Pointer):
        if not parameter.is_pointer:
            return "it was given an array."
        dtype = job.buffer(value.buffer).dtype
        if parameter.kind in "VB" or parameter.element_bytes == 1:
            return None
        wanted = np.dtype(f"{parameter.kind}{parameter.element_bytes}")
        return None if dtype == wanted else f"its array is {dtype}. Pass array.astype(np.{wanted})."
    if parameter.is_pointer:
        return f"it was given the number {value}. Pass an array, or wb.empty(...) for an output."
    if not parameter.is_scalar or parameter.kind == "B":
        fits = isinstance(value, np.void) and value.nbytes == parameter.size
        return None if fits else f"it needs a NumPy record of {parameter.size} bytes."
    if not isinstance(value, int | float | np.integer | np.floating | np.bool_):
        return f"it was given {value!r}."
    if parameter.kind == "f":
        largest = float(np.finfo(f"f{parameter.size}").max)
        overflows = largest < abs(value.item() if isinstance(value, np.generic) else value) < np.inf
        return f"{value} is beyond its largest value, {largest:.3g}." if overflows else None
    if isinstance(value, float | np.floating):
        return f"it was given the floating-point number {value}."
    limits = (0, 1) if parameter.kind == "b" else None
    if limits is None:
        info = np.iinfo(f"{parameter.kind}{parameter.size}")
        limits = info.min, info.max
    fits = limits[0] <= int(value) <= limits[1]
    return None if fits else f"{value:,} does not fit: the range is {limits[0]:,} to {limits[1]:,}."
