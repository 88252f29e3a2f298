"""How kernels reach the card at hand: through which binding, and from which compiler."""

from dataclasses import dataclass
from enum import Enum
from typing import Literal

DriverName = Literal["pycuda", "bindings"]
DRIVER_TITLES: dict[DriverName, str] = {"pycuda": "PyCUDA", "bindings": "cuda-bindings"}


class Build(Enum):
    """Where the card's machine code comes from. A worker takes the first of these that works."""

    NVCC = "nvcc, through PyCUDA's SourceModule"
    CUBIN = "the workbench's own compiler"
    PTX = "the driver, from the PTX of the workbench's own compiler"


@dataclass(frozen=True)
class Obstacle:
    """Why something that is installed is not used."""

    cause: str
    remedy: str


@dataclass(frozen=True)
class Setup:
    driver: DriverName
    cuda: tuple[int, int]
    """The latest release whose code the driver takes."""
    build: Build
    pycuda_obstacle: Obstacle | None = None
    nvcc_obstacle: Obstacle | None = None
