"""A widget in a notebook, with a still copy of itself that outlives the kernel."""

import threading
import uuid
from typing import Any

import anywidget

from workbench.ui import cells
from workbench.ui.pages import still
from workbench.ui.pages.markup import STATIC


class _StillWriter(anywidget.AnyWidget):
    """Writes a still copy into the notebook, where the front end allows. A reloaded page ignores display updates."""

    _esm = (STATIC / "still_writer.js").read_text(encoding="utf-8")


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
        self._writer: _StillWriter | None = None
        self._writer_has_answered = False

    def _page(self) -> str:
        """What it shows now, as HTML."""
        raise NotImplementedError

    def _summary(self) -> str:
        raise NotImplementedError

    def _attachments(self) -> still.Bundle:
        """What the still copy keeps for programs to read."""
        return {}

    def _ipython_display_(self) -> None:
        if not getattr(cells.shell(), "kernel", None):  # a terminal has no use for widgets
            print(self._summary())
            return
        self._cells.add(cells.running.id)
        cells.shell().display_pub.publish(self._widget.add_class("kw-live")._repr_mimebundle_() | {"text/plain": ""})
        self._publish(update=False)
        if self._writer is None:
            self._writer = _StillWriter()
            self._writer.on_msg(lambda *_: self._catch_up())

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
            text = still.text_of(page, self._summary(), True) | self._attachments()
            bundles = [text, still.picture_of(page) or {"text/plain": ""}]
            self._kept = page, bundles
            changed = {number: bundle for number, bundle in enumerate(bundles) if bundle not in old}
            if update and self._writer_has_answered:
                self._write(changed)
                return
            for number, bundle in changed.items():
                transient = {"display_id": f"{self._display_id}-{number}"}
                cells.shell().display_pub.publish(bundle, still.PICTURE_SIZE, transient=transient, update=update)

    def _catch_up(self) -> None:
        """A page has loaded the writer, perhaps beside a copy that was saved some time ago."""
        with self._keeping:
            self._writer_has_answered = True
            self._write(dict(enumerate(self._kept[1] if self._kept else ())))

    def _write(self, bundles: dict[int, still.Bundle]) -> None:
        assert self._writer
        self._writer.send({"widget": self._widget.model_id, "bundles": bundles, "metadata": still.PICTURE_SIZE})
