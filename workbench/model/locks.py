"""Locks that all the users of a machine share. The system releases one when its holder dies."""

import contextlib
import functools
import os
import re
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

_NAME = "kernel-workbench-locks"
_SECONDS_BETWEEN_REPORTS = 0.25
_MOST_SEATS = 1000


def locks_folder() -> Path:
    """Not under TMPDIR, which may be a user's own."""
    shared = os.environ.get("PROGRAMDATA", tempfile.gettempdir()) if sys.platform == "win32" else "/tmp"
    return Path(os.environ.get("WORKBENCH_LOCKS") or Path(shared, _NAME)).absolute()


@contextlib.contextmanager
def turn_at(name: str, still_waiting: Callable[[float], None]) -> Iterator[float | None]:
    """Gives the seconds that it waited. None says that there is no lock to be had, so it went ahead."""
    try:
        descriptor = _opened(name)
    except OSError:
        yield None
        return
    try:
        yield 0.0 if _take(descriptor, wait=False) else _wait_for(descriptor, still_waiting)
    finally:
        os.close(descriptor)


@functools.cache
def seat() -> int:
    """The lowest number that no other living process has, so that processes can share out the cards evenly."""
    with contextlib.suppress(OSError):
        for number in range(_MOST_SEATS):
            if _take(descriptor := _opened(f"seat-{number}"), wait=False):
                return number
            os.close(descriptor)
    return os.getpid()


def _wait_for(descriptor: int, still_waiting: Callable[[float], None]) -> float:
    """It blocks, where polling would let newcomers overtake."""
    start, over = time.monotonic(), threading.Event()

    def report() -> None:
        while not over.wait(_SECONDS_BETWEEN_REPORTS):
            still_waiting(time.monotonic() - start)

    reporter = threading.Thread(target=report, daemon=True)
    reporter.start()
    try:
        _take(descriptor, wait=True)
    finally:
        over.set()
        reporter.join()
    return time.monotonic() - start


def _opened(name: str) -> int:
    """For reading only, which is all that a lock needs, and all that another user's file allows."""
    folder = locks_folder()
    path, flags = (
        folder / re.sub(r"[^\w-]", "-", name),
        os.O_RDONLY | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0),
    )
    with contextlib.suppress(FileExistsError):
        folder.mkdir(parents=True)
        folder.chmod(0o1777)
    with contextlib.suppress(FileExistsError):
        os.close(os.open(path, os.O_CREAT | os.O_EXCL))
        path.chmod(0o644)
    return os.open(path, flags)


def _take(descriptor: int, wait: bool) -> bool:
    if sys.platform == "win32":
        import msvcrt

        while True:
            with contextlib.suppress(OSError):
                msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
                return True
            if not wait:
                return False
            time.sleep(0.02)
    else:
        import fcntl

        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            return False
        return True
