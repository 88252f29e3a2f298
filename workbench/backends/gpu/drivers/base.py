"""What the backend needs of the driver. Any call may raise DriverFailed."""

from collections.abc import Callable
from typing import Protocol

from workbench.backends.context import Error
from workbench.core.job import Array, Dim3
from workbench.core.setup import DriverName


class DriverFailed(Exception):
    """Its text is the driver's own words."""

    def __init__(self, error: Error, words: str) -> None:
        super().__init__(words)
        self.error = error


class Allocation(Protocol):
    """Memory on the card, which is freed when it is dropped."""

    def __int__(self) -> int: ...


class Event(Protocol):
    def record(self, stream: "Stream") -> None: ...

    def microseconds_since(self, start: "Event") -> float:
        """Waits for this event first."""


class Stream(Protocol):
    handle: int

    def wait_for(self, event: Event) -> None: ...

    def synchronize(self) -> None: ...


Queue = Callable[[Stream | None], None]
"""Queues some work on a stream, or on the default stream."""


class Function(Protocol):
    """A kernel. It keeps its module loaded."""

    registers: int
    static_shared_bytes: int

    def allow_shared(self, nbytes: int) -> None:
        """Raise the limit on its dynamic shared memory to at least this."""

    def bind(self, parameters: bytes, grid: Dim3, block: Dim3, shared: int) -> Queue:
        """A launch. `parameters` is the whole block of arguments, laid out as the kernel expects."""


class Module(Protocol):
    def function(self, entry: str) -> Function | None: ...

    def variable(self, entry: str) -> tuple[int, int] | None:
        """Its address and its size."""


class Device(Protocol):
    name: str
    bus_id: str
    capability: tuple[int, int]
    memory_bytes: int

    def attribute(self, name: str) -> int:
        """By the end of its name, such as "L2_CACHE_SIZE"."""

    def activate(self) -> None:
        """Make its primary context this thread's, which is also the one that PyTorch uses."""


class Driver(Protocol):
    name: DriverName

    def version(self) -> tuple[int, int]:
        """The latest release of CUDA whose code it takes."""

    def devices(self) -> list[Device]: ...

    def free_bytes(self) -> int: ...

    def allocate(self, nbytes: int) -> Allocation: ...

    def mapped_words(self, count: int) -> tuple[Array, int]:
        """Zeros of int32 on the host that kernels can reach too, and their address for those."""

    def upload(self, address: int, raw: Array) -> None: ...

    def download(self, raw: Array, address: int) -> None: ...

    def copy(self, target: int, source: int, nbytes: int, stream: Stream | None) -> None: ...

    def fill(self, address: int, byte: int, nbytes: int, stream: Stream | None) -> None: ...

    def fill_words(self, address: int, word: int, count: int) -> None: ...

    def load(self, image: bytes) -> Module:
        """Load a cubin, or PTX that ends in a NUL. Where the driver cannot assemble that, the failure says why."""

    def stream(self) -> Stream: ...

    def event(self) -> Event: ...

    def synchronize(self) -> None: ...
