"""A buffer on the card, between guard bands that show stray writes and turn stray reads into NaN."""

from typing import Any

import numpy as np
import pycuda.driver as cuda

from workbench.backends.gpu.harness import Harness
from workbench.core.finding import Finding
from workbench.core.job import POISON, Array, Buffer

GUARD_BYTES = 16384


def upload(contents: Array) -> Any:
    allocation = cuda.mem_alloc(max(1, contents.nbytes))
    if contents.nbytes:
        cuda.memcpy_htod(allocation, np.asarray(contents).reshape(-1).view(np.uint8))
    return allocation


class GuardedBuffer:
    def __init__(self, buffer: Buffer, number: int, original: Any) -> None:
        """`original` is the uploaded contents, kept apart so that a repeat can start from them."""
        self.buffer, self._original = buffer, original
        # A NaN as half, float or double. Buffers differ, so that a copy from band to band shows too.
        self._pattern = (0xFFF1 + number % 14) * 0x10001
        words = (2 * GUARD_BYTES + buffer.nbytes + 3) // 4
        self._allocation = cuda.mem_alloc(4 * words)
        self.address = int(self._allocation) + GUARD_BYTES
        cuda.memset_d32(self._allocation, self._pattern, words)
        if buffer.spare_elements:
            cuda.memset_d8(self.address + buffer.data_bytes, 0, buffer.nbytes - buffer.data_bytes)
        self.reset(None)

    def reset(self, stream: Any) -> None:
        if self.buffer.data_bytes and self._original is None:
            cuda.memset_d8_async(self.address, POISON, self.buffer.data_bytes, stream)
        elif self.buffer.data_bytes:
            cuda.memcpy_dtod_async(self.address, self._original, self.buffer.data_bytes, stream)

    def has_changed(self, harness: Harness) -> bool:
        return self._original is None or harness.differs(self.address, int(self._original), self.buffer.data_bytes)

    def fetch(self) -> Array:
        return self.buffer.from_bytes(download(self.address, self.buffer.data_bytes))

    def stray_write(self, name: str) -> Finding | None:
        pattern = np.full(GUARD_BYTES // 4, self._pattern, np.uint32).view(np.uint8)
        for start in (self.buffer.nbytes, -GUARD_BYTES):
            damaged = np.flatnonzero(download(self.address + start, GUARD_BYTES) != np.roll(pattern, -start % 4))
            if len(damaged):
                itemsize = self.buffer.dtype.itemsize
                index, length = (start + int(damaged[0])) // itemsize, self.buffer.nbytes // itemsize
                message = f"The kernel wrote {name}[{index}], outside its {length:,} elements. Guard the index."
                return Finding("out-of-bounds", message, buffer=name)
        return None


def download(address: int, nbytes: int) -> Array:
    raw = np.empty(nbytes, np.uint8)
    if nbytes:
        cuda.memcpy_dtoh(raw, address)
    return raw
