"""The one thread pool. Its threads wait for worker processes, or run NumPy."""

import math
import os
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import TypeVar

from workbench.system.progress import ProgressMonitor

T = TypeVar("T")
_POLL_SECONDS = 0.02


class ThreadPool(ThreadPoolExecutor):
    """An executor whose exit stops the tasks that follow its `monitor`, and drops those not begun."""

    def __init__(self, most_threads: int) -> None:
        self.size, self.monitor = min(most_threads, os.cpu_count() or 1), ProgressMonitor()
        super().__init__(self.size)

    def __exit__(self, *exception: object) -> None:
        self.monitor.stop.set()
        self.shutdown(cancel_futures=True)


def as_done(futures: Iterable[Future[T]], monitor: ProgressMonitor, deadline: float = math.inf) -> Iterator[Future[T]]:
    """Yield each future as it ends, until the deadline. Raises Stopped when the monitor is stopped."""
    pending = list(futures)
    del futures  # so that each result can be freed once it has been yielded
    while pending and time.monotonic() < deadline:
        monitor.check()
        done = wait(pending, _POLL_SECONDS, FIRST_COMPLETED).done
        yield from (each for each in pending if each in done)
        pending = [each for each in pending if each not in done]
