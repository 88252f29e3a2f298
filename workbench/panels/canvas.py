"""HTML that reports clicks on its pictures and links, and lights up the lines that belong together."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import anywidget
import traitlets

_HERE = Path(__file__).parent


class Canvas(anywidget.AnyWidget):
    _esm = (_HERE / "canvas.js").read_text(encoding="utf-8")
    _css = (_HERE / "panel.css").read_text(encoding="utf-8")

    value = traitlets.Unicode().tag(sync=True)

    def __init__(self, on_click: Callable[[dict[str, Any]], None]) -> None:
        super().__init__()
        self.on_msg(lambda _widget, message, _buffers: on_click(message))
