"""A texture or a surface: memory that a kernel reads by coordinates."""

from dataclasses import dataclass
from enum import IntEnum


class AddressMode(IntEnum):
    WRAP, CLAMP, MIRROR, BORDER = range(4)


@dataclass(frozen=True)
class Texture:
    buffer: str
    address: int
    dtype: str
    """NumPy's code for one channel."""
    channels: int
    sizes: tuple[int, int, int]
    """In texels. Zero along the axes that it lacks."""
    pitch: int
    is_array: bool = False
    is_layered: bool = False
    is_surface: bool = False
    modes: tuple[AddressMode, ...] = (AddressMode.CLAMP,) * 3
    is_filtered: bool = False
    has_normalized_coordinates: bool = False
    is_read_as_fraction: bool = False
    border: tuple[float, ...] = (0.0,) * 4

    @property
    def texel_bytes(self) -> int:
        return int(self.dtype[1:]) * self.channels
