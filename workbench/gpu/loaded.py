"""A job whose buffers stay on the card while its launches are repeated."""

from collections.abc import Callable, Sequence

import numpy as np
import pycuda.driver as cuda

from workbench.gpu.buffers import GuardedBuffer
from workbench.gpu.launches import ReadyLaunch
from workbench.model.finding import Finding
from workbench.model.job import Array


class LoadedOnGpu:
    def __init__(self, buffers: Sequence[GuardedBuffer], launches: Sequence[ReadyLaunch]) -> None:
        self._buffers, self._launches = {each.buffer.name: each for each in buffers}, launches

    def write(self, name: str, array: Array) -> None:
        cuda.memcpy_htod(self._buffers[name].address, np.ascontiguousarray(array))

    def read(self, name: str) -> Array:
        return self._buffers[name].fetch()

    def launch(self, position: int, seconds: float, pulse: Callable[[], None]) -> None:
        """A running kernel cannot be stopped from here, so the owner keeps the time."""
        self._launches[position].run_alone()

    def stray_writes(self) -> list[Finding]:
        return list(filter(None, (each.stray_write(name) for name, each in self._buffers.items())))
