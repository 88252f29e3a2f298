"""The unseen part of every live output, which deals with whatever differs from one front end to the next."""

from collections.abc import Callable, Iterator
from typing import Any, Literal

import anywidget
import traitlets

from workbench.ui import relay
from workbench.ui.pages import still
from workbench.ui.pages.markup import STATIC


class PageLink(anywidget.AnyWidget):
    """Learns which front end shows the output, hides its still copy there, and has Colab's page ask for news."""

    _esm = (STATIC / "page_link.js").read_text(encoding="utf-8")
    _css = (STATIC / "hosts.css").read_text(encoding="utf-8")

    copy_class = traitlets.Unicode().tag(sync=True)

    def __init__(self, copy_class: str, on_load: Callable[[], None]) -> None:
        super().__init__(copy_class=copy_class, layout={"display": "none"})
        self.host: Literal["lab", "other"] | None = "other" if relay.in_colab() else None
        """`lab` is JupyterLab or Notebook 7. None until a page says, as in an export."""
        self._on_load, self._relay, self._is_asking = on_load, relay.installed(), False
        self.on_msg(self._receive)
        if self._relay:
            self._relay.listeners.add(self)

    def write(self, shown: Any, bundles: dict[int, still.Bundle]) -> None:
        """Write a still copy into JupyterLab's notebook, since a reloaded page ignores display updates."""
        self.send({"widget": shown.model_id, "bundles": bundles, "metadata": still.PICTURE_SIZE})

    def resend(self, shown: Any) -> None:
        """Colab's page builds widgets from a snapshot of their state, and may miss what changes while it does."""
        if self._relay:
            with self._relay.lock:  # so that no thread's newer value gets ahead
                for each in _with_its_parts(shown):
                    each.send_state([key for key in each.keys if key not in ("_esm", "_css")])

    def wake(self) -> None:
        if not self._is_asking:
            self._is_asking = True
            self.send({"ask": True})

    def _receive(self, _widget: object, message: dict[str, Any], _buffers: object) -> None:
        if "host" in message:
            self.host = "lab" if message["host"] == "lab" else "other"
            self._on_load()
        # Each question waits for its answer, so that none pile up behind a running cell.
        self._is_asking = False
        if self._relay and self._relay.flush():
            self.wake()


def _with_its_parts(widget: Any) -> Iterator[Any]:
    yield from (widget, widget.layout)
    for child in getattr(widget, "children", ()):
        yield from _with_its_parts(child)
