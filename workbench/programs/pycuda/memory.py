"""`pycuda.driver`'s allocations, copies and fills."""

import weakref
from collections.abc import Callable
from typing import Any, SupportsInt, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from workbench.backends.context import Span
from workbench.core.job import Array
from workbench.programs.pycuda import errors
from workbench.programs.pycuda.serving import Resource, call, current
from workbench.programs.pycuda.timing import Stream, handle_of

T = TypeVar("T")
_TO_DEVICE, _TO_HOST, _ON_DEVICE = 1, 2, 3


class DeviceAllocation(Resource):
    def __init__(self, address: int) -> None:
        super().__init__()
        self._address, memory = address, self._owner.session.memory
        self.dtype: np.dtype[Any] | None = None
        """Of the array that was last copied to its start."""
        self._collect = weakref.finalize(self, self._owner.garbage.append, lambda: memory.free(address))

    def __int__(self) -> int:
        self._check_owner()
        return self._address

    __index__ = __int__

    @property
    def ptr(self) -> int:
        return int(self)

    def free(self) -> None:
        if not self._collect.detach():
            raise current().mistake(
                "This allocation is freed again.", errors.LogicError("device_allocation::free failed: invalid handle")
            )
        call("free", "cuMemFree", lambda session: session.memory.free(int(self)))


def mem_alloc(nbytes: int) -> DeviceAllocation:
    if not isinstance(nbytes, int | np.integer) or nbytes < 0:
        raise TypeError(f"mem_alloc takes a number of bytes, not {nbytes!r}.")
    if not nbytes:
        raise errors.LogicError("cuMemAlloc failed: invalid argument")
    return DeviceAllocation(call("mem_alloc", "cuMemAlloc", lambda session: session.memory.allocate(int(nbytes))))


def mem_alloc_like(array: Array) -> DeviceAllocation:
    return mem_alloc(array.nbytes)


def mem_alloc_pitch(width: int, height: int, access_size: int) -> tuple[DeviceAllocation, int]:
    address, pitch = call("mem_alloc_pitch", "cuMemAllocPitch", lambda on: on.memory.allocate_rows(width, height))
    return DeviceAllocation(address), pitch


def mem_get_info() -> tuple[int, int]:
    return call("mem_get_info", "cuMemGetInfo", lambda session: session.device.memory())


class HostAllocation:
    """The `base` of an array that kernels can reach at its own address. It serves for pinned memory and for managed."""

    def __init__(self, array: Array) -> None:
        self._array, self.__array_interface__ = array, dict(array.__array_interface__)
        del self.__array_interface__["descr"]  # which would turn a struct's padding into fields
        address, server = array.ctypes.data, current()
        call("pagelocked_empty", "cuMemHostAlloc", lambda on: on.memory.register(address, array.nbytes), [array])
        self._collect = weakref.finalize(self, server.garbage.append, lambda: server.session.memory.unregister(address))

    def get_device_pointer(self) -> int:
        address = self._array.ctypes.data
        return call("get_device_pointer", "cuMemHostGetDevicePointer", lambda on: on.memory.device_pointer(address))

    def unregister(self) -> None:
        self._collect()

    free = unregister


def register_host_memory(ary: Array, flags: int = 0) -> Array:
    made = np.asarray(HostAllocation(ary)) if ary.nbytes else ary
    return made if made.dtype == ary.dtype else made.view(ary.dtype)


def aligned_zeros(shape: Any, dtype: DTypeLike, order: Any = "C", alignment: int = 4096) -> Array:
    raw = np.zeros(int(np.prod(shape)) * np.dtype(dtype).itemsize + alignment, np.uint8)
    return np.ndarray(shape, dtype, raw.data, -raw.ctypes.data % alignment, order=order)


def pagelocked_zeros(shape: Any, dtype: DTypeLike, order: Any = "C", mem_flags: int = 0) -> Array:
    return register_host_memory(np.zeros(shape, dtype, order))


def pagelocked_zeros_like(array: Array, mem_flags: int = 0) -> Array:
    return register_host_memory(np.zeros_like(array))


