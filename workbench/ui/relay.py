"""Passes what a panel's threads send on to the notebook's own thread, since Colab's page takes messages from no other.

A thread's messages are held. While any such thread lives, the page asks for them: see `widgets/page_link.py`.
"""

import contextvars
import functools
import itertools
import sys
import threading
from collections.abc import Callable, Hashable
from typing import Any, Protocol
from weakref import WeakSet

from workbench.ui import cells

_FOR_THE_PAGE = ("comm_open", "comm_msg", "comm_close", "display_data", "update_display_data")
_FLUSH_SECONDS = 0.2


class Listener(Protocol):
    def wake(self) -> None:
        """Tell the page to start asking."""


class Relay:
    """Stands in front of a session's `send`, which is the one place that every widget and every output goes through."""

    def __init__(self, send: Callable[..., Any], current_request: Callable[[], Any]) -> None:
        self._send, self._current_request = send, current_request
        self.lock, self._numbers = threading.RLock(), itertools.count()
        self._held: dict[Hashable, tuple[Any, Any, tuple[Any, ...], dict[str, Any]]] = {}
        self._threads = WeakSet[threading.Thread]()
        self.listeners = WeakSet[Listener]()

    def hold_for(self, thread: threading.Thread) -> None:
        """Hold this thread's messages from now on. Those of the user's own threads go their usual way."""
        if thread is not threading.main_thread():
            with self.lock:
                self._threads.add(thread)

    def send(self, stream: Any, message: Any, *arguments: Any, **options: Any) -> Any:
        is_built = isinstance(message, dict)
        if (message["header"]["msg_type"] if is_built else message) in _FOR_THE_PAGE:
            if threading.current_thread() in self._threads:
                content = message["content"] if is_built else options.get("content", next(iter(arguments), {}))
                with self.lock:
                    self._held.pop(key := _what_it_sets(content) or next(self._numbers), None)
                    self._held[key] = stream, message, arguments, options
                return None
            self.flush()  # or an older value would arrive after this one
        return self._send(stream, message, *arguments, **options)

    def flush(self) -> bool:
        """On the notebook's thread, send what is held as part of the present request. Says whether more may come."""
        if threading.current_thread() is not threading.main_thread():
            return True
        with self.lock:
            is_working = any(each.is_alive() for each in self._threads)
            held, self._held = self._held, {}
        for stream, message, arguments, options in held.values():
            if isinstance(message, dict):
                self._send(stream, message | {"parent_header": self._current_request()["header"]}, **options)
            else:
                self._send(stream, message, *arguments, **options | {"parent": self._current_request()})
        return is_working or bool(held)


def _what_it_sets(content: dict[str, Any]) -> Hashable:
    """Equal for messages of which only the last matters, so that little is held for a page that has been closed."""
    if display_id := content.get("transient", {}).get("display_id"):
        return str(display_id)
    data = content.get("data", {})
    return (content["comm_id"], *data["state"]) if data.get("method") == "update" else None


def in_colab() -> bool:
    return "google.colab" in sys.modules


def installed() -> Relay | None:
    """The kernel's relay, put in place when first asked for. None where the page hears threads by itself."""
    if not (in_colab() and (kernel := getattr(cells.shell(), "kernel", None))):
        return None
    return _relay_of(kernel)


@functools.cache
def _relay_of(kernel: Any) -> Relay:
    relay = Relay(kernel.session.send, kernel.get_parent)
    kernel.session.send = relay.send
    return relay


def start_thread(target: Callable[..., None], *arguments: Any) -> threading.Thread:
    """Start a thread that may change the page.

    It gets a copy of the caller's context, without which ipykernel 7.0 raises LookupError at each change.
    """
    thread = threading.Thread(target=contextvars.copy_context().run, args=(target, *arguments), daemon=True)
    if relay := installed():
        relay.hold_for(thread)
    thread.start()
    for each in list(relay.listeners) if relay else ():
        each.wake()
    return thread


def join(thread: threading.Thread) -> None:
    """Wait for such a thread. The page cannot ask for its messages while a cell runs, so they are sent unasked."""
    relay = installed()
    while thread.is_alive():
        thread.join(_FLUSH_SECONDS)  # on Windows, an interrupt cannot end a wait that has no limit
        if relay:
            relay.flush()
