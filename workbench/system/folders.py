"""Where the workbench finds what it ships and keeps what it writes."""

import contextlib
import errno
import glob
import importlib.metadata
import itertools
import json
import os
import re
import shutil
import sys
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import platformdirs

T = TypeVar("T")
_TRIES, _SECONDS_BETWEEN_TRIES = 20, 0.05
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


def data_file(name: str) -> Path:
    """A file in the data folder. Its name has a / after each folder, and may hold names that the user chose."""
    return data_folder().joinpath(*(map(harmless_name, name.split("/")) if sys.platform == "win32" else [name]))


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
    # Windows's clock may tick only 64 times a second.
    names = (path.with_name(f"{path.name}.{moment}.kept") for moment in itertools.count(time.time_ns()))
    kept = next(each for each in names if not each.exists())
    return _once_free(path, lambda: path.replace(kept))


def read_records(path: Path, version: int, key: str, record: Callable[..., T]) -> list[T]:
    """The list under a key of a JSON file. An unreadable file is moved aside, so that the next save spares it."""
    if not path.exists():
        return []
    with contextlib.suppress(ValueError, KeyError, TypeError, RecursionError):
        stored = json.loads(path.read_bytes())
        if stored["version"] == version:
            return [record(**each) for each in stored[key]]
    move_aside(path)
    return []


def remove_file(path: Path) -> None:
    _once_free(path, lambda: path.unlink(missing_ok=True))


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
        _once_free(path, lambda: temporary.replace(path))
    finally:
        with contextlib.suppress(PermissionError):
            temporary.unlink(missing_ok=True)


def _once_free(path: Path, change: Callable[[], T]) -> T:
    """Rename, replace or delete a file. Windows refuses while it is open, as it briefly is in a virus scanner."""
    if sys.platform == "win32":
        for _ in range(_TRIES):
            with contextlib.suppress(PermissionError):
                return change()
            time.sleep(_SECONDS_BETWEEN_TRIES)
        reason = "It is open in another program, such as Excel, or it is read-only"
        raise PermissionError(errno.EACCES, reason, str(path))
    return change()
