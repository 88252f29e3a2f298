"""Calls through cuda-bindings, which return a status first. Here a failure becomes an exception."""

import ctypes
import functools
from collections.abc import Sequence
from typing import Any

from cuda.bindings import driver

from workbench.backends.context import Error
from workbench.backends.gpu.drivers.base import DriverFailed
from workbench.system.driver import driver_library

_LOG_BYTES = 4096


def checked(result: Sequence[Any]) -> Any:
    """A call's first result, if it has one."""
    if status := int(result[0]):
        words = driver.cuGetErrorString(driver.CUresult(status))[1] or b"unknown error"
        raise DriverFailed(next((each for each in Error if each == status), Error.Unknown), words.decode())
    return result[1] if len(result) > 1 else None


def load_module(image: bytes) -> Any:
    """Load a cubin or PTX. A failure has the assembler's complaint, if there is one."""
    log, option = bytearray(_LOG_BYTES), driver.CUjit_option
    options = [option.CU_JIT_ERROR_LOG_BUFFER, option.CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES]
    try:
        return checked(driver.cuModuleLoadDataEx(image, len(options), options, [log, _LOG_BYTES]))
    except DriverFailed as failure:
        complaint = log.partition(b"\0")[0].decode(errors="replace")
        raise DriverFailed(failure.error, f"{failure}\n{complaint}".strip()) from None


def microseconds_between(start: Any, end: Any) -> float:
    """Asked of the library itself: cuda-bindings 13 looks for a form of this call that came only with CUDA 12.8."""
    milliseconds = ctypes.c_float()
    checked([_elapsed_time()(ctypes.byref(milliseconds), ctypes.c_void_p(int(start)), ctypes.c_void_p(int(end)))])
    return 1000 * milliseconds.value


@functools.cache
def _elapsed_time() -> Any:
    return driver_library().cuEventElapsedTime
