"""The editor with its drafts, its Reset button and the headers that the source includes."""

import contextlib
from collections.abc import Callable

import ipywidgets as widgets

from workbench.compiler.text import included_files
from workbench.model.folders import KERNELS
from workbench.ops.operation import Variant
from workbench.panels.drafts import UnreadableDraft, discard_draft, load_draft, save_draft
from workbench.panels.editor import Editor
from workbench.panels.markup import tag


class SourcePane:
    def __init__(self, on_edit: Callable[[], None], on_run: Callable[[], None]) -> None:
        self._on_edit = on_edit
        self._originals: dict[str, str] = {}
        self._unsaved: dict[str, str] = {}
        self._before_reset: dict[str, str] = {}
        self.editor = Editor(self._edited, on_run)
        self.reset = widgets.Button()
        self.reset.on_click(lambda _: self._reset_or_restore())
        self.label, self.problem, self._headers = widgets.HTML(), widgets.HTML(), widgets.HTML()
        self.widget = widgets.VBox([self.editor, widgets.VBox([self.problem, self._headers])])

    def open(self, variant: Variant) -> None:
        if variant.file != self.editor.file:
            self.editor.show(variant.file, self.text_of(variant))
            self._refresh()

    def text_of(self, variant: Variant) -> str:
        file = variant.file
        original = self._originals.setdefault(file, variant.source)
        if file == self.editor.file:
            return self.editor.text
        draft = self._unsaved.get(file)
        try:
            draft = load_draft(file) if draft is None else draft
        except (UnreadableDraft, OSError) as error:
            self._warn(str(error))
        return original if draft is None else draft

    def _edited(self, file: str, text: str) -> None:
        if file not in self._originals:
            return
        self._before_reset.pop(file, None)
        try:
            if text == self._originals[file]:
                discard_draft(file)
            else:
                save_draft(file, text)
        except OSError as error:
            self._unsaved[file] = text
            self._warn(f"Your edit could not be saved ({error}). It lasts until the notebook's kernel stops.")
        else:
            if self._unsaved.pop(file, None) is not None:
                self.problem.value = ""
        self._refresh()
        self._on_edit()

    def _reset_or_restore(self) -> None:
        file, text = self.editor.file, self.editor.text
        restoring = file in self._before_reset
        self.editor.show(file, self._before_reset[file] if restoring else self._originals[file])
        self._edited(file, self.editor.text)
        if not restoring:
            self._before_reset[file] = text
            self._refresh()

    def _refresh(self) -> None:
        file, text = self.editor.file, self.editor.text
        edited = text != self._originals[file]
        self.label.value = tag("span", "kw-quiet", f"{file} ", tag("span", "kw-chip", "edited") if edited else "")
        self.reset.description = "Undo reset" if file in self._before_reset else "Reset"
        self.reset.disabled = not edited and file not in self._before_reset
        with contextlib.suppress(OSError, ValueError):
            self._headers.value = "".join(
                tag("details", "", tag("summary", "", path.relative_to(KERNELS).as_posix()), tag("pre", "", contents))
                for path, contents in included_files(text).items()
                if path.is_relative_to(KERNELS)
            )

    def _warn(self, message: str) -> None:
        self.problem.value = tag("div", "", tag("span", "kw-chip kw-alert", "draft"), f" {message}")
