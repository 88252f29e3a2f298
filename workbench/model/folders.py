"""Where the workbench finds what it ships and keeps what it writes."""

import contextlib
import os
import shutil
import uuid
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parent.parent
_APPLICATION = "kernel-workbench"

IN_CHECKOUT = not (_PACKAGE / "_shipped").is_dir()
_SHIPPED = _PACKAGE.parent if IN_CHECKOUT else _PACKAGE / "_shipped"
KERNELS = _SHIPPED / "kernels"
NOTEBOOKS = _SHIPPED / "notebooks"


def cache_folder() -> Path:
    """Compiled kernels. Safe to delete at any time."""
    return Path(os.environ.get("WORKBENCH_CACHE") or platformdirs.user_cache_path(_APPLICATION))


def data_folder() -> Path:
    """What users make and expect to find again, such as drafts."""
    return Path(os.environ.get("WORKBENCH_DATA") or platformdirs.user_data_path(_APPLICATION))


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
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
