"""`pycuda.driver`'s kernels. Arguments are packed by their own types, as PyCUDA packs them, and then checked."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, Self

import numpy as np

from workbench.backends.context import Error
from workbench.compiler.arguments import element_dtype, parameter_offsets
from workbench.compiler.signature import Parameter
from workbench.core.job import Dim3
from workbench.programs.pycuda.devices import Context
from workbench.programs.pycuda.memory import (
    DeviceAllocation,
    address_of,
    bytes_of,
    mem_alloc_like,
    memcpy_dtoh,
    memcpy_htod,
    numpy_array,
)
from workbench.programs.pycuda.serving import Resource, call, current
from workbench.programs.pycuda.timing import Event, Stream, handle_of
from workbench.programs.session import modules
from workbench.programs.session.calls import Failure
from workbench.programs.session.session import Session

_PACKED = {"P": np.uint64, "l": np.int64, "L": np.uint64, "n": np.int64, "N": np.uint64}


class function_attribute(IntEnum):
    MAX_THREADS_PER_BLOCK, SHARED_SIZE_BYTES, NUM_REGS, MAX_DYNAMIC_SHARED_SIZE_BYTES = 0, 1, 4, 8


class ArgumentHandler:
    def __init__(self, ary: Any) -> None:
        self.array, self.dev_alloc = numpy_array(type(self).__name__, ary), None

    array: Any
    dev_alloc: DeviceAllocation | None


class In(ArgumentHandler):
    pass


class Out(ArgumentHandler):
    pass


class InOut(In, Out):
    pass


@dataclass(frozen=True)
class _Value:
    raw: bytes
    alignment: int
    dtype: np.dtype[Any] | None
    """Of a number, or of what a pointer points at, where that is known."""
    is_pointer: bool = False
    is_array: bool = False

    @classmethod
    def of_number(cls, number: np.generic) -> "_Value":
        return cls(
            number.tobytes(), number.itemsize if number.dtype.kind == "c" else number.dtype.alignment, number.dtype
        )

    @classmethod
    def of_pointer(cls, address: int, dtype: np.dtype[Any] | None) -> "_Value":
        return cls(address.to_bytes(8, "little"), 8, dtype, is_pointer=True)


class Function(Resource):
    def __init__(self, function: modules.Function) -> None:
        super().__init__()
        self._function, self._format, kernel = function, list[str](), function.kernel
        self.num_regs, self.shared_size_bytes = kernel.registers or 0, kernel.static_shared_bytes
        self.max_threads_per_block = self._owner.session.modules.most_threads(function)

    def __call__(
        self,
        *args: Any,
        block: Sequence[int] | None = None,
        grid: Sequence[int] = (1, 1),
        stream: Stream | None = None,
        shared: int = 0,
        time_kernel: bool = False,
        texrefs: Sequence[object] = (),
    ) -> float | None:
        if block is None:
            raise current().mistake(
                "Give the launch its block, as block=(32, 1, 1).", ValueError("must specify block size")
            )
        values = [self._value(position, each) for position, each in enumerate(args)]
        start = Event().record(stream) if time_kernel else None
        self._launch(grid, block, shared, stream, values)
        seconds = start.time_till(Event().record(stream).synchronize()) / 1000 if start else None
        if outputs := [each for each in args if isinstance(each, Out) and each.dev_alloc]:
            Context.synchronize()
            for each in outputs:
                memcpy_dtoh(each.array, each.dev_alloc or 0)
        return seconds

    def prepare(self, arg_types: Any, texrefs: Sequence[object] = ()) -> Self:
        self._format = [
            each if isinstance(each, str) else "P" if each in (None, np.intp) else np.dtype(each).char
            for each in arg_types
        ]
        return self

    def prepared_call(self, grid: Sequence[int], block: Sequence[int], *args: Any, shared_size: int = 0) -> None:
        self.prepared_async_call(grid, block, None, *args, shared_size=shared_size)

    def prepared_async_call(
        self, grid: Sequence[int], block: Sequence[int], stream: Stream | None, *args: Any, shared_size: int = 0
    ) -> None:
        if len(args) != len(self._format):
            raise struct.error(f"pack requires exactly {len(self._format)} arguments")
        values = [
            _Value.of_pointer(
                address_of("prepared_call", each, "pointer"), each.dtype if isinstance(each, DeviceAllocation) else None
            )
            if code == "P"
            else _Value.of_number(np.dtype(_PACKED.get(code, code)).type(each))
            for code, each in zip(self._format, args, strict=True)
        ]
        self._launch(grid, block, shared_size, stream, values)

    def prepared_timed_call(self, grid: Sequence[int], block: Sequence[int], *args: Any, shared_size: int = 0) -> Any:
        start = Event().record()
        self.prepared_call(grid, block, *args, shared_size=shared_size)
        end = Event().record()
        return lambda: start.time_till(end.synchronize()) / 1000

    def get_attribute(self, attribute: int) -> int:
        if attribute == function_attribute.MAX_DYNAMIC_SHARED_SIZE_BYTES:
            return self._function.most_dynamic_shared
        return int(getattr(self, function_attribute(attribute).name.lower()))

    def set_attribute(self, attribute: int, value: int) -> None:
        if attribute == function_attribute.MAX_DYNAMIC_SHARED_SIZE_BYTES:
            call("set_attribute", "cuFuncSetAttribute", lambda on: on.modules.allow_shared(self._function, value))

    def set_cache_config(self, preference: int) -> None:
        pass

    def _value(self, position: int, given: Any) -> _Value:
        if isinstance(given, np.generic):
            return _Value.of_number(given)
        if isinstance(given, ArgumentHandler):
            given.dev_alloc = given.dev_alloc or mem_alloc_like(given.array)
            if isinstance(given, In):
                memcpy_htod(given.dev_alloc, given.array)
            return _Value.of_pointer(int(given.dev_alloc), given.array.dtype)
        if isinstance(given, np.ndarray):
            if self._owner.session.memory.locate(given.ctypes.data):
                return _Value.of_pointer(given.ctypes.data, given.dtype)
            return _Value(bytes_of(given).tobytes(), 1, given.dtype, is_array=True)
        if isinstance(given, DeviceAllocation) or hasattr(given, "gpudata"):
            return _Value.of_pointer(int(getattr(given, "gpudata", given) or 0), getattr(given, "dtype", None))
        parameters = self._function.kernel.parameters
        own = parameters[position] if position < len(parameters) else None
        wanted = f"np.{element_dtype(own)}(…)" if own and own.is_scalar else "device memory, or a NumPy number"
        said = f"Argument {position + 1} is a Python {type(given).__name__}, which has no size on the device."
        raise current().mistake(f"{said} Pass {wanted}.", TypeError(f"invalid type on parameter #{position} (0-based)"))

    def _launch(
        self, grid: Sequence[int], block: Sequence[int], shared: int, stream: Stream | None, values: Sequence[_Value]
    ) -> None:
        self._check_owner()
        function, shape = self._function, (_three("grid", grid, 1), _three("block", block, 3))
        packed = bytearray()
        for each in values:
            packed += bytes(-len(packed) % each.alignment) + each.raw

        def launch(session: Session) -> None:
            parameters, offsets = function.kernel.parameters, parameter_offsets(function.kernel, session.device.card)
            mismatches = " ".join(_mismatches(function, values, offsets))
            if len(packed) > (expected := offsets[-1] + parameters[-1].size if parameters else 0):
                raise Failure(Error.LaunchOutOfResources, mismatches)
            if mismatches:
                session.report("argument", mismatches)
            whole = bytes(packed).ljust(expected, b"\0")
            cut = [whole[at : at + each.size] for at, each in zip(offsets, parameters, strict=True)]
            session.launching.launch(function, *shape, int(shared), handle_of(stream), cut)

        is_too_wide = not 0 < np.prod(shape[1]) <= 1024 or shape[1][2] > 64
        call(function.name, "cuFuncSetBlockShape" if is_too_wide else "cuLaunchKernel", launch)


def _three(name: str, sizes: Any, fewest: int) -> Dim3:
    if not isinstance(sizes, tuple | list) or not fewest <= len(sizes) <= 3:
        said = f"{name} is {sizes!r}, and must be a tuple such as (32, 1, 1)."
        raise current().mistake(said, TypeError(f"Python argument types for {name} did not match"))
    if not all(isinstance(each, int | np.integer) for each in sizes):
        said = f"{name} is {sizes!r}, and must be in whole numbers. Divide with //."
        raise current().mistake(
            said, TypeError("No registered converter was able to produce a C++ rvalue of type unsigned int")
        )
    x, y, z, *_ = *map(int, sizes), 1, 1
    return x, y, z


def _mismatches(function: modules.Function, values: Sequence[_Value], offsets: Sequence[int]) -> Iterator[str]:
    """A card takes the bytes as they come, so these pass in silence there."""
    parameters = function.kernel.parameters
    if len(values) != len(parameters):
        yield f"{function.name} takes {len(parameters)} argument{'s' * (len(parameters) != 1)}, not {len(values)}."
        return
    end = 0
    for parameter, value, offset in zip(parameters, values, offsets, strict=True):
        # PyCUDA does not align an array's bytes, so a struct may bring its own padding.
        padding, end = offset - end, offset + parameter.size
        is_padded = value.is_array and not parameter.is_pointer and len(value.raw) == padding + parameter.size
        problem = _mismatch(parameter, replace(value, raw=value.raw[padding:]) if is_padded else value)
        if not problem and value.is_array and padding and not is_padded:
            problem = f"PyCUDA does not align an array. On this card, put {padding} bytes of padding before it."
        if problem:
            yield f"{function.name}'s {parameter.name} is {parameter.type_name}, but {problem}"


def _mismatch(parameter: Parameter, value: _Value) -> str | None:
    dtype, wanted = value.dtype, element_dtype(parameter)
    if parameter.is_pointer and value.is_array:
        return "it is given a host array. Wrap it in In, Out or InOut, or copy it to the device."
    if len(value.raw) != parameter.size or (value.is_pointer and parameter.is_scalar and parameter.kind == "f"):
        advice = f"np.{wanted}(…)" if parameter.is_scalar else "device memory" if parameter.is_pointer else "its bytes"
        return f"it is given {'a pointer' if value.is_pointer else dtype}. Pass {advice}."
    if dtype is None or parameter.is_pointer != value.is_pointer or not {dtype.kind, parameter.kind} <= set("fiu"):
        return None
    is_alike = dtype.itemsize == wanted.itemsize and ((dtype.kind == "f") == (wanted.kind == "f") or dtype == np.uint16)
    if is_alike or wanted.itemsize == 1:
        return None
    return (
        f"its array is {dtype}. Use .astype(np.{wanted})."
        if value.is_pointer
        else f"it is given {dtype}. Pass np.{wanted}(…)."
    )
