"""What a panel says of its operation, its device and the chosen variant."""

from collections.abc import Iterable

import numpy as np

from workbench.compiler.source.text import declared_kernels
from workbench.core.card import Card
from workbench.core.job import Argument, Device, Job, Pointer, pointer_in, spelled
from workbench.core.operation import Dispatch, Operation, Variant, float32_form
from workbench.core.result import Refusal
from workbench.runner.pool import find_gpu
from workbench.system.driver import NO_DRIVER
from workbench.ui.pages.markup import Markup, tag

_MOST_LAUNCHES = 6


def device_chip(wanted: str, device: Device) -> Markup:
    gpu = None if wanted == "cpu" or (device == "cpu" and isinstance(find_gpu(), Card)) else find_gpu()
    if isinstance(gpu, Card):
        where = gpu.name
    elif device == "gpu":
        where = f"No GPU: {gpu}"
    else:
        where = "CPU emulator" if gpu in (None, NO_DRIVER) else f"CPU emulator, because {gpu}"
    return tag("span", "kw-chip", where)


def heading(operation: Operation, wanted: str, device: Device) -> Markup:
    fixed = float32_form(operation).defines  # the format has a control
    defines = tag("span", "kw-quiet kw-defines", *(f" {name}={value}" for name, value in fixed.items()))
    formula = tag("span", "kw-quiet", operation.formula)
    return tag("div", "kw-heading", tag("b", "", operation.name), formula, defines, device_chip(wanted, device))


def launch_line(job: Job, with_arrays: bool = False) -> Markup:
    """The launches in CUDA's own words, with the numbers that their formulas give."""
    lines = []
    for each in job.launches[:_MOST_LAUNCHES]:
        kernel = each.kernel or next(iter(declared_kernels(each.program.text)), "kernel")
        shared = f", {each.shared}" * bool(each.shared)
        call = f"{kernel}<<<{spelled(each.grid, each.grid)}, {spelled(each.block, each.block)}{shared}>>>"
        passed = ", ".join(_passed(job, value) for value in each.args)
        lines.append(tag("div", "kw-call", call, tag("span", "kw-quiet", f"({passed})" * with_arrays)))
    more = len(job.launches) - len(lines)
    return tag("div", "", *lines, tag("span", "kw-quiet", f"and {more:,} more") if more else "")


def _passed(job: Job, value: Argument) -> str:
    if pointer := pointer_in(value):
        array = f"{pointer.buffer}[{', '.join(map(str, job.buffer(pointer.buffer).shape))}]"
        return array if isinstance(value, Pointer) else f"map of {array}"
    return "nullptr" if value is None else str(value) if isinstance(value, int | float | np.number) else "{…}"


def about(variant: Variant | Dispatch, obstacle: Refusal | None, remarks: Iterable[str | None], edited: bool) -> Markup:
    parts: list[str] = [variant.summary]
    if variant.fault and edited:
        parts += [" ", tag("span", "kw-chip", "edited"), f" The original {variant.fault}."]
    elif variant.fault:
        parts += [" ", tag("span", "kw-chip kw-alert", "faulty"), f" It {variant.fault}."]
    if obstacle:
        parts += [" ", tag("span", "kw-chip", "refused"), f" {obstacle}"]
    return tag("div", "", *parts, *(tag("div", "kw-quiet", each) for each in remarks if each))
