"""The CUDA editor's Python half."""

from collections.abc import Callable, Iterable
from typing import Any

import anywidget
import traitlets

from workbench.core.finding import Finding
from workbench.ui.pages.markup import STATIC


class Editor(anywidget.AnyWidget):
    _esm = (STATIC / "editor.js").read_text(encoding="utf-8")
    _css = (STATIC / "editor.css").read_text(encoding="utf-8") + (STATIC / "panel.css").read_text(encoding="utf-8")

    file = traitlets.Unicode().tag(sync=True)
    text = traitlets.Unicode().tag(sync=True)
    language = traitlets.Unicode("cuda").tag(sync=True)
    """Or "formulas", whose comments start with #."""
    # The page takes `text` only when this changes, so that an echo of an edit never overwrites typing.
    revision = traitlets.Int().tag(sync=True)
    marks = traitlets.List(traitlets.Dict()).tag(sync=True)

    def __init__(self, on_edit: Callable[[str, str], None], on_run: Callable[[], None]) -> None:
        super().__init__()
        self._on_edit, self._on_run = on_edit, on_run
        self.on_msg(self._receive)

    def show(self, file: str, text: str) -> None:
        if (file, text) != (self.file, self.text):
            with self.hold_sync():
                self.file, self.text, self.marks = file, text, []
                self.revision += 1

    def mark(self, findings: Iterable[Finding]) -> None:
        self.marks = [
            {"line": each.line, "severity": each.severity, "text": str(each)} for each in findings if each.line
        ]

    def _receive(self, _widget: object, message: dict[str, Any], _buffers: object) -> None:
        # Edits come as messages, which stay in order with clicks. Trait updates can be held back and overtaken.
        if message["type"] == "edit":
            if message["file"] == self.file:
                with self.hold_sync():
                    self.text, self.marks = message["text"], []
            self._on_edit(message["file"], message["text"])
        elif message["type"] == "run":
            self._on_run()
