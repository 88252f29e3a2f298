"""A widget in a notebook, with a still copy of itself that outlives the kernel."""

import threading
import uuid
from typing import Any

import ipywidgets as widgets

from workbench.ui import cells
from workbench.ui.pages import still
from workbench.ui.widgets.page_link import PageLink

_VIEW = "application/vnd.jupyter.widget-view+json"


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
        self._live_box: Any = None
        """What is displayed: the widget, and its link to the page."""
        self._page_link: PageLink | None = None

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
        # Colab names its manager of custom widgets on what goes through display_pub, and on nothing else.
        cells.shell().display_pub.publish(self._view_bundle() | {"text/plain": ""})
        self._publish(update=False)

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return self._view_bundle() | {"text/html": self._page(), "text/plain": self._summary()}

    def _view_bundle(self) -> dict[str, Any]:
        if self._page_link is None:
            self._page_link = PageLink(f"kw-copy-{self._display_id}", self._catch_up)
            self._live_box = widgets.VBox([self._widget, self._page_link]).add_class("kw-live")
        return {_VIEW: self._live_box.get_view_spec()}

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

    def _publish(self, update: bool, is_forced: bool = False) -> None:
        assert self._page_link
        with self._keeping:
            page, (old_page, old) = self._page(), self._kept if update and self._kept else ("", [])
            if update and page == old_page and not is_forced:
                return
            text = still.text_of(page, self._summary(), True) | self._attachments()
            bundles = [text, still.picture_of(page) or {"text/plain": ""}]
            if self._page_link.host == "other":
                bundles = [still.with_class(each, self._page_link.copy_class) for each in bundles]
            self._kept = page, bundles
            changed = {number: bundle for number, bundle in enumerate(bundles) if bundle not in old}
            if update and self._page_link.host == "lab":
                self._page_link.write(self._live_box, changed)
                return
            for number, bundle in changed.items():
                transient = {"display_id": f"{self._display_id}-{number}"}
                cells.shell().display_pub.publish(bundle, still.PICTURE_SIZE, transient=transient, update=update)

    def _catch_up(self) -> None:
        """A page has loaded the link, perhaps beside a copy that was saved some time ago."""
        assert self._page_link
        self._page_link.resend(self._widget)
        if self._kept and self._page_link.host == "lab":
            with self._keeping:
                self._page_link.write(self._live_box, dict(enumerate(self._kept[1])))
        elif self._kept:
            self._publish(update=True, is_forced=True)
