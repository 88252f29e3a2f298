"""Finds the host's CUDA compiler."""

import os
import shutil
from pathlib import Path


def find_nvcc() -> str | None:
    """On the PATH, or else in the toolkit that the environment names, or else in the usual place."""
    named = next(filter(None, map(os.environ.get, ("CUDA_ROOT", "CUDA_HOME", "CUDA_PATH"))), None)
    return shutil.which("nvcc") or shutil.which("nvcc", path=Path(named or "/usr/local/cuda") / "bin")
