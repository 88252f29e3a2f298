"""Where the workbench finds what it ships and keeps what it writes."""

import contextlib
import glob
import importlib.metadata
import os
import re
import shutil
import sys
import time
import uuid
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parent.parent
_APPLICATION = "kernel-workbench"
_DEVICE_ON_WINDOWS = re.compile(r"(?i)(con|prn|aux|nul|(com|lpt)[\d¹²³]) *(\.|$)")

IN_CHECKOUT = not (_PACKAGE / "_shipped").is_dir()
_SHIPPED = _PACKAGE.parent if IN_CHECKOUT else _PACKAGE / "_shipped"
KERNELS = _SHIPPED / "kernels"
EXERCISES = _SHIPPED / "exercises"
NOTEBOOKS = _SHIPPED / "notebooks"


def version() -> str:
    try:
        return importlib.metadata.version(_APPLICATION)
    except importlib.metadata.PackageNotFoundError:
        return "a checkout that is not installed"


def cache_folder() -> Path:
    """Where compiled kernels go. Safe to delete at any time."""
    return Path(os.environ.get("WORKBENCH_CACHE") or platformdirs.user_cache_path(_APPLICATION))


def data_folder() -> Path:
    """Where users' work goes, such as drafts."""
    return Path(os.environ.get("WORKBENCH_DATA") or platformdirs.user_data_path(_APPLICATION))


def is_file(path: Path) -> bool:
    """Path.is_file for a name out of a user's text, which may be too long to ask about."""
    with contextlib.suppress(OSError):
        return path.is_file()
    return False


def harmless_name(name: str) -> str:
    """A file's name, changed only if Windows would take it for a device, as it does aux.cu."""
    return f"_{name}" if _DEVICE_ON_WINDOWS.match(name) else name


def move_aside(path: Path) -> Path:
    """Keeps a user's file, under a name that nothing will overwrite."""
    return _renamed(path, path.with_name(f"{path.name}.{time.time_ns()}.kept"))


def kept_beside(path: Path) -> list[Path]:
    """What `move_aside` has kept of a file, the oldest first."""
    return sorted(path.parent.glob(f"{glob.escape(path.name)}.*.kept"))


def write_atomically(path: Path, contents: bytes) -> None:
    """Replace a file so that a reader, a kill or a full disk sees the old contents or the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # Not mkstemp, whose files only their owner can read: exports are for sharing.
    temporary = path.with_name(f".{uuid.uuid4().hex}")
    try:
        with temporary.open("xb") as file:
            with contextlib.suppress(OSError):
                shutil.copymode(path, temporary)
            file.write(contents)
            file.flush()
            os.fsync(file.fileno())
        _renamed(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)


def _renamed(old: Path, new: Path) -> Path:
    """Rename a file, with retries on Windows, which refuses while a virus scanner has it open."""
    for _ in range(20 if sys.platform == "win32" else 0):
        with contextlib.suppress(PermissionError):
            return old.replace(new)
        time.sleep(0.05)
    return old.replace(new)
