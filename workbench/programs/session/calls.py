"""How a call fails, and what it may ask of the process that made it."""

from collections.abc import Sequence
from typing import Protocol

from workbench.backends.context import Error, Span
from workbench.core.finding import Kind
from workbench.core.job import Array

# As the runtime words them, since programs print them.
ERROR_STRINGS = {
    Error.Success: "no error",
    Error.InvalidValue: "invalid argument",
    Error.MemoryAllocation: "out of memory",
    Error.InvalidConfiguration: "invalid configuration argument",
    Error.InvalidPitchValue: "invalid pitch argument",
    Error.InvalidSymbol: "invalid device symbol",
    Error.InvalidMemcpyDirection: "invalid copy direction for memcpy",
    Error.MissingConfiguration: "__global__ function call is not configured",
    Error.InvalidDeviceFunction: "invalid device function",
    Error.NoDevice: "no CUDA-capable device is detected",
    Error.InvalidDevice: "invalid device ordinal",
    Error.InvalidResourceHandle: "invalid resource handle",
    Error.IllegalState: "the operation cannot be performed in the present state",
    Error.SymbolNotFound: "named symbol not found",
    Error.NotReady: "device not ready",
    Error.IllegalAddress: "an illegal memory access was encountered",
    Error.LaunchOutOfResources: "too many resources requested for launch",
    Error.LaunchTimeout: "the launch timed out and was terminated",
    Error.Assert: "device-side assert triggered",
    Error.HostMemoryAlreadyRegistered: "part or all of the requested memory range is already mapped",
    Error.HostMemoryNotRegistered: "pointer does not correspond to a registered memory region",
    Error.HardwareStackError: "hardware stack error",
    Error.IllegalInstruction: "an illegal instruction was encountered",
    Error.MisalignedAddress: "misaligned address",
    Error.InvalidAddressSpace: "operation not supported on global/shared address space",
    Error.InvalidPc: "invalid program counter",
    Error.LaunchFailure: "unspecified launch failure",
    Error.CooperativeLaunchTooLarge: "too many blocks in cooperative launch",
    Error.NotSupported: "operation not supported",
    Error.StreamCaptureUnsupported: "operation not permitted when stream is capturing",
    Error.StreamCaptureInvalidated: "operation failed due to a previous error during capture",
    Error.StreamCaptureUnjoined: "capturing stream has unjoined work",
    Error.Unknown: "unknown error",
}


class Failure(Exception):
    """A call returns this error. With a `mistake` it is a finding, and otherwise only if nobody checks it."""

    def __init__(self, error: Error, mistake: str = "", kind: Kind = "argument") -> None:
        self.error, self.mistake, self.kind = error, mistake, kind


class Client(Protocol):
    """The program's process."""

    def room(self, address: int, most: int, for_writing: bool) -> int:
        """How many of these bytes are the program's, as far as can be told."""

    def read(self, span: Span) -> Array: ...

    def write(self, span: Span, raw: Array) -> None: ...

    def digest(self, address: int, nbytes: int) -> int: ...

    def map(self, address: int, nbytes: int) -> bool:
        """Put zeros at just this address, if it is free."""

    def unmap(self, address: int, nbytes: int) -> None: ...

    def print(self, text: str) -> None: ...

    def call_back(self, function: int, arguments: Sequence[int]) -> None: ...
