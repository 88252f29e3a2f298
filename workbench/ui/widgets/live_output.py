"""A widget in a notebook, with a still copy of itself that outlives the kernel."""

import threading
import uuid
from typing import Any

from workbench.ui import cells
from workbench.ui.pages import still


class LiveOutput(cells.Stoppable):
    """Shown as three outputs: the widget, and the text and picture of its `_page`, which styles hide while it lives.

    They are apart because updating the widget's own output would draw it anew, under the hands of someone typing.
    """

    _widget: Any

    def __init__(self) -> None:
        super().__init__()
        self._display_id, self._keeping = uuid.uuid4().hex, threading.Lock()
        self._followed: list[Any] = []
        self._kept: tuple[str, list[still.Bundle]] | None = None

    def _page(self) -> str:
        """What it shows now, as HTML."""
        raise NotImplementedError

    def _summary(self) -> str:
        raise NotImplementedError

    def _ipython_display_(self) -> None:
        if not getattr(cells.shell(), "kernel", None):  # a terminal has no use for widgets
            print(self._summary())
            return
        self._cells.add(cells.running.id)
        cells.shell().display_pub.publish(self._widget.add_class("kw-live")._repr_mimebundle_() | {"text/plain": ""})
        self._publish(update=False)

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return self._widget._repr_mimebundle_(**options) | {"text/html": self._page(), "text/plain": self._summary()}

    def _keep_up_with(self, *widgets: Any) -> None:
        """Renew the still copy whenever one of these changes."""
        self._followed += widgets
        for each in widgets:
            each.observe(
                lambda _: self._publish(update=True) if self._kept else None, ["value", "text", "_dom_classes"]
            )

    def _keep_up_with_all_of(self, inner: "LiveOutput") -> None:
        self._keep_up_with(*inner._followed)

    def _gone(self) -> None:
        """The page has no view of it left, as after its cell was deleted."""
        if self._cells:
            self._stop()

    def _publish(self, update: bool) -> None:
        with self._keeping:
            page, (old_page, old) = self._page(), self._kept if update and self._kept else ("", [])
            if update and page == old_page:
                return
            bundles = [still.text_of(page, self._summary(), True), still.picture_of(page) or {"text/plain": ""}]
            self._kept = page, bundles
            for number, bundle in enumerate(bundles):
                if bundle not in old:
                    transient = {"display_id": f"{self._display_id}-{number}"}
                    cells.shell().display_pub.publish(bundle, still.PICTURE_SIZE, transient=transient, update=update)
