"""A buffer on the card, between guard bands that show stray writes and turn stray reads into NaN."""

import numpy as np

from workbench.backends.gpu.drivers.base import Allocation, Driver, Stream
from workbench.backends.gpu.harness import Harness
from workbench.core.finding import Finding
from workbench.core.job import POISON, Array, Buffer

GUARD_BYTES = 16384


def upload(driver: Driver, address: int, contents: Array) -> None:
    if contents.nbytes:
        driver.upload(address, np.ascontiguousarray(contents).reshape(-1).view(np.uint8))


def uploaded(driver: Driver, contents: Array) -> Allocation:
    allocation = driver.allocate(max(1, contents.nbytes))
    upload(driver, int(allocation), contents)
    return allocation


class GuardedBuffer:
    def __init__(self, driver: Driver, buffer: Buffer, number: int, original: Allocation | None) -> None:
        """`original` is the uploaded contents, kept apart so that a repeat can start from them."""
        self._driver, self.buffer, self._original = driver, buffer, original
        # A NaN as half, float or double. Buffers differ, so that a copy from band to band shows too.
        self._pattern = (0xFFF1 + number % 14) * 0x10001
        words = (2 * GUARD_BYTES + buffer.nbytes + 3) // 4
        self._allocation = driver.allocate(4 * words)
        self.address = int(self._allocation) + GUARD_BYTES
        driver.fill_words(int(self._allocation), self._pattern, words)
        if buffer.spare_elements:
            driver.fill(self.address + buffer.data_bytes, 0, buffer.nbytes - buffer.data_bytes, None)
        self.reset(None)

    def reset(self, stream: Stream | None) -> None:
        if self.buffer.data_bytes and self._original is None:
            self._driver.fill(self.address, POISON, self.buffer.data_bytes, stream)
        elif self.buffer.data_bytes and self._original is not None:
            self._driver.copy(self.address, int(self._original), self.buffer.data_bytes, stream)

    def has_changed(self, harness: Harness) -> bool:
        return self._original is None or harness.differs(self.address, int(self._original), self.buffer.data_bytes)

    def fetch(self) -> Array:
        return self.buffer.from_bytes(download(self._driver, self.address, self.buffer.data_bytes))

    def stray_write(self, name: str) -> Finding | None:
        pattern = np.full(GUARD_BYTES // 4, self._pattern, np.uint32).view(np.uint8)
        for start in (self.buffer.nbytes, -GUARD_BYTES):
            band = download(self._driver, self.address + start, GUARD_BYTES)
            damaged = np.flatnonzero(band != np.roll(pattern, -start % 4))
            if len(damaged):
                itemsize = self.buffer.dtype.itemsize
                index, length = (start + int(damaged[0])) // itemsize, self.buffer.nbytes // itemsize
                message = f"The kernel wrote {name}[{index}], outside its {length:,} elements. Guard the index."
                return Finding("out-of-bounds", message, buffer=name)
        return None


def download(driver: Driver, address: int, nbytes: int) -> Array:
    raw = np.empty(nbytes, np.uint8)
    if nbytes:
        driver.download(raw, address)
    return raw
