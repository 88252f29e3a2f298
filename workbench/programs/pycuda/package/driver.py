"""`pycuda.driver`."""

from enum import IntEnum, IntFlag

from workbench.programs.pycuda.devices import Context, Device, device_attribute
from workbench.programs.pycuda.errors import (
    CompileError,
    Error,
    LaunchError,
    LogicError,
    MemoryError,
    RuntimeError,
    lacking,
)
from workbench.programs.pycuda.functions import ArgumentHandler, Function, In, InOut, Out, function_attribute
from workbench.programs.pycuda.memory import (
    DeviceAllocation,
    aligned_zeros,
    from_device,
    from_device_like,
    mem_alloc,
    mem_alloc_like,
    mem_alloc_pitch,
    mem_get_info,
    memcpy_dtod,
    memcpy_dtoh,
    memcpy_dtoh_async,
    memcpy_htod,
    memcpy_htod_async,
    memset,
    pagelocked_zeros,
    pagelocked_zeros_like,
    register_host_memory,
    to_device,
)
from workbench.programs.pycuda.timing import Event, Stream

memcpy_dtod_async, aligned_empty = memcpy_dtod, aligned_zeros
memset_d8 = memset_d8_async = memset(8)
memset_d16 = memset_d16_async = memset(16)
memset_d32 = memset_d32_async = memset(32)
pagelocked_empty = managed_empty = managed_zeros = pagelocked_zeros
pagelocked_empty_like = managed_empty_like = managed_zeros_like = pagelocked_zeros_like

event_flags = IntFlag("event_flags", {"DEFAULT": 0, "BLOCKING_SYNC": 1, "DISABLE_TIMING": 2})
host_alloc_flags = IntFlag("host_alloc_flags", "PORTABLE DEVICEMAP WRITECOMBINED")
mem_attach_flags = IntFlag("mem_attach_flags", "GLOBAL HOST SINGLE")
ctx_flags = IntFlag("ctx_flags", "SCHED_SPIN SCHED_YIELD SCHED_BLOCKING_SYNC MAP_HOST")
func_cache = IntEnum("func_cache", "PREFER_NONE PREFER_SHARED PREFER_L1 PREFER_EQUAL", start=0)
limit = IntEnum("limit", "STACK_SIZE PRINTF_FIFO_SIZE MALLOC_HEAP_SIZE", start=0)
mem_host_register_flags = IntFlag("mem_host_register_flags", "PORTABLE DEVICEMAP")


def init(flags: int = 0) -> None:
    """The device is ready before a script starts, and there is no profiler to start or stop."""


start_profiler = stop_profiler = init


def get_version() -> tuple[int, int, int]:
    return 13, 0, 0


def get_driver_version() -> int:
    return 13000


__getattr__ = lacking("driver")
