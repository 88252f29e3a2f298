"""The driver's functions. MOCK_CARD names one of `cards`, and MOCK_CUDA is the driver's release."""

import ctypes
import functools
import inspect
import os
import re
import sys
from ctypes import c_float, c_int, c_uint32, c_uint64

import numpy as np
from cards import CARDS

from mock_driver.card import MockCard, host_bytes
from mock_driver.images import Refused, ptx_at
from workbench.backends.context import Error
from workbench.core.attributes import ATTRIBUTES

CARD, CUDA = CARDS[os.environ["MOCK_CARD"]], tuple(map(int, os.environ["MOCK_CUDA"].split(".")))
_VERSION = 1000 * CUDA[0] + 10 * CUDA[1]
_ATTRIBUTES = dict(ATTRIBUTES.values()) | {
    ATTRIBUTES[name][0]: value
    for name, value in {
        "COMPUTE_CAPABILITY_MAJOR": CARD.capability[0],
        "COMPUTE_CAPABILITY_MINOR": CARD.capability[1],
        "KERNEL_EXEC_TIMEOUT": CARD.has_watchdog,
        "L2_CACHE_SIZE": 1 << 16,
        "MAX_BLOCKS_PER_MULTIPROCESSOR": CARD.blocks_per_multiprocessor,
        "MAX_SHARED_MEMORY_PER_BLOCK_OPTIN": CARD.shared_bytes_per_block,
        "MAX_SHARED_MEMORY_PER_MULTIPROCESSOR": CARD.shared_bytes_per_multiprocessor,
        "MAX_THREADS_PER_MULTIPROCESSOR": CARD.threads_per_multiprocessor,
        "MULTIPROCESSOR_COUNT": CARD.multiprocessors,
    }.items()
}
_WORDS = {
    1: b"invalid argument",
    2: b"out of memory",
    100: b"no CUDA-capable device is detected",
    209: b"no kernel image is available for execution on the device",
    218: b"a PTX JIT compilation failed",
    222: b"the provided PTX was compiled with an unsupported toolchain.",
    500: b"named symbol not found",
    700: b"an illegal memory access was encountered",
    702: b"the launch timed out and was terminated",
    710: b"device-side assert triggered",
    716: b"misaligned address",
    719: b"unspecified launch failure",
    801: b"operation not supported",
}
# There is one context and one queue, and a handle is never reused.
_NOTHING_TO_DO = re.compile(
    r"cu(Ctx(Set|Push|Pop)Current|StreamWaitEvent|FuncSetBlockShape|\w+(Destroy|Unload|Release))"
)
_ERROR_LOG, _REGISTERS, _SHARED, _MOST_DYNAMIC_SHARED = 5, 4, 1, 8
_LIBRARY, _objects, _card = ctypes.CDLL("libcuda.so.1"), [None], functools.cache(lambda: MockCard(CARD))


def call(name, address):
    if _NOTHING_TO_DO.fullmatch(name := re.sub(r"_v\d$", "", name)):
        return 0
    if (function := globals().get(name)) is None:
        print(f"The mock driver has no {name}.", file=sys.stderr)
        return Error.NotSupported
    words = (c_uint64 * 11).from_address(address)
    try:
        function(*(word & mask for word, mask in zip(words, _masks(function), strict=False)))
    except Refused as refusal:
        return refusal.args[0]
    return 0


@functools.cache
def _masks(function):
    """An argument is 64 bits wide unless it is annotated as 32, whose upper half is then rubbish."""
    return [
        2**32 - 1 if each.annotation is c_uint32 else -1 for each in inspect.signature(function).parameters.values()
    ]


def _put(address, value, kind=c_uint64):
    if address:
        kind.from_address(address).value = value


def _new(address, value):
    _objects.append(value)
    _put(address, len(_objects) - 1)


def _found(table, name):
    if (found := table.get(ctypes.string_at(name).decode())) is None:
        raise Refused(Error.SymbolNotFound)
    return found


def cuGetProcAddress(name, out, version: c_uint32):
    function = getattr(_LIBRARY, ctypes.string_at(name).decode(), None) if version <= _VERSION else None
    _put(out, ctypes.cast(function, ctypes.c_void_p).value or 0)


def cuGetErrorString(status: c_uint32, out):
    _put(out, _WORDS.get(status, b"unknown error"), ctypes.c_char_p)


def cuInit():
    if os.environ.get("CUDA_VISIBLE_DEVICES") == "":
        raise Refused(Error.NoDevice)


def cuDriverGetVersion(out):
    _put(out, _VERSION, c_int)


def cuDeviceGetCount(out):
    _put(out, 1, c_int)


def cuDeviceGet(out):
    _put(out, 0, c_int)


def cuDeviceGetName(out):
    ctypes.memmove(out, CARD.name.encode() + b"\0", len(CARD.name) + 1)


def cuDeviceGetPCIBusId(out):
    ctypes.memmove(out, b"mock\0", 5)


def cuDeviceTotalMem(out):
    _put(out, CARD.memory_bytes)


def cuDeviceGetAttribute(out, number: c_uint32):
    _put(out, _ATTRIBUTES.get(number, 0), c_int)


