"""The workbench's own small kernels, and the flags that they share with the host."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import pycuda.driver as cuda

from workbench.backends.gpu.modules import ModuleLoader
from workbench.compiler.kernel import compile_kernel
from workbench.core.job import Program
from workbench.system.folders import KERNELS

_RELEASED, _GAVE_UP, _DIFFERS = range(3)


class Harness:
    def __init__(self, loader: ModuleLoader, l2_bytes: int) -> None:
        program = Program((KERNELS / "common" / "harness.cu").read_text(encoding="utf-8"))
        self._module, _ = loader.load(program, [compile_kernel(program, "hold", loader.nvrtc_target)])
        self._hold, self._differs = self._module.get_function("hold"), self._module.get_function("differs")
        self._flags = cuda.pagelocked_zeros(3, np.int32, mem_flags=cuda.host_alloc_flags.DEVICEMAP)
        self._l2_bytes, self._l2_filler = l2_bytes, cuda.mem_alloc(l2_bytes)

    def differs(self, first: int, second: int, nbytes: int) -> bool:
        self._flags[_DIFFERS] = 0
        arguments = np.uintp(first), np.uintp(second), np.uintp(nbytes), self._flag(_DIFFERS)
        self._differs(*arguments, grid=(512, 1, 1), block=(256, 1, 1))
        cuda.Context.synchronize()
        return bool(self._flags[_DIFFERS])

    def flush_l2(self, stream: Any) -> None:
        cuda.memset_d8_async(self._l2_filler, 0, self._l2_bytes, stream)

    @contextlib.contextmanager
    def holding(self, stream: Any) -> Iterator[None]:
        """Hold a stream, so that what is queued inside this block starts only once it has ended."""
        self._flags[_RELEASED] = self._flags[_GAVE_UP] = 0
        self._hold(self._flag(_RELEASED), self._flag(_GAVE_UP), grid=(1, 1, 1), block=(1, 1, 1), stream=stream)
        try:
            yield
        finally:
            self._flags[_RELEASED] = 1

    @property
    def hold_gave_up(self) -> bool:
        return bool(self._flags[_GAVE_UP])

    def _flag(self, index: int) -> np.uintp:
        return np.uintp(self._flags.base.get_device_pointer() + index * self._flags.itemsize)
