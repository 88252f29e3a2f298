"""A tensor map: how Hopper's copy engine finds a box of a tensor. Sizes go from the innermost axis outwards."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass

MAP_BYTES, MOST_AXES = 128, 5
_ALIGNMENT, _LONGEST_BOX = 16, 256
# By CUtensorMapDataType and CUtensorMapSwizzle, as far as Hopper has them.
_ELEMENT_BYTES = (1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4)
SPANS = (0, 32, 64, 128)
_FIRST_CONVERTING_TYPE = 10
# The card's format is its own. The emulator's starts with the address too, so that a copy of a launch can relink it.
_LAYOUT, _MARK = struct.Struct("<Q4s3B5Q4Q5H"), b"tmap"


@dataclass(frozen=True)
class TensorMap:
    """The arguments of cuTensorMapEncodeTiled."""

    address: int
    data_type: int
    swizzle: int
    sizes: tuple[int, ...]
    pitches: tuple[int, ...]
    """In bytes, for each axis but the first."""
    box: tuple[int, ...]
    steps: tuple[int, ...] = ()
    interleave: int = 0
    promotion: int = 0
    fills_with_nan: int = 0

    @property
    def element_bytes(self) -> int:
        return _ELEMENT_BYTES[self.data_type]

    @property
    def span(self) -> int:
        """The bytes within which a row's pieces are permuted in shared memory. Zero without a swizzle."""
        return SPANS[self.swizzle]

    def misalignments(self) -> Iterator[str]:
        if self.address % _ALIGNMENT:
            yield f"The tensor starts {self.address % _ALIGNMENT} bytes past a multiple of {_ALIGNMENT}."
        for pitch in (each for each in self.pitches if each % _ALIGNMENT):
            padded = (pitch + -pitch % _ALIGNMENT) // self.element_bytes
            yield (
                f"A stride of {pitch:,} bytes is {pitch % _ALIGNMENT} past a multiple of {_ALIGNMENT}, so the copy "
                f"engine cannot reach most rows. Strides are in bytes: if this one is, pad it to {padded:,} elements."
            )

    def mistakes(self) -> Iterator[str]:
        """What else the driver refuses. Only the first can be relied on."""
        if not 1 <= len(self.sizes) <= MOST_AXES:
            yield f"A tensor has from 1 to {MOST_AXES} axes."
        if self.data_type not in range(len(_ELEMENT_BYTES)) or self.swizzle not in range(len(SPANS)):
            yield "An H100 has no such data type or swizzle."
        if self.interleave not in range(3) or self.promotion not in range(4) or self.fills_with_nan not in range(2):
            yield "There is no such interleaving, promotion to L2, or fill."
        if not all(1 <= each <= 1 << 32 for each in self.sizes) or any(each >= 1 << 40 for each in self.pitches):
            yield "Each of a tensor's sizes is from 1 to 2^32, and each stride is below 2^40."
        for size in (each for each in self.box if not 1 <= each <= _LONGEST_BOX):
            yield f"A box has from 1 to {_LONGEST_BOX} elements along each axis, not {size:,}."
        if not all(1 <= each <= 8 for each in self.steps):
            yield "Each of the element strides is from 1 to 8. For every element of the box, give 1."
        row = self.box[0] * self.element_bytes
        if not self.interleave and row % _ALIGNMENT:
            yield f"A row of the box has {row} bytes, which is no multiple of {_ALIGNMENT}."
        if not self.interleave and 0 < self.span < row:
            yield f"A row of the box has {row} bytes, and a swizzle of {self.span} bytes allows no more than that."

    def beyond_the_emulator(self) -> str | None:
        features = {
            "interleaving": self.interleave,
            "element strides": any(each != 1 for each in self.steps),
            "a fill of NaN": self.fills_with_nan,
            "a data type that converts": self.data_type >= _FIRST_CONVERTING_TYPE,
            "rows shorter than their swizzle": self.box[0] * self.element_bytes < self.span,
        }
        return next((name for name, is_used in features.items() if is_used), None)

    def for_the_emulator(self) -> bytes:
        axes = ((*self.sizes, 0, 0, 0, 0)[:5], (*self.pitches, 0, 0, 0, 0)[:4], (*self.box, 0, 0, 0, 0)[:5])
        numbers = self.data_type, self.swizzle, len(self.sizes), *axes[0], *axes[1], *axes[2]
        return _LAYOUT.pack(self.address, _MARK, *numbers).ljust(MAP_BYTES, b"\0")

    @classmethod
    def of_the_emulator(cls, raw: bytes) -> "TensorMap | None":
        address, mark, data_type, swizzle, rank, *axes = _LAYOUT.unpack_from(raw)
        sizes, pitches, box = tuple(axes[:rank]), tuple(axes[5 : 4 + rank]), tuple(axes[9 : 9 + rank])
        return cls(address, data_type, swizzle, sizes, pitches, box) if mark == _MARK else None
