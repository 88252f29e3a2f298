"""Finds the host's CUDA toolkit."""

import os
import re
import shutil
from pathlib import Path


def find_nvcc() -> str | None:
    """Look on the PATH, then in the toolkit that the environment names, then in the usual place."""
    return shutil.which("nvcc") or shutil.which("nvcc", path=_named_toolkit() / "bin")


def nvcc_identity() -> str | None:
    """A text that changes when nvcc is replaced."""
    installed = Path(nvcc).resolve() if (nvcc := find_nvcc()) else None
    return f"{installed} {installed.stat().st_mtime}" if installed else None


def toolkit_folder_with(header: str) -> Path | None:
    nvcc = find_nvcc()
    roots = [*([Path(nvcc).resolve().parent.parent] if nvcc else []), _named_toolkit()]
    return next((root / "include" for root in roots if (root / "include" / header).exists()), None)


def _named_toolkit() -> Path:
    return Path(next(filter(None, map(os.environ.get, ("CUDA_ROOT", "CUDA_HOME", "CUDA_PATH"))), "/usr/local/cuda"))


def entry_in(cubin: bytes, entry: str) -> str:
    """nvcc's name for a kernel that NVRTC named. They differ where NVRTC takes int64_t for long long."""
    entries = [each.decode() for each in re.findall(rb"\.text\.([\w$]+)\0", cubin)]
    as_long = str.maketrans("xy", "lm")
    alike = (each for each in entries if each.translate(as_long) == entry.translate(as_long))
    return entry if entry in entries else next(alike, entry)
