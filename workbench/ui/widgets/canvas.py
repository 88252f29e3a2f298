"""HTML that reports clicks on its pictures and links, and lights up the lines that belong together."""

from collections.abc import Callable
from typing import Any

import anywidget
import traitlets

from workbench.ui.pages.markup import STATIC


class Canvas(anywidget.AnyWidget):
    _esm = (STATIC / "canvas.js").read_text(encoding="utf-8")
    _css = (STATIC / "panel.css").read_text(encoding="utf-8")

    value = traitlets.Unicode().tag(sync=True)

    def __init__(self, on_click: Callable[[dict[str, Any]], None]) -> None:
        super().__init__()
        self.on_msg(lambda _widget, message, _buffers: on_click(message))
