"""Temporary folders that do not outlast their process for long, even if it is killed."""

import atexit
import contextlib
import functools
import shutil
import tempfile
import weakref
from pathlib import Path
from typing import IO

from filelock import lock_descriptor

_PREFIX, _OWNER = "workbench-", "owner.lock"
_lingering: set[Path] = set()


class ScratchFolder:
    """Its owner holds the lock of a file in it, which the system releases when the owner dies."""

    def __init__(self, within: str | None = None) -> None:
        self.path = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=within))
        lock = (self.path / _OWNER).open("wb", buffering=0)
        self._release = weakref.finalize(self, _release, self.path, lock)
        with contextlib.suppress(OSError):
            if lock_descriptor(lock.fileno(), blocking=False):
                lock.write(b"held")  # until now, an unlocked file means that its owner is still starting

    def remove(self) -> None:
        self._release()


def _release(folder: Path, lock: IO[bytes]) -> None:
    lock.close()
    _lingering.add(folder)
    _remove_lingering()


@atexit.register
def _remove_lingering() -> None:
    """Windows deletes no file that is open or mapped. Such a folder is tried again with the next, and at exit."""
    _lingering.difference_update([each for each in _lingering.copy() if _removed(each)])


def _removed(folder: Path) -> bool:
    """Remove what can be removed. The lock's file goes last, since it marks what is left as abandoned."""
    with contextlib.suppress(OSError):
        for each in folder.iterdir():
            with contextlib.suppress(OSError):
                if each.is_dir() and not each.is_symlink():
                    shutil.rmtree(each, ignore_errors=True)
                elif each.name != _OWNER:
                    each.unlink()
        if all(each.name == _OWNER for each in folder.iterdir()):
            (folder / _OWNER).unlink(missing_ok=True)
            folder.rmdir()
    return not folder.exists()


@functools.cache
def remove_abandoned() -> None:
    """Remove the folders whose owners have died. Once in a process is enough."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with contextlib.suppress(OSError):
            if (lock := folder / _OWNER).is_file() and lock.stat().st_size:
                with lock.open("rb") as file:
                    is_abandoned = lock_descriptor(file.fileno(), blocking=False)
                if is_abandoned:
                    _removed(folder)
