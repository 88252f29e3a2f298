"""Checks a job's arguments and symbols against the kernel's types, and converts what has no type of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np

from workbench.compiler.kernel import Kernel
from workbench.compiler.signature import Parameter
from workbench.core.card import Card
from workbench.core.finding import Finding, Rejected
from workbench.core.formats import BFLOAT16, as_native, kind_of
from workbench.core.job import Argument, Array, Buffer, Launch, Pointer, Record, pointer_in, with_addresses
from workbench.core.tensor_map import MAP_BYTES

# From each architecture on.
FIRST_PARAMETER = {100: 0x380, 90: 0x210, 70: 0x160, 0: 0x140}


class _Mismatch(Exception):
    """A value does not fit. Its text completes the sentence "n is int, but"."""

    def __init__(self, problem: str, advice: str = "") -> None:
        super().__init__(f"{problem} {advice}".rstrip())
        self.for_caller = str(self).removeprefix(problem)


def typed_launch(launch: Launch, kernel: Kernel, buffers: dict[str, Buffer]) -> Launch:
    """The launch with each value in its parameter's own type. Untyped buffers are replaced in `buffers`."""
    if len(launch.args) != len(kernel.parameters):
        expected = ", ".join(f"{each.type_name} {each.name}" for each in kernel.parameters)
        count = f"{len(kernel.parameters)} argument{'s' * (len(kernel.parameters) != 1)}"
        raise Rejected(Finding("argument", f"{kernel.name}({expected}) takes {count}, not {len(launch.args)}."))
    arguments, findings = [], []
    for parameter, value in zip(kernel.parameters, launch.args, strict=True):
        try:
            arguments.append(_typed_argument(parameter, value, buffers))
        except _Mismatch as problem:
            message = f"Parameter {parameter.name} is {parameter.type_name}, but {problem}"
            findings.append(Finding("argument", message, buffer=parameter.name, _for_caller=problem.for_caller))
    if findings:
        raise Rejected(*findings)
    return replace(launch, args=tuple(arguments))


def typed_symbol(buffer: Buffer, kernel: Kernel) -> Buffer:
    symbol = kernel.symbols[buffer.name]
    try:
        buffer = _typed_buffer(symbol.pointer, buffer)
        if buffer.nbytes > symbol.nbytes:
            raise _Mismatch(f"its array has {buffer.nbytes:,} bytes.")
    except _Mismatch as problem:
        message = f"Symbol {buffer.name} is {symbol.nbytes:,} bytes of {symbol.pointer.type_name[:-1]}, but {problem}"
        raise Rejected(Finding("argument", message, buffer=buffer.name)) from None
    return buffer


def parameter_offsets(kernel: Kernel, card: Card) -> list[int]:
    return offsets_on(card.architecture, [(each.alignment, each.size) for each in kernel.parameters])


def offsets_on(architecture: int, layout: Sequence[tuple[int, int]]) -> list[int]:
    """Where parameters of these alignments and sizes lie in their block.

    Each is aligned within the constant bank, where they do not come first. That tells from 32 bytes on.
    """
    start = next(at for since, at in FIRST_PARAMETER.items() if architecture >= since)
    offsets, end = [], 0
    for alignment, size in layout:
        offsets.append(end + -(start + end) % alignment)
        end = offsets[-1] + size
    return offsets


def argument_bytes(value: Argument, addresses: Mapping[str, int]) -> bytes:
    """A typed argument as the kernel receives it."""
    if isinstance(value, Record):
        return with_addresses(value.raw, value.pointers, addresses.__getitem__)
    if isinstance(value, Pointer):
        value = np.uint64(addresses[value.buffer] + value.offset_bytes)
    return np.asarray(value).tobytes()


def buffer_names(launch: Launch, kernel: Kernel) -> dict[str, str]:
    """What the kernel calls each buffer that it is given."""
    names: dict[str, list[str]] = {}
    for parameter, value in zip(kernel.parameters, launch.args, strict=True):
        if pointer := pointer_in(value):
            names.setdefault(pointer.buffer, []).append(parameter.name)
    return {buffer: "/".join(aliases) for buffer, aliases in names.items()}


def read_as_bytes(parameter: Parameter, buffer: Buffer) -> str | None:
    """A note that wider numbers go to a char*. No fault, since a kernel may mean to take them apart."""
    if parameter.element_bytes != 1 or buffer.dtype.itemsize == 1 or kind_of(buffer.dtype) not in "iuf":
        return None
    return (
        f"{parameter.name} is {parameter.type_name} and its array is {buffer.dtype}, so the kernel sees "
        f"{buffer.dtype.itemsize} raw bytes for each number. For one number a byte, make it {_dtype(parameter)}."
    )


def format_in_bits(parameter: Parameter, buffer: Buffer) -> str | None:
    """The 16-bit float that the kernel takes a buffer's elements for, where they are given as bits."""
    is_narrow = parameter.kind in "fB" and parameter.element_bytes == 2
    return parameter.type_name.removesuffix("*") if is_narrow and kind_of(buffer.dtype) != "f" else None


