"""Finds the host's CUDA toolkit, and says why its nvcc cannot build."""

import os
import re
import shutil
from pathlib import Path

from workbench.core.card import Card
from workbench.core.setup import Obstacle

# What nvcc or the driver complains of, and the remedy.
_REMEDIES = {
    r"\bcl\.exe": "Install Visual Studio's C++ build tools, and start the workbench from their x64 developer prompt.",
    r"gpu.architecture|option 'std'": "Put a CUDA toolkit that knows sm_{architecture} first on PATH.",
    r"unsupported (GNU|Microsoft|clang)": "Name a C++ compiler that it takes in NVCC_CCBIN.",
    r"(gcc|g\+\+|cc1plus)\b.*No such file|host compiler": "Install g++.",
    r"cuModuleLoad|cannot load": "Update the driver, or install a CUDA toolkit that is no later than it.",
}


def find_nvcc() -> str | None:
    """Look on the PATH, then in the toolkit that the environment names, then in the usual place."""
    return shutil.which("nvcc") or shutil.which("nvcc", path=_named_toolkit() / "bin")


def nvcc_identity() -> str | None:
    """A text that changes when nvcc is replaced."""
    installed = Path(nvcc).resolve() if (nvcc := find_nvcc()) else None
    return f"{installed} {installed.stat().st_mtime}" if installed else None


def host_compiler_identity() -> str:
    """A text that changes with the C++ compiler that nvcc would call, as between one kind of prompt and another."""
    found = [Path(path).resolve() for name in ("cl", "gcc", "g++") if (path := shutil.which(name))]
    return repr([found, sorted(each for each in os.environ.items() if each[0].startswith("NVCC_"))])


def obstacle_from(complaint: str, card: Card) -> Obstacle:
    """Why nvcc failed on a sound kernel."""
    remedies = (remedy for pattern, remedy in _REMEDIES.items() if re.search(pattern, complaint))
    remedy = next(remedies, "Check that it can compile a .cu file in this terminal.")
    return Obstacle(" ".join(complaint.split())[:300], remedy.format(architecture=card.architecture))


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
