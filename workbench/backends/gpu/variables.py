"""A module's __device__ and __constant__ variables."""

import contextlib
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pycuda.driver as cuda

from workbench.backends.gpu.buffers import download
from workbench.compiler.kernel import Kernel
from workbench.core.finding import Finding, Rejected
from workbench.core.job import Array, Buffer


class Symbol:
    """A variable that the job sets or reads."""

    def __init__(self, buffer: Buffer, module: Any, kernel: Kernel) -> None:
        self.buffer = buffer
        try:
            self._address = int(module.get_global(kernel.symbols[buffer.name].entry)[0])
        except cuda.LogicError:
            message = f"nvcc keeps the symbol {buffer.name} private to its file. Declare it without static or const."
            raise Rejected(Finding("argument", message)) from None
        if buffer.contents is not None and buffer.nbytes:
            cuda.memcpy_htod(self._address, buffer.contents.reshape(-1).view(np.uint8))

    def fetch(self) -> Array:
        return self.buffer.from_bytes(download(self._address, self.buffer.nbytes))


class Snapshot:
    """A __device__ variable's value before the first launch, from which each timed repeat starts again."""

    def __init__(self, address: Any, nbytes: int) -> None:
        self._address, self._nbytes, self._copy = address, nbytes, cuda.mem_alloc(nbytes)
        cuda.memcpy_dtod(self._copy, address, nbytes)

    def reset(self, stream: Any) -> None:
        cuda.memcpy_dtod_async(self._address, self._copy, self._nbytes, stream)


def snapshots(module: Any, kernel: Kernel) -> Iterator[Snapshot]:
    for name in re.findall(r"^(?:\.\w+ )?\.global .*?\.[bsuf]\d+ (\w+)", kernel.ptx, re.MULTILINE):
        # The PTX is NVRTC's, and nvcc may have dropped a variable that nothing uses.
        with contextlib.suppress(cuda.LogicError):
            yield Snapshot(*module.get_global(name))
