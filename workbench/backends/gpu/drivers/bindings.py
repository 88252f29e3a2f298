"""The driver through cuda-bindings, which comes as a wheel and needs no toolkit."""

import ctypes
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
from cuda.bindings import driver

from workbench.backends.gpu.drivers import base
from workbench.backends.gpu.drivers.calls import checked, load_module, microseconds_between
from workbench.core.job import Array, Dim3
from workbench.core.setup import DriverName

_NAME_BYTES = 256
_END, _BUFFER_POINTER, _BUFFER_SIZE = range(3)


class _Owner:
    """Holds a handle, and gives it back when it is dropped."""

    def __init__(self, owned: Any, give_back: Callable[[Any], object]) -> None:
        self.owned, self.handle = owned, int(owned)
        weakref.finalize(self, give_back, owned).atexit = False

    def __int__(self) -> int:
        return self.handle


class _Event(_Owner):
    def record(self, stream: base.Stream) -> None:
        checked(driver.cuEventRecord(self.owned, stream.handle))

    def microseconds_since(self, start: Any) -> float:
        checked(driver.cuEventSynchronize(self.owned))
        return microseconds_between(start.owned, self.owned)


class _Stream(_Owner):
    def wait_for(self, event: Any) -> None:
        checked(driver.cuStreamWaitEvent(self.owned, event.owned, 0))

    def synchronize(self) -> None:
        checked(driver.cuStreamSynchronize(self.owned))


class _Function:
    def __init__(self, module: "_Module", function: Any) -> None:
        self._module, self._function = module, function
        self.registers, self.static_shared_bytes = self._attribute("NUM_REGS"), self._attribute("SHARED_SIZE_BYTES")

    def allow_shared(self, nbytes: int) -> None:
        if nbytes > self._attribute("MAX_DYNAMIC_SHARED_SIZE_BYTES"):
            most = driver.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
            checked(driver.cuFuncSetAttribute(self._function, most, nbytes))

    def bind(self, parameters: bytes, grid: Dim3, block: Dim3, shared: int) -> base.Queue:
        size = ctypes.c_size_t(len(parameters))

        def queue(stream: base.Stream | None) -> None:
            start = ctypes.cast(parameters, ctypes.c_void_p)  # type: ignore[arg-type]
            extra = (ctypes.c_void_p * 5)(_BUFFER_POINTER, start, _BUFFER_SIZE, ctypes.addressof(size), _END)
            given = ctypes.addressof(extra) if parameters else 0
            checked(driver.cuLaunchKernel(self._function, *grid, *block, shared, _handle(stream), 0, given))

        return queue

    def _attribute(self, name: str) -> int:
        attribute = getattr(driver.CUfunction_attribute, f"CU_FUNC_ATTRIBUTE_{name}")
        return int(checked(driver.cuFuncGetAttribute(attribute, self._function)))


class _Module(_Owner):
    def function(self, entry: str) -> _Function | None:
        found = driver.cuModuleGetFunction(self.owned, entry.encode())
        return None if found[0] == driver.CUresult.CUDA_ERROR_NOT_FOUND else _Function(self, checked(found))

    def variable(self, entry: str) -> tuple[int, int] | None:
        found = driver.cuModuleGetGlobal(self.owned, entry.encode())
        return None if found[0] == driver.CUresult.CUDA_ERROR_NOT_FOUND else (int(checked(found)), found[2])


class _Device:
    def __init__(self, ordinal: int) -> None:
        self._device = checked(driver.cuDeviceGet(ordinal))
        self.name = _text(checked(driver.cuDeviceGetName(_NAME_BYTES, self._device)))
        self.bus_id = _text(checked(driver.cuDeviceGetPCIBusId(_NAME_BYTES, self._device)))
        self.capability = self.attribute("COMPUTE_CAPABILITY_MAJOR"), self.attribute("COMPUTE_CAPABILITY_MINOR")
        self.memory_bytes = int(checked(driver.cuDeviceTotalMem(self._device)))

    def attribute(self, name: str) -> int:
        attribute = getattr(driver.CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_{name}")
        return int(checked(driver.cuDeviceGetAttribute(attribute, self._device)))

    def activate(self) -> None:
        checked(driver.cuCtxSetCurrent(checked(driver.cuDevicePrimaryCtxRetain(self._device))))


class Bindings:
    name: DriverName = "bindings"

    def __init__(self) -> None:
        checked(driver.cuInit(0))

    def version(self) -> tuple[int, int]:
        return divmod(int(checked(driver.cuDriverGetVersion())) // 10, 100)

    def devices(self) -> list[base.Device]:
        return [_Device(each) for each in range(checked(driver.cuDeviceGetCount()))]

    def free_bytes(self) -> int:
        return int(checked(driver.cuMemGetInfo()))

    def allocate(self, nbytes: int) -> base.Allocation:
        return _Owner(checked(driver.cuMemAlloc(nbytes)), driver.cuMemFree)

    def mapped_words(self, count: int) -> tuple[Array, int]:
        on_host = int(checked(driver.cuMemHostAlloc(4 * count, driver.CU_MEMHOSTALLOC_DEVICEMAP)))
        words = np.ctypeslib.as_array((ctypes.c_int32 * count).from_address(on_host))
        words[:] = 0
        return words, int(checked(driver.cuMemHostGetDevicePointer(on_host, 0)))

    def upload(self, address: int, raw: Array) -> None:
        checked(driver.cuMemcpyHtoD(address, raw.ctypes.data, raw.nbytes))

    def download(self, raw: Array, address: int) -> None:
        checked(driver.cuMemcpyDtoH(raw.ctypes.data, address, raw.nbytes))

    def copy(self, target: int, source: int, nbytes: int, stream: base.Stream | None) -> None:
        checked(driver.cuMemcpyDtoDAsync(target, source, nbytes, _handle(stream)))

    def fill(self, address: int, byte: int, nbytes: int, stream: base.Stream | None) -> None:
        checked(driver.cuMemsetD8Async(address, byte, nbytes, _handle(stream)))

    def fill_words(self, address: int, word: int, count: int) -> None:
        checked(driver.cuMemsetD32(address, word, count))

    def load(self, image: bytes) -> base.Module:
        return _Module(load_module(image), driver.cuModuleUnload)

    def stream(self) -> base.Stream:
        return _Stream(checked(driver.cuStreamCreate(0)), driver.cuStreamDestroy)

    def event(self) -> base.Event:
        return _Event(checked(driver.cuEventCreate(0)), driver.cuEventDestroy)

    def synchronize(self) -> None:
        checked(driver.cuCtxSynchronize())


def _handle(stream: base.Stream | None) -> int:
    return stream.handle if stream else 0


def _text(raw: bytes) -> str:
    return raw.partition(b"\0")[0].decode(errors="replace")
