"""A module's __device__ and __constant__ variables."""

import re
from collections.abc import Iterator

from workbench.backends.gpu.buffers import download, upload
from workbench.backends.gpu.drivers.base import Driver, Module, Stream
from workbench.compiler.kernel import Kernel
from workbench.core.finding import Finding, Rejected
from workbench.core.job import Array, Buffer


class Symbol:
    """A variable that the job sets or reads."""

    def __init__(self, driver: Driver, buffer: Buffer, module: Module, kernel: Kernel) -> None:
        if not (found := module.variable(kernel.symbols[buffer.name].entry)):
            said = f"The compiler keeps the symbol {buffer.name} private to its file."
            raise Rejected(Finding("argument", f"{said} Declare it without static or const."))
        self._driver, self.buffer, self._address = driver, buffer, found[0]
        if buffer.contents is not None:
            upload(driver, self._address, buffer.contents)

    def fetch(self) -> Array:
        return self.buffer.from_bytes(download(self._driver, self._address, self.buffer.nbytes))


class Snapshot:
    """A __device__ variable's value before the first launch, from which each timed repeat starts again."""

    def __init__(self, driver: Driver, address: int, nbytes: int) -> None:
        self._driver, self._address, self._nbytes, self._copy = driver, address, nbytes, driver.allocate(nbytes)
        driver.copy(int(self._copy), address, nbytes, None)

    def reset(self, stream: Stream) -> None:
        self._driver.copy(self._address, int(self._copy), self._nbytes, stream)


def snapshots(driver: Driver, module: Module, kernel: Kernel) -> Iterator[Snapshot]:
    for name in re.findall(r"^(?:\.\w+ )?\.global .*?\.[bsuf]\d+ (\w+)", kernel.ptx, re.MULTILINE):
        # The PTX is the front end's, and nvcc may have dropped a variable that nothing uses.
        if found := module.variable(name):
            yield Snapshot(driver, *found)
