"""Temporary folders that do not outlast their process for long, even if it is killed."""

import atexit
import contextlib
import functools
import shutil
import tempfile
from pathlib import Path

from filelock import lock_descriptor

_PREFIX, _OWNER = "workbench-", "owner.lock"


class ScratchFolder:
    """Its owner holds the lock of a file in it, which the system releases when the owner dies."""

    def __init__(self, within: str | None = None) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix=_PREFIX, dir=within, ignore_cleanup_errors=True)
        self.path = Path(self._folder.name)
        self._lock = (self.path / _OWNER).open("wb", buffering=0)
        with contextlib.suppress(OSError):
            if lock_descriptor(self._lock.fileno(), blocking=False):
                self._lock.write(b"held")  # until now, an unlocked file means that its owner is still starting

    def remove(self) -> None:
        self._lock.close()
        self._folder.cleanup()
        # Windows cannot delete a file while it is mapped, so what is left goes at exit.
        if self.path.exists():
            atexit.register(shutil.rmtree, self.path, ignore_errors=True)


@functools.cache
def remove_abandoned() -> None:
    """Remove the folders whose owners have died. Once in a process is enough."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with contextlib.suppress(OSError):
            if (lock := folder / _OWNER).is_file() and lock.stat().st_size:
                with lock.open("rb") as file:
                    is_abandoned = lock_descriptor(file.fileno(), blocking=False)
                if is_abandoned:
                    shutil.rmtree(folder, ignore_errors=True)
