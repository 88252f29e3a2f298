"""Locks that all the users of a machine share. The system releases one when its holder dies."""

import contextlib
import functools
import io
import os
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from filelock import FileLock, lock_descriptor

from workbench.system.folders import data_folder

_NAME = "kernel-workbench-locks"
_POLL_SECONDS, _SECONDS_BETWEEN_REPORTS = 0.002, 0.25
_MOST_SEATS, _SECONDS_TO_SAVE = 1000, 10


def locks_folder() -> Path:
    """The folder that all users share. It is not under TMPDIR, which may be a user's own."""
    shared = os.environ.get("PROGRAMDATA", tempfile.gettempdir()) if sys.platform == "win32" else "/tmp"
    return Path(os.environ.get("WORKBENCH_LOCKS") or Path(shared, _NAME)).absolute()


@contextlib.contextmanager
def turn_at(name: str, still_waiting: Callable[[float], None]) -> Iterator[float | None]:
    """Hold a lock, and give the seconds spent waiting for it. None says that no lock can be had, so it went ahead."""
    with contextlib.ExitStack() as held:
        try:
            # Whoever is next holds the queue's lock, so that the last holder cannot take the turn straight back.
            queued, lock = (held.enter_context(_opened(each)) for each in (f"queue-{name}", name))
        except OSError:
            yield None
            return
        start, reports, waited = time.monotonic(), 1, 0.0
        for file in (queued, lock):
            while not lock_descriptor(file.fileno(), blocking=False):
                time.sleep(_POLL_SECONDS)
                if (waited := time.monotonic() - start) > reports * _SECONDS_BETWEEN_REPORTS:
                    reports += 1
                    still_waiting(waited)
        queued.close()
        yield waited


@contextlib.contextmanager
def saving() -> Iterator[None]:
    """Keep this user's other notebooks from saving between a look at a file and its replacement."""
    with contextlib.ExitStack() as held:
        with contextlib.suppress(OSError):  # saving without the lock is better than not saving
            held.enter_context(FileLock(data_folder() / "saving.lock", timeout=_SECONDS_TO_SAVE))
        yield


@functools.cache
def seat() -> int:
    """The lowest number that no other living process has, so that processes can share out the cards evenly."""
    with contextlib.suppress(OSError):
        for number in range(_MOST_SEATS):
            with _opened(f"seat-{number}") as file:
                if lock_descriptor(file.fileno(), blocking=False):
                    os.dup(file.fileno())  # keeps the lock for the life of the process
                    return number
    return os.getpid()


def _opened(name: str) -> io.FileIO:
    """Open a lock's file for reading. FileLock would open it for writing, which another user's file does not allow."""
    folder = locks_folder()
    path = folder / re.sub(r"[^\w-]", "-", name)
    flags = os.O_RDONLY | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
    with contextlib.suppress(FileExistsError):
        folder.mkdir(parents=True)
        folder.chmod(0o1777)
    with contextlib.suppress(FileExistsError):
        os.close(os.open(path, os.O_CREAT | os.O_EXCL))
        path.chmod(0o644)
    return io.FileIO(os.open(path, flags))
