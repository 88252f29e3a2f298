"""The workbench's own small kernels, and the flags that they share with the host."""

import contextlib
import struct
from collections.abc import Iterator

from workbench.backends.gpu.drivers.base import Driver, Module, Stream

_RELEASED, _GAVE_UP, _DIFFERS = range(3)


class Harness:
    def __init__(self, driver: Driver, module: Module, l2_bytes: int) -> None:
        hold, differs = module.function("hold"), module.function("differs")
        assert hold
        assert differs
        self._driver, self._differs = driver, differs
        self._flags, self._flags_address = driver.mapped_words(3)
        self._hold = hold.bind(struct.pack("2Q", self._flag(_RELEASED), self._flag(_GAVE_UP)), (1, 1, 1), (1, 1, 1), 0)
        self._l2_bytes, self._l2_filler = l2_bytes, driver.allocate(l2_bytes)

    def differs(self, first: int, second: int, nbytes: int) -> bool:
        self._flags[_DIFFERS] = 0
        parameters = struct.pack("4Q", first, second, nbytes, self._flag(_DIFFERS))
        self._differs.bind(parameters, (min(512, nbytes // 2048 + 1), 1, 1), (256, 1, 1), 0)(None)
        self._driver.synchronize()
        return bool(self._flags[_DIFFERS])

    def flush_l2(self, stream: Stream) -> None:
        self._driver.fill(int(self._l2_filler), 0, self._l2_bytes, stream)

    @contextlib.contextmanager
    def holding(self, stream: Stream | None) -> Iterator[None]:
        """Hold a stream, so that what is queued inside this block starts only once it has ended."""
        self._flags[_RELEASED] = self._flags[_GAVE_UP] = 0
        self._hold(stream)
        try:
            yield
        finally:
            self._flags[_RELEASED] = 1

    @property
    def hold_gave_up(self) -> bool:
        return bool(self._flags[_GAVE_UP])

    def _flag(self, index: int) -> int:
        return self._flags_address + 4 * index