def _typed_argument(parameter: Parameter, value: Argument, buffers: dict[str, Buffer]) -> Argument:
    if isinstance(value, Record):
        if not parameter.is_pointer and parameter.size == len(value.raw):
            return value
        if value.tensor:
            raise _Mismatch("it was given a tensor map.", "Declare it const __grid_constant__ CUtensorMap.")
        problem = f"it has {parameter.size} bytes, and the struct that it was given {len(value.raw)}."
        raise _Mismatch(problem, "Give the members in their order, each as a NumPy number of its own type.")
    if parameter.is_pointer:
        if value is None:
            return np.uint64(0)
        if not isinstance(value, Pointer):
            raise _Mismatch(f"it was given the number {value}.", "Pass an array, or wb.empty(...) for an output.")
        buffers[value.buffer] = _typed_buffer(parameter, buffers[value.buffer])
        return value
    if parameter.is_scalar:
        if value is None or isinstance(value, Pointer | np.void):
            raise _Mismatch(f"it was given {'None' if value is None else 'an array'}.", "Pass a number.")
        return cast(np.generic, _converted(np.array(value), parameter)[()])
    contents = (
        _typed_buffer(parameter, buffers[value.buffer]).contents if isinstance(value, Pointer) else np.array(value)
    )
    if (
        contents is None
        or contents.nbytes != parameter.size
        or not isinstance(value, Pointer | np.void | np.complexfloating)
    ):
        if (parameter.size, parameter.element_bytes) == (MAP_BYTES, 0) and parameter.alignment >= MAP_BYTES // 2:
            raise _Mismatch(f"it needs {MAP_BYTES} bytes.", "For a CUtensorMap, pass wb.tensor_map(array, box).")
        wanted = f"{parameter.size // parameter.element_bytes} numbers" if parameter.element_bytes else "a NumPy record"
        hint = "" if parameter.element_bytes else "Make its dtype with align=True."
        raise _Mismatch(f"it needs {wanted} of {parameter.size} bytes in all.", hint)
    return np.void(contents.tobytes())


def _typed_buffer(parameter: Parameter, buffer: Buffer) -> Buffer:
    if parameter.kind == "P":
        if buffer.untyped or buffer.dtype.kind not in "iu" or buffer.dtype.itemsize != 8:
            raise _Mismatch(
                "an array is one block of numbers, not a table of row pointers. Take a plain pointer and index it with "
                "row * columns + column.",
                "Or pass wb.pointers(rows).",
            )
        return buffer
    if buffer.untyped and buffer.contents is not None:
        if parameter.kind == "V":
            raise _Mismatch("a list does not say how to lay that out. Pass a NumPy array or record.")
        if buffer.dtype.kind == "c" and (pairs := _complex_dtype(parameter)):
            return Buffer.holding(buffer.name, buffer.contents.astype(pairs))
        return Buffer.holding(buffer.name, _converted(buffer.contents, parameter))
    dtype, size = buffer.dtype, parameter.element_bytes
    if parameter.kind == "V" or (size == 1 and parameter.kind != "b"):
        return buffer
    # Integers may differ in sign, and 16-bit floats may come as their bits.
    kinds = {"f": "fu" if size == 2 else "f", "B": "uiV", "b": "biu"}.get(parameter.kind, "iu")
    if dtype.itemsize == size and dtype.kind in kinds:
        return buffer
    if dtype.kind == "c":
        if (pairs := _complex_dtype(parameter)) == dtype.name:
            return buffer
        advice = (
            f"Pass array.astype(np.{pairs})." if pairs else "Take float2* for complex64, or double2* for complex128."
        )
        raise _Mismatch(f"its array is {dtype}.", advice)
    advice = (
        "Pass array.astype(ml_dtypes.bfloat16)"
        if parameter.kind == "B"
        else f"Pass array.astype(np.{_dtype(parameter)})"
    )
    raise _Mismatch(f"its array is {dtype}.", f"{advice}.")


def _complex_dtype(parameter: Parameter) -> str | None:
    """The complex type that is a pair of the parameter's elements."""
    return {("f", 4): "complex64", ("f", 8): "complex128"}.get((parameter.kind, parameter.element_bytes))


def element_dtype(parameter: Parameter) -> np.dtype[Any]:
    """A type that the parameter takes an array of."""
    others = {"B": "u2", "P": "u8", "V": "u1"}
    return np.dtype(others.get(parameter.kind) or _dtype(parameter))


def _dtype(parameter: Parameter) -> np.dtype[Any]:
    return np.dtype("f4" if parameter.kind == "B" else f"{parameter.kind}{parameter.element_bytes}")


def _converted(values: Array, parameter: Parameter) -> Array:
    dtype, values = _dtype(parameter), as_native(values)
    if values.dtype.kind not in "biufO":
        raise _Mismatch(f"it was given {values.dtype.name}.")
    if dtype.kind == "f":
        low, high = float(np.finfo(dtype).min), float(np.finfo(dtype).max)
    elif values.dtype.kind == "f" and values.size:
        raise _Mismatch(f"it was given the floating-point number {values.flat[0]}.")
    else:
        low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    for value in values.ravel().tolist():
        if not low <= value <= high and value == value and abs(value) != np.inf:
            limits = f"{low:.3g} to {high:.3g}" if dtype.kind == "f" else f"{low:,} to {high:,}"
            raise _Mismatch(f"{value:,} does not fit: the range is {limits}.")
    converted = values.astype(dtype)
    return converted.astype(BFLOAT16).view(np.uint16) if parameter.kind == "B" else converted
