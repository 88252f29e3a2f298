"""CUDA 12's wheels, for an environment that is built on them, as Colab's and Kaggle's are.

CUDA 13's would be found first if both were there, though they need a newer driver and know no card before the T4.
"""

import ctypes
import functools
import importlib.metadata
from pathlib import Path

# For each of our own wheels, its counterpart, and that one's folder.
COUNTERPARTS = {
    "nvidia-cuda-nvrtc": ("nvidia-cuda-nvrtc-cu12", "nvidia/cuda_nvrtc"),
    "nvidia-cuda-runtime": ("nvidia-cuda-runtime-cu12", "nvidia/cuda_runtime"),
    "nvidia-cuda-cccl": ("nvidia-cuda-cccl-cu12", "nvidia/cuda_cccl"),
    "nvidia-cuda-crt": ("nvidia-cuda-nvcc-cu12", "nvidia/cuda_nvcc"),
    "nvidia-curand": ("nvidia-curand-cu12", "nvidia/curand"),
}


@functools.cache
def _folders() -> list[Path]:
    """Each wheel's, NVRTC's first. Empty unless the bindings are CUDA 12's and no wheel is missing."""
    try:
        if not importlib.metadata.version("cuda-bindings").startswith("12."):
            return []
        return [Path(str(importlib.metadata.distribution(name).locate_file(at))) for name, at in COUNTERPARTS.values()]
    except importlib.metadata.PackageNotFoundError:
        return []


def is_in_use() -> bool:
    return bool(_folders())


def header_folders() -> list[Path]:
    return [each / "include" for each in _folders()[1:]]


def load_nvrtc() -> None:
    """Load its NVRTC, if it is in use. The bindings take one that is loaded already before any other."""
    for folder in _folders()[:1]:
        for library in (*folder.glob("lib/libnvrtc.so.12"), *folder.glob("bin/nvrtc64_120_0.dll")):
            ctypes.CDLL(str(library))