def numpy_array(name: str, given: T) -> T:
    if not isinstance(given, np.ndarray | np.generic):
        kind = type(given).__name__
        advice = "Pass it as it is." if hasattr(given, "gpudata") else "Make one with np.array(…, dtype=…)."
        said = f"{name} takes a NumPy array, and is given a {kind}. {advice}"
        raise current().mistake(said, AttributeError(f"'{kind}' object is not a NumPy array"))
    return given


def bytes_of(buffer: Any) -> Array:
    """A host buffer's bytes in place, in the order of its memory."""
    if not isinstance(buffer, np.ndarray):
        return np.frombuffer(buffer, np.uint8)
    if not buffer.flags.forc:
        said = "The array is a slice whose elements lie apart. Pass np.ascontiguousarray of it."
        raise current().mistake(said, ValueError("ndarray is not contiguous"))
    return buffer.ravel("K").view(np.uint8)


def memcpy_htod(dest: SupportsInt, src: Any) -> None:
    _upload("memcpy_htod", "cuMemcpyHtoD", dest, src, None)


def memcpy_htod_async(dest: SupportsInt, src: Any, stream: Stream | None = None) -> None:
    _upload("memcpy_htod_async", "cuMemcpyHtoDAsync", dest, src, handle_of(stream))


def memcpy_dtoh(dest: Any, src: SupportsInt) -> None:
    _download("memcpy_dtoh", "cuMemcpyDtoH", dest, src, None)


def memcpy_dtoh_async(dest: Any, src: SupportsInt, stream: Stream | None = None) -> None:
    _download("memcpy_dtoh_async", "cuMemcpyDtoHAsync", dest, src, handle_of(stream))


def memcpy_dtod(dest: SupportsInt, src: SupportsInt, size: int, stream: Stream | None = None) -> None:
    places = address_of("memcpy_dtod", dest, "first"), address_of("memcpy_dtod", src, "second"), int(size)
    call("memcpy_dtod", "cuMemcpyDtoD", lambda session: session.copies.copy(*places, _ON_DEVICE, handle_of(stream)))


def _upload(name: str, routine: str, dest: SupportsInt, src: Any, stream: int | None) -> None:
    address, raw = address_of(name, dest, "first"), bytes_of(src)
    call(name, routine, lambda on: on.copies.copy(address, raw.ctypes.data, raw.size, _TO_DEVICE, stream), [raw])
    if isinstance(dest, DeviceAllocation):
        dest.dtype = getattr(src, "dtype", None)


def _download(name: str, routine: str, dest: Any, src: SupportsInt, stream: int | None) -> None:
    address, raw = address_of(name, src, "second"), bytes_of(dest)
    if not raw.flags.writeable:
        raise ValueError("buffer source array is read-only")
    call(name, routine, lambda on: on.copies.copy(raw.ctypes.data, address, raw.size, _TO_HOST, stream), [raw])


def address_of(name: str, pointer: SupportsInt, position: str) -> int:
    if not isinstance(pointer, DeviceAllocation | int | np.integer):
        said = f"{name}'s {position} argument is a {type(pointer).__name__}, where device memory belongs."
        advice = "The destination comes first." if name.startswith("memcpy") else "Pass what mem_alloc gave."
        advice = "Pass its .gpudata." if hasattr(pointer, "gpudata") else advice
        raise current().mistake(f"{said} {advice}", TypeError(f"Python argument types in {name} did not match"))
    return int(pointer)


def to_device(buffer: Any) -> DeviceAllocation:
    memcpy_htod(made := mem_alloc(bytes_of(buffer).size), buffer)
    return made


def from_device(devptr: SupportsInt, shape: Any, dtype: DTypeLike, order: Any = "C") -> Array:
    memcpy_dtoh(array := np.empty(shape, dtype, order), devptr)
    return array


def from_device_like(devptr: SupportsInt, other_ary: Array) -> Array:
    memcpy_dtoh(array := np.empty_like(other_ary), devptr)
    return array


def memset(bits: int) -> Callable[..., None]:
    def fill(dest: SupportsInt, data: int, count: int, stream: Stream | None = None) -> None:
        raw = np.full(count, data, f"u{bits // 8}").view(np.uint8)
        span = Span(address_of(f"memset_d{bits}", dest, "first"), raw.size)
        call(f"memset_d{bits}", f"cuMemsetD{bits}", lambda session: session.copies.put(span, raw, handle_of(stream)))

    return fill
