"""Finds the host's CUDA toolkit."""

import os
import shutil
from pathlib import Path


def find_nvcc() -> str | None:
    """On the PATH, or else in the toolkit that the environment names, or else in the usual place."""
    return shutil.which("nvcc") or shutil.which("nvcc", path=_named_toolkit() / "bin")


def toolkit_folder_with(header: str) -> Path | None:
    nvcc = find_nvcc()
    roots = [*([Path(nvcc).resolve().parent.parent] if nvcc else []), _named_toolkit()]
    return next((root / "include" for root in roots if (root / "include" / header).exists()), None)


def _named_toolkit() -> Path:
    return Path(next(filter(None, map(os.environ.get, ("CUDA_ROOT", "CUDA_HOME", "CUDA_PATH"))), "/usr/local/cuda"))
