"""Finds clang, CUDA's headers and libdevice, and fetches the wheels of those that are not installed.

NVIDIA publishes no wheel for macOS. Its headers and libdevice are the same on every system, so Linux's wheels serve.
"""

import functools
import importlib.metadata
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import filelock
import platformdirs

from workbench.core.finding import Finding, Rejected
from workbench.system.progress import Progress, Report

REMEDY = "Check the network, and run `workbench setup`."
_LINUX = [f"--platform={each}_x86_64" for each in ("manylinux2010", "manylinux2014", "manylinux_2_27")]


@dataclass(frozen=True)
class Wheel:
    name: str
    release: str
    part: str
    """The file or folder that is needed. The rest of a fetched wheel is not kept."""

    @property
    def requirement(self) -> str:
        return f"{self.name}=={self.release}.*"


CLANG = Wheel("ziglang", "0.17", f"ziglang/zig{'.exe' * (sys.platform == 'win32')}")
LIBDEVICE = Wheel("nvidia-nvvm", "13.0", "nvidia/cu13/nvvm/libdevice/libdevice.10.bc")
HEADERS = (
    Wheel("nvidia-cuda-runtime", "13.0", "nvidia/cu13/include"),
    Wheel("nvidia-cuda-crt", "13.0", "nvidia/cu13/include"),
    Wheel("nvidia-cuda-cccl", "13.0", "nvidia/cu13/include/cccl"),
    Wheel("nvidia-curand", "10.4", "nvidia/cu13/include"),
)
WHEELS = (CLANG, *HEADERS, LIBDEVICE)


def find(wheel: Wheel) -> Path | None:
    """The needed part, if the wheel is installed in the right release or has been fetched."""
    try:
        installed = importlib.metadata.distribution(wheel.name)
        if installed.version.startswith(f"{wheel.release}."):
            return Path(str(installed.locate_file(wheel.part)))
    except importlib.metadata.PackageNotFoundError:
        pass
    return next(filter(Path.exists, (_folder_in(store, wheel) / wheel.part for store in _stores())), None)


@functools.cache
def path_of(wheel: Wheel) -> Path:
    """The needed part, fetched first if need be. Raises Rejected."""
    return find(wheel) or _fetched(wheel)


@functools.cache
def _is_complete() -> bool:
    return all(map(find, WHEELS))


def fetch_missing(report: Report) -> None:
    """Raises Rejected."""
    for wheel in () if _is_complete() else WHEELS:
        if not find(wheel):
            report(Progress(f"Downloading {wheel.name}, this once"))
            path_of(wheel)


def _stores() -> tuple[Path, Path]:
    """The environment's folder, which all its users share, and this user's, for one that they may not write to."""
    return Path(sys.prefix, "share", "kernel-workbench"), platformdirs.user_cache_path("kernel-workbench") / "wheels"


def _folder_in(store: Path, wheel: Wheel) -> Path:
    return store / f"{wheel.name}-{wheel.release}"


def _fetched(wheel: Wheel) -> Path:
    folder = _folder_in(_stores()[not os.access(sys.prefix, os.W_OK)], wheel)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(folder.parent / "lock"):
            if not find(wheel):
                _download(wheel, folder)
    except OSError as error:
        raise _failure(wheel, str(error)) from None
    return find(wheel) or folder / wheel.part


def _download(wheel: Wheel, folder: Path) -> None:
    """Use pip, so that the user's index and proxy apply. The folder appears whole, or not at all."""
    with tempfile.TemporaryDirectory() as unpacked:
        options = ["--quiet", "--disable-pip-version-check", "--no-deps", "--no-compile", "--only-binary=:all:"]
        options += [f"--target={unpacked}", *(_LINUX if wheel != CLANG else ())]
        done = subprocess.run(
            [sys.executable, "-m", "pip", "install", *options, wheel.requirement],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if done.returncode:
            raise _failure(wheel, done.stderr.strip().rpartition("\n")[2])
        partial = folder.with_name(f"{folder.name}.partial")
        for stale in (partial, folder):
            shutil.rmtree(stale, ignore_errors=True)
        # CCCL's wheel has <nv/target> beside the folder that is searched.
        kept = "nvidia/cu13/include" if wheel in HEADERS else wheel.part
        (partial / kept).parent.mkdir(parents=True)
        shutil.move(Path(unpacked, kept), partial / kept)
        partial.rename(folder)


def _failure(wheel: Wheel, cause: str) -> Rejected:
    message = f"Compiling with clang needs {wheel.requirement}, which could not be fetched: {cause.rstrip('.')}."
    return Rejected(Finding("compile", f"{message} {REMEDY}"))