def cuDeviceComputeCapability(major, minor):
    _put(major, CARD.capability[0], c_int)
    _put(minor, CARD.capability[1], c_int)


def cuDevicePrimaryCtxRetain(out):
    _put(out, 1)


def cuCtxSynchronize():
    _card().drain()


cuCtxGetDevice, cuCtxGetCurrent = cuDeviceGet, cuDevicePrimaryCtxRetain
cuStreamSynchronize = cuEventSynchronize = cuCtxSynchronize


def cuMemGetInfo(free, total):
    _put(free, _card().free_bytes())
    _put(total, CARD.memory_bytes)


def cuMemAlloc(out, nbytes):
    _put(out, _card().allocate(nbytes))


def cuMemFree(address):
    _card().free(address)


def cuMemHostAlloc(out, nbytes):
    on_host = np.zeros(nbytes, np.uint8)
    _card().mapped[on_host.ctypes.data] = _card().allocate(nbytes), on_host
    _put(out, on_host.ctypes.data)


def cuMemHostGetDevicePointer(out, on_host):
    _put(out, _card().mapped[on_host][0])


def cuMemcpyHtoD(target, source, nbytes):
    _card().drain()
    _card().write(target, nbytes, host_bytes(source, nbytes))


def cuMemcpyDtoH(target, source, nbytes):
    _card().drain()
    host_bytes(target, nbytes)[:] = _card().read(source, nbytes)


def cuMemcpyDtoD(target, source, nbytes):
    _card().queue.append(lambda: _card().write(target, nbytes, _card().read(source, nbytes)))


def cuMemsetD8(target, byte, nbytes):
    _card().queue.append(lambda: _card().write(target, nbytes, np.array([byte & 0xFF], np.uint8)))


def cuMemsetD32(target, word: c_uint32, count):
    _card().queue.append(lambda: _card().write(target, 4 * count, np.full(count, word, np.uint32).view(np.uint8)))


cuMemcpyDtoDAsync, cuMemsetD8Async = cuMemcpyDtoD, cuMemsetD8


def cuStreamCreate(out):
    _new(out, None)


cuEventCreate = cuStreamCreate


def cuEventRecord(event):
    _card().queue.append(lambda: _objects.__setitem__(event, _card().clock))


def cuEventElapsedTime(out, start, end):
    _put(out, (_objects[end] - _objects[start]) / 1000, c_float)


def cuModuleLoadDataEx(out, image, count: c_uint32, options, values):
    try:
        _new(out, _card().load(ptx_at(image, CARD, CUDA)))
    except Refused as refusal:
        given = dict(zip((c_int * count).from_address(options), (c_uint64 * count).from_address(values), strict=True))
        log = "".join(refusal.args[1:]).encode()[: given[_ERROR_LOG + 1] % 2**32 - 1] + b"\0"
        ctypes.memmove(given[_ERROR_LOG], log, len(log))
        _put(values + 8 * list(given).index(_ERROR_LOG + 1), len(log) - 1)
        raise


def cuModuleGetFunction(out, module, name):
    _new(out, _found(_objects[module][0], name))


def cuModuleGetGlobal(address, nbytes, module, name):
    for out, value in zip((address, nbytes), _found(_objects[module][1], name), strict=True):
        _put(out, value)


def cuFuncGetAttribute(out, which: c_uint32, handle):
    function = _objects[handle]
    known = {_REGISTERS: 32, _SHARED: function.static_shared, _MOST_DYNAMIC_SHARED: function.most_dynamic_shared}
    _put(out, known[which], c_int)


def cuFuncSetAttribute(handle, which: c_uint32, value: c_uint32):
    if which != _MOST_DYNAMIC_SHARED or value + _objects[handle].static_shared > CARD.shared_bytes_per_block:
        raise Refused(Error.InvalidValue)
    _objects[handle].most_dynamic_shared = value


def cuLaunchKernel(
    handle, gx: c_uint32, gy: c_uint32, gz: c_uint32, bx: c_uint32, by: c_uint32, bz: c_uint32, shared: c_uint32,
    stream, pointers, extra,
):  # fmt: skip
    function, values, offset = _objects[handle], [], 0
    for at, each in enumerate(function.parameters):
        offset += -offset % each.alignment
        start = (
            c_uint64.from_address(pointers + 8 * at).value
            if pointers
            else c_uint64.from_address(extra + 8).value + offset
        )
        values.append(ctypes.string_at(start, each.nbytes))
        offset += each.nbytes
    if values and not pointers and offset != c_uint64.from_address(c_uint64.from_address(extra + 24).value).value:
        raise Refused(Error.LaunchOutOfResources)
    _card().launch(function, (gx, gy, gz), (bx, by, bz), shared, values, is_cooperative=extra is None)


def cuLaunchCooperativeKernel(
    handle, gx: c_uint32, gy: c_uint32, gz: c_uint32, bx: c_uint32, by: c_uint32, bz: c_uint32, shared: c_uint32,
    stream, pointers,
):  # fmt: skip
    cuLaunchKernel(handle, gx, gy, gz, bx, by, bz, shared, stream, pointers, None)
