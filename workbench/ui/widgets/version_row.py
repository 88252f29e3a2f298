"""The fields for a launch's block, grid and shared memory, and those that keep and remove versions."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import ipywidgets as widgets

from workbench.ui.widgets.controls import button, labelled

_FIELDS = {"block": ("block", 130), "grid": ("grid", 200), "shared": ("shared bytes", 90)}
_WIDEST = 460


class VersionRow:
    def __init__(
        self,
        on_formula: Callable[[str, str], None],
        on_infer: Callable[[], None],
        on_keep: Callable[[str], None],
        on_remove: Callable[[], None],
        on_restore: Callable[[int], None],
    ) -> None:
        self._updating = False
        self.formulas = {
            name: labelled(widgets.Text, label, "auto", continuous_update=False).add_class("kw-formula")
            for name, (label, _) in _FIELDS.items()
        }
        for name, field in self.formulas.items():
            self._on_change(field, functools.partial(on_formula, name))
        self.infer = button("Infer", "Work the launch out again from this kernel's indices", on_infer)
        self.name = labelled(widgets.Text, "keep as", "130px", continuous_update=False)
        self.keep = button(
            "Keep", "Add this text, launch and these macros to your ladder", lambda: on_keep(self._taken_name())
        )
        self.remove = button("Remove", "Take this version out of the ladder. It can be restored", on_remove)
        self.removed = labelled(widgets.Dropdown, "removed", "auto")
        self._on_change(self.removed, on_restore)
        keeping = widgets.Box([self.name, self.keep, self.remove, self.removed]).add_class("kw-row")
        self.said = widgets.HTML().add_class("kw-said")
        parts = [*self.formulas.values(), self.infer, self.said, keeping.add_class("kw-keeping")]
        self.widget = widgets.Box(parts).add_class("kw-row")

    def show_formulas(self, formulas: Mapping[str, str]) -> None:
        self._updating = True
        for name, field in self.formulas.items():
            field.value = formulas[name]
            field.layout.width = f"{min(_WIDEST, max(_FIELDS[name][1], 8 * len(formulas[name]) + 22))}px"
        self._updating = False

    def show_versions(self, suggested: str, removed: Sequence[str]) -> None:
        """`removed` are the labels of the versions that can be restored."""
        self._updating, self.name.placeholder = True, suggested
        self.removed.options = [("Restore…", None), *reversed(list(zip(removed, range(len(removed)), strict=True)))]
        self.removed.index, self.removed.layout.display = 0, None if removed else "none"
        self._updating = False

    def _on_change(self, field: Any, action: Callable[[Any], None]) -> None:
        field.observe(lambda change: None if self._updating or change.new is None else action(change.new), "value")

    def _taken_name(self) -> str:
        return str(self.name.value.strip() or self.name.placeholder)
