"""The editor with its drafts, its Reset button and the headers that the source includes."""

import contextlib
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import ipywidgets as widgets

from workbench.compiler.source.text import included_files
from workbench.core.operation import Variant
from workbench.ops.sources import text_of
from workbench.system.folders import KERNELS
from workbench.system.locks import saving
from workbench.ui.drafts import (
    UnreadableDraft,
    discard_draft,
    draft_name,
    load_draft,
    save_draft,
    saved_texts,
    set_aside,
)
from workbench.ui.pages.markup import tag
from workbench.ui.widgets.earlier_texts import EarlierTexts
from workbench.ui.widgets.editor import Editor


class SourcePane:
    def __init__(
        self, operation: str, opens_drafts: bool, on_edit: Callable[[], None], on_run: Callable[[], None]
    ) -> None:
        self._operation, self._opens_drafts, self._on_edit, self._title = operation, opens_drafts, on_edit, ""
        self._originals: dict[str, str] = {}
        self._unsaved: dict[str, str] = {}
        self._last_seen: dict[str, str | None] = {}
        """What this pane last read from each draft, or wrote to it."""
        self._passed_over: dict[str, str | None] = {}
        """The drafts that this pane knew of and did not open."""
        self.typed: dict[str, str] = {}
        """Each file's text, as it was last edited in this pane."""
        self._given: dict[str, dict[str, float]] = {}
        """Earlier texts that are not on disk: the cell's source, and any that could not be set aside."""
        self._before_reset: dict[str, str] = {}
        self._warns_of_saving = False
        self.editor = Editor(self._edited, on_run)
        self.reset = widgets.Button()
        self.reset.on_click(lambda _: self._reset_or_restore())
        self.label, self.problem, self._headers = widgets.HTML(), widgets.HTML(), widgets.HTML()
        self.earlier = EarlierTexts(self._restore)
        self.widget = widgets.VBox([self.editor, widgets.VBox([self.problem, self.earlier.widget, self._headers])])

    def open(self, variant: Variant) -> None:
        if (file := draft_name(self._operation, variant)) != self.editor.file:
            self._title = variant.name if isinstance(variant.source, str) else "/".join(Path(variant.source).parts[-2:])
            self.editor.show(file, self.text_of(variant))
            self._refresh()
            if self._passes_over(file):
                self._pass_over(file)

    def show(self, text: str) -> None:
        """Show a text in place of the open file's draft, which stays on disk until this is edited."""
        file = self.editor.file
        self._unsaved[file], self._last_seen[file], self._given[file] = text, None, {text: time.time()}
        self.editor.show(file, text)
        self._refresh()
        self._pass_over(file)

    def resume(self, typed: Mapping[str, str]) -> None:
        """Bring back what an earlier pane had typed, whatever the drafts have become since."""
        self.typed, self._unsaved = dict(typed), self._unsaved | dict(typed)
        self._last_seen |= typed
        if (file := self.editor.file) in typed:
            self.editor.show(file, typed[file])
            self.problem.value = ""
            self._refresh()
            self._pass_over(file)

    def _pass_over(self, file: str) -> None:
        self._passed_over[file] = self._stored(file)
        if self._passed_over[file] not in (None, self.editor.text):
            self._warn(f"You have a draft of {file}, which this cell does not open. It is under Earlier texts.")

    def has_draft(self, variant: Variant) -> bool:
        return self.text_of(variant) != self._originals[draft_name(self._operation, variant)]

    @property
    def edit(self) -> str | None:
        """The editor's text, unless it is the original."""
        return None if self.editor.text == self._originals.get(self.editor.file, "") else self.editor.text

    def text_of(self, variant: Variant) -> str:
        file = draft_name(self._operation, variant)
        original = self._originals.setdefault(file, text_of(variant))
        if file == self.editor.file:
            return self.editor.text
        if (draft := self._unsaved.get(file)) is None and not self._passes_over(file):
            draft = self._last_seen[file] = self._stored(file)
        return original if draft is None else draft

    def _passes_over(self, file: str) -> bool:
        """Whether a stored draft is ignored. Edits made in this pane always come back."""
        return not self._opens_drafts and file not in self._last_seen

    def _stored(self, file: str) -> str | None:
        try:
            return load_draft(file)
        except (UnreadableDraft, OSError) as error:
            self._warn(str(error))
            return None

    def _save(self, file: str, text: str) -> None:
        with saving():
            if (stored := self._stored(file)) not in (None, text, self._last_seen.get(file)):
                set_aside(file)
                if stored != self._passed_over.get(file):
                    self._warn(f"Another panel had edited {file} too. Its text is under Earlier texts.")
            if text == self._originals[file]:
                discard_draft(file)
            else:
                save_draft(file, text)
        self._last_seen[file] = text

    def _edited(self, file: str, text: str) -> None:
        if file not in self._originals:
            return
        self._before_reset.pop(file, None)
        self.typed[file] = text
        try:
            self._save(file, text)
        except OSError as error:
            self._unsaved[file] = text
            self._warn(
                f"Your edit could not be saved ({error}). It lasts until the notebook's kernel stops.", of_saving=True
            )
        else:
            self._unsaved.pop(file, None)
            if self._warns_of_saving:
                self.problem.value, self._warns_of_saving = "", False
        self._refresh()
        self._on_edit()

    def _reset_or_restore(self) -> None:
        file, text = self.editor.file, self.editor.text
        if file in self._before_reset:
            self._restore(self._before_reset[file])
        else:
            self._restore(self._originals[file])
            self._before_reset[file] = text
            self._refresh()

    def _restore(self, text: str) -> None:
        """Put a text in the editor, and set aside the one that it replaces."""
        file, self.problem.value = self.editor.file, ""
        try:
            self._save(file, self.editor.text)
            set_aside(file)
        except OSError:
            if self.edit is not None:
                self._given.setdefault(file, {})[self.edit] = time.time()
        self.editor.show(file, text)
        self._edited(file, text)

    def _refresh(self) -> None:
        file, text = self.editor.file, self.editor.text
        edited = text != self._originals[file]
        self.label.value = tag(
            "span", "kw-quiet", f"{self._title} ", tag("span", "kw-chip", "edited") if edited else ""
        )
        self.earlier.show(self._given.get(file, {}) | saved_texts(file), text)
        self.reset.description = "Undo reset" if file in self._before_reset else "Reset"
        self.reset.disabled = not edited and file not in self._before_reset
        with contextlib.suppress(OSError, ValueError):
            self._headers.value = "".join(
                tag("details", "", tag("summary", "", path.relative_to(KERNELS).as_posix()), tag("pre", "", contents))
                for path, contents in included_files(text).items()
                if path.is_relative_to(KERNELS)
            )

    def _warn(self, message: str, of_saving: bool = False) -> None:
        self._warns_of_saving = of_saving
        self.problem.value = tag("div", "", tag("span", "kw-chip kw-alert", "draft"), f" {message}")
