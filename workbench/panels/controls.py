"""The widgets that choose sizes, parameters and a variant, built from an operation's description."""

from collections.abc import Callable
from typing import Any

import ipywidgets as widgets

from workbench.ops.operation import Operation, Values, listed
from workbench.ops.sizes import parse_size

_OWN_SIZES = -1


class Controls:
    def __init__(self, operation: Operation, variant: str, values: Values, on_change: Callable[[], None]) -> None:
        self._operation, self._on_change, self._updating = operation, on_change, False
        presets = [(preset.label, index) for index, preset in enumerate(operation.presets)]
        self.preset = _field(widgets.Dropdown, "preset", "262px", options=[("your own sizes", _OWN_SIZES), *presets])
        # One change when the field is left: a change per key could still be queued when Run is clicked.
        self.sizes = {
            size.name: _field(widgets.Text, size.name, "66px", value=str(values[size.name]), continuous_update=False)
            for size in operation.sizes
        }
        self.parameters = {
            each.name: _field(widgets.ToggleButtons, each.macro, "auto", options=each.choices, value=values[each.name])
            for each in operation.parameters
        }
        variants = [(listed(each), each.name) for each in (*operation.variants, operation.variant("auto"))]
        self.variant = _field(widgets.Dropdown, "variant", "190px", options=variants, value=variant)
        fields = [*self.sizes.values(), *self.parameters.values(), self.variant]
        self.widget = widgets.Box([self.preset, *fields]).add_class("kw-row")
        self._show_matching_preset()
        self.preset.observe(self._apply_preset, "value")
        for field in fields:
            field.observe(self._changed, "value")

    def values(self) -> dict[str, int]:
        """Raises ValueError, naming the field, where one does not hold a valid size."""
        sizes = {name: parse_size(name, field.value) for name, field in self.sizes.items()}
        return self._operation.values(sizes | {name: field.value for name, field in self.parameters.items()})

    def _apply_preset(self, _change: object) -> None:
        if self._updating or self.preset.value == _OWN_SIZES:
            return
        self._updating = True
        for name, value in self._operation.presets[self.preset.value].sizes.items():
            self.sizes[name].value = str(value)
        self._updating = False
        self._on_change()

    def _changed(self, _change: object) -> None:
        if not self._updating:
            self._show_matching_preset()
            self._on_change()

    def _show_matching_preset(self) -> None:
        try:
            values = self.values()
        except ValueError:
            values = {}
        matches = (index for index, each in enumerate(self._operation.presets) if each.sizes.items() <= values.items())
        self._updating = True
        self.preset.value = next(matches, _OWN_SIZES)
        self._updating = False


def _field(kind: Any, label: str, width: str, **settings: Any) -> Any:
    return kind(description=label, layout={"width": width}, **settings).add_class("kw-field")
