"""What a device is asked to do. Both devices take the same Job."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from workbench.core.tensor_map import TensorMap
from workbench.core.typography import as_typed

Array = NDArray[Any]
Dim3 = tuple[int, int, int]
Device = Literal["gpu", "cpu"]

# Every byte of an unwritten buffer. It reads as NaN in each float format, and no arithmetic yields it.
POISON = 0xFF


def unflattened(index: int, sizes: Dim3) -> Dim3:
    return index % sizes[0], index // sizes[0] % sizes[1], index // (sizes[0] * sizes[1])


def spelled(index: Dim3, sizes: Dim3) -> str:
    """A thread's or block's index, without the axes that its block or grid does not use."""
    if sizes[1:] == (1, 1):
        return str(index[0])
    return str(index[:2] if sizes[2] == 1 else index)


@dataclass(frozen=True)
class Program:
    """One CUDA translation unit."""

    text: str
    defines: Mapping[str, str] = field(default_factory=dict)
    include_folders: tuple[Path, ...] = ()
    options: tuple[str, ...] = ()
    symbols: tuple[str, ...] = ()
    """The __constant__ and __device__ variables that the job sets or reads."""
    has_host_code: bool = field(default=False, repr=False)
    """Host headers were taken out of it, which may have brought some of CUDA's along."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", as_typed(self.text))

    @property
    def module_key(self) -> object:
        """Identifies its module. Programs with equal keys share their variables on the device."""
        return self.text, *self.defines.items()

    def compiler_options(self) -> list[str]:
        """Its options, but for the include folders and the macros."""
        standard = [] if any(each.startswith(("-std", "--std")) for each in self.options) else ["-std=c++17"]
        return [*standard, "-lineinfo", *self.options]

    def with_macros(self, text: str) -> str:
        """Put the #defines before a text. As options they would reach, and break, CUDA's headers."""
        macros = "".join(f"#define {name} {value}\n" for name, value in self.defines.items())
        return f"{macros}#line 1\n{text}" if macros else text


@dataclass(frozen=True, eq=False)
class Buffer:
    """An allocation on the device. Without contents it starts unwritten."""

    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    contents: Array | None = None
    spare_elements: int = 0
    """Zeros allocated after the last element."""
    fetch: bool = True
    """Whether the caller wants the buffer back if the job changes it."""
    untyped: bool = False
    """It was made from a Python list, so it takes the type that the kernel wants."""
    pointers: "Links" = ()
    unwritten: Array | None = None
    """A mark for each byte of the contents that nothing has written."""

    def linked(self, address_of: Callable[[str], int]) -> "Buffer":
        """A copy whose contents hold the addresses of the buffers that it points at."""
        if not self.pointers:
            return self
        raw = np.frombuffer(with_addresses(self.initial_array().tobytes(), self.pointers, address_of), np.uint8)
        return replace(self, contents=self.from_bytes(raw), pointers=())

    @classmethod
    def holding(cls, name: str, array: Array) -> "Buffer":
        return cls(name, array.shape, array.dtype, array)

    @property
    def data_bytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        return self.data_bytes + self.spare_elements * self.dtype.itemsize

    def from_bytes(self, raw: Array) -> Array:
        return raw[: self.data_bytes].view(self.dtype).reshape(self.shape)

    def initial_array(self) -> Array:
        if self.contents is not None:
            return self.contents
        return self.from_bytes(np.full(self.data_bytes, POISON, np.uint8))


@dataclass(frozen=True)
class Pointer:
    """A kernel argument that points into a buffer."""

    buffer: str
    offset_bytes: int = 0


Links = tuple[tuple[int, Pointer], ...]
"""The pointers within some bytes, each at its offset."""


@dataclass(frozen=True)
class Record:
    """A struct that is passed by value, and holds pointers."""

    raw: bytes
    pointers: Links
    tensor: TensorMap | None = None
    """Where it is a tensor map. `raw` is then the emulator's kind, and the one pointer is to the tensor."""

    @property
    def array(self) -> Pointer:
        """What a tensor map is of."""
        return self.pointers[0][1]


def with_addresses(raw: bytes, pointers: Links, address_of: Callable[[str], int]) -> bytes:
    linked = bytearray(raw)
    for offset, pointer in pointers:
        linked[offset : offset + 8] = (address_of(pointer.buffer) + pointer.offset_bytes).to_bytes(8, "little")
    return bytes(linked)


Argument = Pointer | Record | bool | int | float | np.generic | None


def pointer_in(value: Argument) -> Pointer | None:
    """What an argument points at, itself or as a tensor map."""
    if isinstance(value, Record) and value.tensor:
        return value.array
    return value if isinstance(value, Pointer) else None


@dataclass(frozen=True)
class Launch:
    program: Program
    kernel: str | None
    """None where the program has one kernel."""
    grid: Dim3
    block: Dim3
    args: tuple[Argument, ...]
    shared: int = 0
    stream: int = 0
    is_cooperative: bool = field(default=False, repr=False)
    """All its blocks run at once, so that they can wait for each other."""

    @property
    def blocks(self) -> int:
        return math.prod(self.grid)

    @property
    def threads_per_block(self) -> int:
        return math.prod(self.block)


@dataclass(frozen=True)
class Job:
    buffers: tuple[Buffer, ...]
    launches: tuple[Launch, ...]
    symbols: tuple[Buffer, ...] = ()
    """Named as in the source. One without contents keeps its initial value, and is only read back."""

    def buffer(self, name: str) -> Buffer:
        return next(buffer for buffer in self.buffers if buffer.name == name)
