"""A list of the texts that were set aside, to read and to restore."""

import time
from collections.abc import Callable, Mapping

import ipywidgets as widgets

from workbench.ui.pages.markup import tag
from workbench.ui.widgets.controls import button, labelled


class EarlierTexts:
    def __init__(self, on_restore: Callable[[str], None]) -> None:
        self.menu = labelled(widgets.Dropdown, "", "auto", tooltip="Earlier texts")
        self.restore = button("Restore", "The present text is kept too", lambda: on_restore(self.menu.value))
        self._preview = widgets.HTML()
        self.widget = widgets.VBox([widgets.Box([self.menu, self.restore]).add_class("kw-row"), self._preview])
        self.widget.add_class("kw-earlier")
        self.menu.observe(lambda _: self._show_chosen(), "value")
        self.show({}, "")

    def show(self, saved_at: Mapping[str, float], present: str) -> None:
        """List these texts, the newest first, but for the one in the editor."""
        texts = sorted(saved_at.keys() - {present}, key=lambda each: -saved_at[each])
        options = [(f"Earlier texts ({len(texts)})", None)] + [
            (f"{number}. {time.strftime('%d %b, %H:%M', time.localtime(saved_at[text]))}", text)
            for number, text in enumerate(texts, start=1)
        ]
        if tuple(options) != self.menu.options:
            self.menu.options, self.menu.index = options, 0
        self.widget.layout.display = None if texts else "none"
        self._show_chosen()

    def _show_chosen(self) -> None:
        text = self.menu.value
        self._preview.value = "" if text is None else tag("pre", "", text)
        self.restore.layout.display = "none" if text is None else None
