"""The editor with its tabs, its drafts and its Reset button."""

import functools
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ipywidgets as widgets

from workbench.core.finding import Finding
from workbench.core.operation import Variant
from workbench.ops.sources import text_of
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
from workbench.ui.widgets.controls import button
from workbench.ui.widgets.earlier_texts import EarlierTexts
from workbench.ui.widgets.editor import Editor

KERNEL = "kernel"
"""The name of the source's tab."""


@dataclass(frozen=True)
class Document:
    """What one tab of the editor holds."""

    tab: str
    file: str
    """The name of its draft."""
    original: str
    title: str = ""
    language: str = "cuda"


def source_document(operation: str, variant: Variant) -> Document:
    title = variant.name if isinstance(variant.source, str) else "/".join(Path(variant.source).parts[-2:])
    return Document(KERNEL, draft_name(operation, variant), text_of(variant), title)


class SourcePane:
    def __init__(
        self, operation: str, opens_drafts: bool, on_edit: Callable[[], None], on_run: Callable[[], None]
    ) -> None:
        self._operation, self._opens_drafts, self._on_edit = operation, opens_drafts, on_edit
        self._documents: dict[str, Document] = {}
        self.tab = KERNEL
        self._buttons: dict[str, Any] = {}
        self._marks: dict[str, list[Finding]] = {}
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
        self.label, self.problem, self.footer = widgets.HTML(), widgets.HTML(), widgets.HTML()
        self.earlier, self._tabs = EarlierTexts(self._restore), widgets.Box().add_class("kw-tabs").add_class("kw-files")
        below = widgets.VBox([self.footer, self.problem, self.earlier.widget])
        self.widget = widgets.VBox([self._tabs, self.editor, below])

    def open(self, variant: Variant) -> None:
        self.open_tabs([source_document(self._operation, variant)])

    def open_tabs(self, documents: Sequence[Document]) -> None:
        """Show these, the source first. The tab that was open stays so, if one of them has its name."""
        new = [each for each in documents if each not in self._documents.values()]
        self._documents = {each.tab: each for each in documents}
        self.choose(self.tab if self.tab in self._documents else KERNEL)
        for each in new:
            if self._passes_over(each.file):
                self._pass_over(each)

    def document(self, tab: str) -> Document:
        if tab not in self._documents:
            raise ValueError(f"The editor has no tab {tab!r}. It has {', '.join(self._documents)}.")
        return self._documents[tab]

    def choose(self, tab: str) -> None:
        self.tab, document = tab, self._documents[tab]
        if document.file != self.editor.file:
            text = self.text(document)
            with self.editor.hold_sync():
                self.editor.language = document.language
                self.editor.show(document.file, text)
                self.editor.mark(self._marks.get(document.file, ()))
        self._refresh()

    def mark(self, tab: str, findings: Iterable[Finding]) -> None:
        """Mark lines of a tab, if there is such a one, until it is next edited."""
        if tab not in self._documents:
            return
        file = self._documents[tab].file
        self._marks[file] = list(findings)
        if file == self.editor.file:
            self.editor.mark(self._marks[file])

    def show(self, text: str, document: Document | None = None) -> None:
        """Show a text in place of a draft, by default the source's. The draft stays on disk until this is edited."""
        file = (document := document or self._documents[KERNEL]).file
        self._unsaved[file], self._last_seen[file], self._given[file] = text, None, {text: time.time()}
        self._originals.setdefault(file, document.original)
        if file == self.editor.file:
            self.editor.show(file, text)
        self._refresh()
        self._pass_over(document)

    def write(self, document: Document, text: str) -> None:
        """Change a tab's text as if it had been typed."""
        if text != self.text(document):
            if document.file == self.editor.file:
                self.editor.show(document.file, text)
            self._edited(document.file, text)

    def replace(self, document: Document, text: str) -> None:
        """Like `write`, but an edit that it replaces goes under Earlier texts."""
        if self.edit_of(document) not in (None, text):
            self._set_aside(document.file, self.text(document))
        self.write(document, text)

    def forget(self, documents: Iterable[Document]) -> None:
        """Drop edits that are now stored elsewhere."""
        for each in documents:
            self.write(each, each.original)

    def resume(self, typed: Mapping[str, str]) -> None:
        """Bring back what an earlier pane had typed, whatever the drafts have become since."""
        self.typed, self._unsaved = dict(typed), self._unsaved | dict(typed)
        self._last_seen |= typed
        if (file := self.editor.file) in typed:
            self.editor.show(file, typed[file])
            self.problem.value = ""
            self._refresh()
            self._pass_over(self._documents[self.tab])

    def _pass_over(self, document: Document) -> None:
        self._passed_over[document.file] = self._stored(document.file)
        if self._passed_over[document.file] not in (None, self.text(document)):
            name = document.title if document.file.startswith("own") else document.file
            self._warn(f"You have a draft of {name}, which this cell does not open. It is under Earlier texts.")

    @property
    def edit(self) -> str | None:
        """The source's text, unless it is the original."""
        return self.edit_of(self._documents[KERNEL]) if self._documents else None

    @property
    def edits(self) -> dict[str, str]:
        """The text of each tab that is edited."""
        return {tab: text for tab, each in self._documents.items() if (text := self.edit_of(each)) is not None}

    def edit_of(self, document: Document) -> str | None:
        return None if (text := self.text(document)) == self._originals[document.file] else text

    def text(self, document: Document) -> str:
        file = document.file
        original = self._originals.setdefault(file, document.original)
        if file == self.editor.file:
            return self.editor.text
        if (draft := self._unsaved.get(file)) is None and not self._passes_over(file):
            # A tab beside the open one keeps the text that it has shown, whatever another panel has saved since.
            is_held = file in self._last_seen and any(each.file == file for each in self._documents.values())
            draft = self._last_seen[file] = self._last_seen[file] if is_held else self._stored(file)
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
        self._marks.pop(file, None)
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
        self._set_aside(file, self.editor.text)
        self.editor.show(file, text)
        self._edited(file, text)

    def _set_aside(self, file: str, text: str) -> None:
        try:
            self._save(file, text)
            set_aside(file)
        except OSError:
            if text != self._originals[file]:
                self._given.setdefault(file, {})[text] = time.time()

    def _refresh(self) -> None:
        file, text = self.editor.file, self.editor.text
        edited, title = text != self._originals[file], self._documents[self.tab].title
        self.label.value = tag("span", "kw-quiet", f"{title} ", tag("span", "kw-chip", "edited") if edited else "")
        self.earlier.show(self._given.get(file, {}) | saved_texts(file), text)
        self.reset.description = "Undo reset" if file in self._before_reset else "Reset"
        self.reset.disabled = not edited and file not in self._before_reset
        edits = self.edits
        for tab in self._documents:
            if tab not in self._buttons:
                self._buttons[tab] = button(tab, "", functools.partial(self._clicked, tab)).add_class("kw-group")
            for name, is_so in (("kw-open", tab == self.tab), ("kw-edited", tab in edits)):
                (self._buttons[tab].add_class if is_so else self._buttons[tab].remove_class)(name)
        self._tabs.children = [self._buttons[tab] for tab in self._documents]
        self._tabs.layout.display = None if len(self._documents) > 1 else "none"

    def _clicked(self, tab: str) -> None:
        self.choose(tab)
        self._on_edit()

    def _warn(self, message: str, of_saving: bool = False) -> None:
        self._warns_of_saving = of_saving
        self.problem.value = tag("div", "", tag("span", "kw-chip kw-alert", "draft"), f" {message}")
