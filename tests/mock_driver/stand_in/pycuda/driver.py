"""Like PyCUDA's, an error here has the driver's words and no code."""

import ctypes
from types import SimpleNamespace

import numpy as np
from cuda.bindings import driver


class Error(Exception):
    pass


class CompileError(Error):
    def __init__(self, stdout, stderr):
        self.stdout, self.stderr = stdout, stderr


class _Names:
    def __init__(self, kind, prefix):
        vars(self).update({each.name.removeprefix(prefix): each for each in kind})


device_attribute = _Names(driver.CUdevice_attribute, "CU_DEVICE_ATTRIBUTE_")
function_attribute = _Names(driver.CUfunction_attribute, "CU_FUNC_ATTRIBUTE_")
host_alloc_flags = SimpleNamespace(DEVICEMAP=driver.CU_MEMHOSTALLOC_DEVICEMAP)


def _call(name, *arguments, log=b""):
    status, *results = getattr(driver, name)(*arguments)
    if int(status):
        detail = log.partition(b"\0")[0].decode()
        raise Error(f"{name} failed: {driver.cuGetErrorString(status)[1].decode()}" + f" - {detail}" * bool(detail))
    return results[0] if len(results) == 1 else results


def _calling(name):
    return lambda *arguments: _call(name, *arguments)


def _handle(stream):
    return stream.handle if stream else 0


class Device:
    count = staticmethod(_calling("cuDeviceGetCount"))

    def __init__(self, ordinal):
        device = _call("cuDeviceGet", ordinal)
        self.name = lambda: _call("cuDeviceGetName", 256, device).partition(b"\0")[0].decode()
        self.pci_bus_id = lambda: _call("cuDeviceGetPCIBusId", 16, device).partition(b"\0")[0].decode()
        self.total_memory = lambda: _call("cuDeviceTotalMem", device)
        self.get_attribute = lambda which: _call("cuDeviceGetAttribute", which, device)
        context = _call("cuDevicePrimaryCtxRetain", device)
        self.retain_primary_context = lambda: SimpleNamespace(push=lambda: _call("cuCtxPushCurrent", context))

    def compute_capability(self):
        major, minor = device_attribute.COMPUTE_CAPABILITY_MAJOR, device_attribute.COMPUTE_CAPABILITY_MINOR
        return self.get_attribute(major), self.get_attribute(minor)


class Stream:
    def __init__(self):
        self.handle = int(_call("cuStreamCreate", 0))
        self.wait_for_event = lambda event: _call("cuStreamWaitEvent", self.handle, event.handle, 0)
        self.synchronize = lambda: _call("cuStreamSynchronize", self.handle)


class Event:
    def __init__(self):
        self.handle = _call("cuEventCreate", 0)
        self.record = lambda stream: _call("cuEventRecord", self.handle, stream.handle)
        self.synchronize = lambda: _call("cuEventSynchronize", self.handle)
        self.time_since = lambda start: _call("cuEventElapsedTime", start.handle, self.handle)


class Function:
    def __init__(self, handle):
        self._handle = handle
        self.get_attribute = lambda which: _call("cuFuncGetAttribute", which, handle)
        self.set_attribute = lambda which, value: _call("cuFuncSetAttribute", handle, which, value)
        self.num_regs = self.get_attribute(function_attribute.NUM_REGS)
        self.shared_size_bytes = self.get_attribute(function_attribute.SHARED_SIZE_BYTES)

    def __call__(self, *arguments, grid, block, shared, stream):
        raw = np.frombuffer(b"".join(each.tobytes() for each in arguments), np.uint8)
        size = ctypes.c_size_t(raw.size)
        extra = (ctypes.c_size_t * 5)(1, raw.ctypes.data, 2, ctypes.addressof(size), 0)
        _call("cuLaunchKernel", self._handle, *grid, *block, shared, _handle(stream), 0, ctypes.addressof(extra))


class DeviceAllocation(int):
    def __del__(self):
        driver.cuMemFree(int(self))


class _Pinned(np.ndarray):
    def get_device_pointer(self):
        return int(_call("cuMemHostGetDevicePointer", self.ctypes.data, 0))


Context = SimpleNamespace(synchronize=_calling("cuCtxSynchronize"))
get_driver_version, mem_get_info, memset_d32 = map(_calling, ("cuDriverGetVersion", "cuMemGetInfo", "cuMemsetD32"))


def init():
    _call("cuInit", 0)


def mem_alloc(nbytes):
    return DeviceAllocation(int(_call("cuMemAlloc", nbytes)))


def pagelocked_zeros(count, dtype, mem_flags):
    nbytes = count * np.dtype(dtype).itemsize
    memory = (ctypes.c_uint8 * nbytes).from_address(_call("cuMemHostAlloc", nbytes, mem_flags))
    return np.ndarray(count, dtype, _Pinned(nbytes, np.uint8, memory))


def memcpy_htod(address, array):
    _call("cuMemcpyHtoD", address, array.ctypes.data, array.nbytes)


def memcpy_dtoh(array, address):
    _call("cuMemcpyDtoH", array.ctypes.data, address, array.nbytes)


def memcpy_dtod_async(target, source, nbytes, stream):
    _call("cuMemcpyDtoDAsync", target, source, nbytes, _handle(stream))


def memset_d8_async(address, byte, nbytes, stream):
    _call("cuMemsetD8Async", address, byte, nbytes, _handle(stream))


def module_from_buffer(image):
    log, options = bytearray(4096), list(map(driver.CUjit_option, (5, 6)))
    module = _call("cuModuleLoadDataEx", image, 2, options, [log, len(log)], log=log)
    return SimpleNamespace(
        get_function=lambda name: Function(_call("cuModuleGetFunction", module, name.encode())),
        get_global=lambda name: _call("cuModuleGetGlobal", module, name.encode()),
    )
