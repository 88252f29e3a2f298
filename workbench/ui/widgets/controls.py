"""The widgets that choose sizes, parameters and a variant, built from an operation's description."""

from collections.abc import Callable, Container
from typing import Any

import ipywidgets as widgets

from workbench.core.operation import Operation, Values, listed
from workbench.ops.choosing import find_variant
from workbench.ops.sizes import checked_values
from workbench.ops.typed_sizes import parse_size

_OWN_SIZES = -1


class Controls:
    def __init__(self, operation: Operation, variant: str, values: Values, on_change: Callable[[], None]) -> None:
        self._operation, self._on_change, self._updating = operation, on_change, False
        self._presets = list(operation.presets.values())
        presets = [("your own sizes", _OWN_SIZES), *((label, index) for index, label in enumerate(operation.presets))]
        self.preset = labelled(widgets.Dropdown, "preset", "auto", options=presets)
        # One change when the field is left: a change per key could still be queued when Run is clicked.
        self.sizes = {
            name: labelled(
                widgets.Text, name, self._width(name, values), value=str(values[name]), continuous_update=False
            )
            for name in operation.sizes
        }
        self.parameters = {
            name: labelled(widgets.ToggleButtons, name.upper(), "auto", options=list(each.choices), value=values[name])
            for name, each in operation.parameters.items()
        }
        self._variants = [(listed(each), each.name) for each in (*operation.variants, find_variant(operation, "auto"))]
        self.variant = labelled(widgets.Dropdown, "variant", "auto", options=self._variants, value=variant)
        fields = [*self.sizes.values(), self.variant, *self.parameters.values()]
        self.widget = widgets.Box([self.preset, *fields] if self._presets else fields).add_class("kw-row")
        self._show_matching_preset()
        self.preset.observe(self._apply_preset, "value")
        for field in fields:
            field.observe(self._changed, "value")

    def values(self) -> dict[str, int]:
        """The sizes and parameters. Raises ValueError, naming the field, where one is not valid."""
        sizes = {name: parse_size(name, field.value) for name, field in self.sizes.items()}
        return checked_values(self._operation, sizes | {name: field.value for name, field in self.parameters.items()})

    def set(self, values: Values) -> None:
        self._updating = True
        for name, value in values.items():
            (self.sizes | self.parameters)[name].value = str(value) if name in self.sizes else value
        self._show_matching_preset()
        self._on_change()

    def mark_drafts(self, edited: Container[str]) -> None:
        options = tuple((label + " · draft" * (name in edited), name) for label, name in self._variants)
        if options != self.variant.options:
            self._updating, chosen = True, self.variant.value
            with self.variant.hold_sync():
                self.variant.options = options
                self.variant.value = chosen
            self._updating = False

    def dim_all_but(self, used: Container[str]) -> None:
        """Dim the unused parameters. They can still be set, for Compare."""
        for name, field in self.parameters.items():
            (field.remove_class if name in used else field.add_class)("kw-unused")
            field.tooltips = () if name in used else ("This kernel does not use it",) * len(field.options)

    def _width(self, name: str, values: Values) -> str:
        digits = max(len(str(each.get(name, 0))) for each in (values, *self._presets))
        return f"{max(52, 7 * len(name) + 6, 9 * digits + 24)}px"

    def _apply_preset(self, _change: object) -> None:
        if not self._updating and self.preset.value != _OWN_SIZES:
            self.set(self._presets[self.preset.value])

    def _changed(self, _change: object) -> None:
        if not self._updating:
            self._show_matching_preset()
            self._on_change()

    def _show_matching_preset(self) -> None:
        try:
            values = self.values()
        except ValueError:
            values = {}
        matches = (index for index, preset in enumerate(self._presets) if preset.items() <= values.items())
        self._updating = True
        self.preset.value = next(matches, _OWN_SIZES)
        self._updating = False


def labelled(kind: Any, label: str, width: str, **settings: Any) -> Any:
    return kind(description=label, layout={"width": width}, **settings).add_class("kw-field")


def button(label: str, tooltip: str, action: Callable[[], None], **settings: Any) -> Any:
    made = widgets.Button(description=label, tooltip=tooltip, **settings)
    made.on_click(lambda _: action())
    return made
