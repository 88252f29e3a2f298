"""The driver through PyCUDA."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import pycuda.driver as cuda

from workbench.backends.context import Error
from workbench.backends.gpu.drivers import base
from workbench.core.job import Array, Dim3
from workbench.core.setup import DriverName

# PyCUDA drops the driver's code, and keeps only its words for it.
_ERRORS = {
    "out of memory": Error.MemoryAllocation,
    "no CUDA-capable device is detected": Error.NoDevice,
    "named symbol not found": Error.SymbolNotFound,
    "an illegal memory access was encountered": Error.IllegalAddress,
    "the launch timed out and was terminated": Error.LaunchTimeout,
    "device-side assert triggered": Error.Assert,
    "hardware stack error": Error.HardwareStackError,
    "an illegal instruction was encountered": Error.IllegalInstruction,
    "misaligned address": Error.MisalignedAddress,
    "operation not supported on global/shared address space": Error.InvalidAddressSpace,
    "invalid program counter": Error.InvalidPc,
    "unspecified launch failure": Error.LaunchFailure,
}


@contextlib.contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except cuda.Error as error:
        words, _, log = str(error).partition("failed: ")[2].partition(" - ")
        said = f"{words or error}\n{log}".strip()
        raise base.DriverFailed(_ERRORS.get(words.strip(), Error.Unknown), said) from None


class _Event:
    def __init__(self) -> None:
        self.own = cuda.Event()

    @_translated()
    def record(self, stream: base.Stream) -> None:
        self.own.record(_own(stream))

    @_translated()
    def microseconds_since(self, start: base.Event) -> float:
        self.own.synchronize()
        return 1000 * float(self.own.time_since(_own(start)))


class _Stream:
    def __init__(self) -> None:
        self.own = cuda.Stream()
        self.handle: int = self.own.handle

    @_translated()
    def wait_for(self, event: base.Event) -> None:
        self.own.wait_for_event(_own(event))

    @_translated()
    def synchronize(self) -> None:
        self.own.synchronize()


class _Function:
    def __init__(self, function: Any) -> None:
        self._function = function
        self.registers: int = function.num_regs
        self.static_shared_bytes: int = function.shared_size_bytes

    @_translated()
    def allow_shared(self, nbytes: int) -> None:
        if nbytes > self._function.get_attribute(most := cuda.function_attribute.MAX_DYNAMIC_SHARED_SIZE_BYTES):
            self._function.set_attribute(most, nbytes)

    def bind(self, parameters: bytes, grid: Dim3, block: Dim3, shared: int) -> base.Queue:
        # One opaque argument, because PyCUDA does not align structs as the kernel expects.
        arguments = [np.frombuffer(parameters, f"V{len(parameters)}")[0]] if parameters else []

        @_translated()
        def queue(stream: base.Stream | None) -> None:
            self._function(*arguments, grid=grid, block=block, shared=shared, stream=_own(stream))

        return queue


class _Module:
    def __init__(self, module: Any) -> None:
        self._module = module

    def function(self, entry: str) -> _Function | None:
        with _if_found():
            return _Function(self._module.get_function(entry))
        return None

    def variable(self, entry: str) -> tuple[int, int] | None:
        with _if_found():
            address, nbytes = self._module.get_global(entry)
            return int(address), nbytes
        return None


class _Device:
    def __init__(self, ordinal: int) -> None:
        device = self._device = cuda.Device(ordinal)
        self.name: str = device.name()
        self.bus_id: str = device.pci_bus_id()
        self.capability: tuple[int, int] = device.compute_capability()
        self.memory_bytes: int = device.total_memory()

    @_translated()
    def attribute(self, name: str) -> int:
        return int(self._device.get_attribute(getattr(cuda.device_attribute, name)))

    @_translated()
    def activate(self) -> None:
        self._device.retain_primary_context().push()


class PyCuda:
    name: DriverName = "pycuda"

    @_translated()
    def __init__(self) -> None:
        cuda.init()

    @_translated()
    def version(self) -> tuple[int, int]:
        return divmod(int(cuda.get_driver_version()) // 10, 100)

    @_translated()
    def devices(self) -> list[base.Device]:
        return [_Device(each) for each in range(cuda.Device.count())]

    @_translated()
    def free_bytes(self) -> int:
        return int(cuda.mem_get_info()[0])

    @_translated()
    def allocate(self, nbytes: int) -> base.Allocation:
        allocation: base.Allocation = cuda.mem_alloc(nbytes)
        return allocation

    @_translated()
    def mapped_words(self, count: int) -> tuple[Array, int]:
        words = cuda.pagelocked_zeros(count, np.int32, mem_flags=cuda.host_alloc_flags.DEVICEMAP)
        return words, int(words.base.get_device_pointer())

    @_translated()
    def upload(self, address: int, raw: Array) -> None:
        cuda.memcpy_htod(address, raw)

    @_translated()
    def download(self, raw: Array, address: int) -> None:
        cuda.memcpy_dtoh(raw, address)

    @_translated()
    def copy(self, target: int, source: int, nbytes: int, stream: base.Stream | None) -> None:
        cuda.memcpy_dtod_async(target, source, nbytes, _own(stream))

    @_translated()
    def fill(self, address: int, byte: int, nbytes: int, stream: base.Stream | None) -> None:
        cuda.memset_d8_async(address, byte, nbytes, _own(stream))

    @_translated()
    def fill_words(self, address: int, word: int, count: int) -> None:
        cuda.memset_d32(address, word, count)

    @_translated()
    def load(self, image: bytes) -> base.Module:
        return _Module(cuda.module_from_buffer(image))

    @_translated()
    def stream(self) -> base.Stream:
        return _Stream()

    @_translated()
    def event(self) -> base.Event:
        return _Event()

    @_translated()
    def synchronize(self) -> None:
        cuda.Context.synchronize()


def _own(wrapper: Any) -> Any:
    return wrapper and wrapper.own


@contextlib.contextmanager
def _if_found() -> Iterator[None]:
    try:
        with _translated():
            yield
    except base.DriverFailed as failure:
        if failure.error is not Error.SymbolNotFound:
            raise
