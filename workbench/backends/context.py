"""What a device offers a whole program: memory by address, and launches one at a time, as a CUDA context does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple, Protocol

import numpy as np

from workbench.backends.plan import Plan
from workbench.compiler.kernel import Module
from workbench.core.job import Array, Launch
from workbench.core.outcome import Outcome
from workbench.core.tensor_map import TensorMap
from workbench.core.texture import Texture


class Error(IntEnum):
    """The runtime's codes. Those of faults are the driver's too."""

    Success, InvalidValue, MemoryAllocation, InvalidConfiguration, InvalidPitchValue, InvalidSymbol = 0, 1, 2, 9, 12, 13
    InvalidMemcpyDirection, MissingConfiguration, InvalidDeviceFunction, NoDevice, InvalidDevice = 21, 52, 98, 100, 101
    InvalidResourceHandle, IllegalState, SymbolNotFound, NotReady, IllegalAddress = 400, 401, 500, 600, 700
    LaunchOutOfResources, LaunchTimeout, Assert, HostMemoryAlreadyRegistered = 701, 702, 710, 712
    HostMemoryNotRegistered, HardwareStackError, IllegalInstruction, MisalignedAddress = 713, 714, 715, 716
    InvalidAddressSpace, InvalidPc, LaunchFailure, CooperativeLaunchTooLarge, NotSupported = 717, 718, 719, 720, 801
    StreamCaptureUnsupported, StreamCaptureInvalidated, StreamCaptureUnjoined, Unknown = 900, 901, 904, 999


class Span(NamedTuple):
    """Rows of bytes. A plain range is one row."""

    address: int
    width: int
    height: int = 1
    pitch: int = 0

    @property
    def extent(self) -> int:
        return self.width and self.height and (self.height - 1) * self.pitch + self.width

    def rows_of(self, raw: Array) -> Array:
        """A view of the rows, within bytes that start at the first."""
        return np.lib.stride_tricks.as_strided(raw[: self.extent], (self.height, self.width), (self.pitch, 1))


class Footprint(NamedTuple):
    """The bytes of one allocation that were read, written or atomically updated, as rows of a start and an end."""

    buffer: str
    verb: str
    intervals: Array
    is_exact: bool
    """If not, there is one interval, which spans them all."""


@dataclass(frozen=True)
class Executed:
    outcome: Outcome
    error: Error = Error.Success
    footprints: Sequence[Footprint] = ()
    us: float | None = None
    """Where it was measured."""
    is_repeat: bool = False
    """Its code and inputs were those of an earlier launch, whose results were taken."""
    changed: Sequence[str] = field(default_factory=tuple)
    """The buffers that it may have written."""


class Context(Protocol):
    """Every span that it is given lies within one allocation or variable."""

    def attribute(self, number: int) -> int:
        """A cudaDeviceAttr's value."""

    def free_bytes(self) -> int: ...

    def allocate(self, name: str, nbytes: int, is_shared_with_host: bool) -> int | None:
        """The address of zeros that count as unwritten, or None where there is no room.

        Memory that is shared with the host starts on a page, at an address that a process could map.
        """

    def free(self, name: str) -> None: ...

    def read(self, span: Span) -> Array: ...

    def write(self, span: Span, raw: Array) -> None:
        """`raw` has the rows one after another, or one byte for all."""

    def copy(self, target: Span, source: Span) -> None: ...

    def unwritten(self, span: Span) -> Array | None:
        """A mark for each byte of a range that nothing has written, or None if all are written."""

    def load(self, module: Module) -> Mapping[str, int]:
        """Load a module, and give its variables' addresses."""

    def create_texture(self, texture: Texture) -> int: ...

    def encode(self, tensor: TensorMap) -> bytes:
        """A CUtensorMap, in the device's own format. Raises Rejected."""

    def execute(self, launch: Launch, plan: Plan, watched: Sequence[str], is_exact: bool) -> Executed:
        """Run a launch to its end. `watched` are the buffers of which it must be known whether they changed."""
