"""Runs a panel's work off the notebook's thread, one piece at a time."""

import threading
from collections.abc import Callable

from workbench.system.progress import Progress, ProgressMonitor, Stopped, thread_stop
from workbench.ui import relay

Publish = Callable[[Callable[[], None]], None]
Work = Callable[[ProgressMonitor, Publish], None]


class Background:
    """Runs work on a thread. That changes the page only through `publish`, a no-op once it is stopped."""

    def __init__(self, on_progress: Callable[[Progress | None], None], on_error: Callable[[Exception], None]) -> None:
        self._on_progress, self._on_error = on_progress, on_error
        self.lock = threading.RLock()
        self._stop: threading.Event | None = None
        self._thread: threading.Thread | None = None

    def start(self, work: Work) -> None:
        with self.lock:
            self.stop()
            stop = self._stop = threading.Event()
            self._on_progress(Progress("Starting"))
            self._thread = relay.start_thread(self._perform, work, stop)

    def stop(self) -> bool:
        """Stop the work, and say whether there was any."""
        with self.lock:
            stop, self._stop = self._stop, None
            if stop:
                stop.set()
                self._on_progress(None)
            return stop is not None

    def wait(self) -> None:
        if self._thread:
            relay.join(self._thread)

    def _perform(self, work: Work, stop: threading.Event) -> None:
        def publish(change: Callable[[], None]) -> None:
            with self.lock:
                if self._stop is stop:
                    change()

        thread_stop.set(stop)
        try:
            work(ProgressMonitor(lambda progress: publish(lambda: self._on_progress(progress)), stop), publish)
        except Stopped:
            pass
        except Exception as error:
            # Nothing else would show it: a thread's traceback never reaches the notebook.
            with self.lock:
                if self._stop is stop:
                    self._on_error(error)
        with self.lock:
            if self._stop is stop:
                self.stop()
