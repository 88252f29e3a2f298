"""The tabs that a panel's editor has for each variant, and the operation that their edits amount to."""

import contextlib
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from workbench.core.operation import Operation, Variant, traits_of
from workbench.core.request import RunRequest
from workbench.ops.choosing import kernels_of
from workbench.ops.editing.launch_text import LAUNCH, BadLine
from workbench.ops.editing.variants import edited, headers_of, launch_text
from workbench.ops.jobs import described_launches
from workbench.ops.own.arguments import ARGUMENTS
from workbench.ops.own.ladder import OwnLadder
from workbench.ops.own.versions import Version
from workbench.ops.sizes import with_derived
from workbench.ops.sources import folders_of, is_shipped
from workbench.ui.drafts import digest_of, launch_name, version_draft_name
from workbench.ui.widgets.source_pane import KERNEL, Document, SourcePane, source_document

_MOST_REMEMBERED = 8


class VariantEdits:
    """Of an operation. A header's edits serve all its variants, as the file would."""

    def __init__(self, operation: Operation, pane: SourcePane) -> None:
        self._base, self._pane = operation, pane
        self._made: dict[str, Operation] = {}

    def documents(self, which: str) -> list[Document]:
        """A variant's tabs, by its name."""
        variant, source = self._variant(which), self._source(which)
        name, launch = self._base.name, launch_text(self._base, variant)
        own = f"own/{name}/{digest_of(variant.name + launch)}"
        file = f"{name}/{launch_name(variant)}.launch" if is_shipped(variant) else f"{own}.launch"

        def header(tab: str, text: str) -> Document:
            file = f"{name}/headers/{tab}" if is_shipped(variant) else f"own/{name}/{digest_of(tab + text)}.cuh"
            return Document(tab, file, text, tab)

        launching = [Document(LAUNCH, file, launch, f"{variant.name}'s launch", "formulas")] * ("block =" in launch)
        return [source, *launching, *self._headers(source, folders_of(variant), {}, header)]

    def sources(self) -> dict[str, str]:
        return {name: self._pane.text(self._source(name)) for name in self._names()}

    def with_drafts(self) -> list[str]:
        return [name for name in self._names() if self._edits_of(name).keys() - {ARGUMENTS}]

    def operation(self) -> Operation:
        """The operation with its launches and headers edited. The same edits give the same object."""
        edits = {name: self._edits_of(name) for name in self._names()}
        if not (edits := {name: each for name, each in edits.items() if each.keys() - {KERNEL}}):
            return self._base

        def with_edits(variant: Variant) -> Variant:
            texts = dict(edits.get(variant.name, {}))
            return edited(self._base, variant, texts.pop(KERNEL, self._source(variant.name).original), texts)

        variants = (with_edits(each) if isinstance(each, Variant) else each for each in self._base.variants)
        return self._remembered(edits, lambda: replace(self._base, variants=tuple(variants)))

    def check_launch(self, request: RunRequest) -> None:
        """Raise what is wrong with the formulas of a request's launch."""
        if LAUNCH in traits_of(request.variant).texts:
            described_launches(request.variant, with_derived(request.operation, request.values))

    def _names(self) -> list[str]:
        return [each.name for each in kernels_of(self._base)]

    def _variant(self, name: str) -> Variant:
        return next(each for each in kernels_of(self._base) if each.name == name)

    def _source(self, name: str) -> Document:
        return source_document(self._base.name, self._variant(name))

    def _edits_of(self, name: str) -> dict[str, str]:
        return {each.tab: text for each in self.documents(name) if (text := self._pane.edit_of(each)) is not None}

    def _headers(
        self, source: Document, folders: Sequence[Path], kept: Mapping[str, str], make: Callable[[str, str], Document]
    ) -> list[Document]:
        """A document for each header that the source includes, and that those include as they are edited."""
        found: dict[str, Document] = {}
        with contextlib.suppress(OSError, ValueError):  # the compiler will say why a header cannot be read
            while True:
                texts = {tab: self._pane.text(each) for tab, each in found.items()}
                changed = {tab: text for tab, text in texts.items() if text != found[tab].original or tab in kept}
                headers = headers_of(self._pane.text(source), folders, changed)
                if headers.keys() <= found.keys():
                    break
                found |= {tab: make(tab, kept.get(tab, text)) for tab, text in headers.items()}
                if not any(self._pane.edit_of(each) is not None or tab in kept for tab, each in found.items()):
                    break
        return list(found.values())

    def _remembered(self, edits: object, make: Callable[[], Operation]) -> Operation:
        key = json.dumps(edits)
        made = self._made.pop(key, None)
        # The copies of edited headers are in the cache, which may be deleted at any time.
        if not made or not all(folder.is_dir() for each in kernels_of(made) for folder in traits_of(each).folders):
            made = make()
        self._made = dict(list(self._made.items())[-_MOST_REMEMBERED:]) | {key: made}
        return made


class VersionEdits(VariantEdits):
    """Of a user's kernel. Each version has its own launch and headers, and all have the same arguments."""

    def __init__(self, ladder: OwnLadder, operation: Operation, pane: SourcePane) -> None:
        super().__init__(operation, pane)
        self.ladder = ladder
        self.arguments = self._document("", ARGUMENTS, ladder.arguments, "every version's arguments", "formulas")

    def documents(self, which: str) -> list[Document]:
        version = self.version(which)
        source, name = self._source(which), version.name
        launch = self._document(name, LAUNCH, version.texts[LAUNCH], f"{name}'s launch", "formulas")
        folders = self.ladder.description.call.program.include_folders
        headers = self._headers(source, folders, version.texts, lambda tab, text: self._document(name, tab, text, tab))
        return [source, launch, self.arguments, *headers]

    def version(self, name: str) -> Version:
        return next(each for each in self.ladder.versions if each.name == name)

    def drafts(self) -> dict[str, Version]:
        """Each version that is edited, as it would be kept."""
        return dict(self._drafts())

    def as_edited(self) -> OwnLadder:
        return replace(self.ladder, arguments=self._pane.text(self.arguments))

    def operation(self) -> Operation:
        ladder, drafts = self.as_edited(), self.drafts()
        texts = [[each.name, each.source, each.texts, each.settings] for each in (*ladder.versions, *drafts.values())]
        return self._remembered([ladder.arguments, texts], lambda: ladder.builder(drafts).operation())

    def _drafts(self) -> Iterator[tuple[str, Version]]:
        for version in self.ladder.versions:
            if (edits := self._edits_of(version.name)).keys() - {ARGUMENTS}:
                texts = {tab: text for tab, text in edits.items() if tab not in (KERNEL, ARGUMENTS)}
                source = edits.get(KERNEL, version.source)
                yield version.name, replace(version, source=source, texts={**version.texts, **texts})

    def _names(self) -> list[str]:
        return [each.name for each in self.ladder.versions]

    def _source(self, name: str) -> Document:
        return self._document(name, KERNEL, self.version(name).source, name)

    def _document(self, version: str, tab: str, text: str, title: str, language: str = "cuda") -> Document:
        return Document(tab, version_draft_name(self.ladder.name, version, tab, text), text, title, language)


def bad_line(error: ValueError) -> BadLine | None:
    return next((each for each in (error, error.__cause__) if isinstance(each, BadLine)), None)


def to_check(error: ValueError) -> str:
    return f"Check the {blamed.tab}" if (blamed := bad_line(error)) else "Check the sizes"
