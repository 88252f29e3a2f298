"""The widgets that choose sizes, parameters and a variant, built from an operation's description."""

from collections.abc import Callable, Container
from typing import Any

import ipywidgets as widgets

from workbench.core.operation import Operation, Values, formats_of, listed
from workbench.ops.choosing import find_variant
from workbench.ops.number_formats import format_of
from workbench.ops.own.kernel import OwnKernel
from workbench.ops.sizes import checked_values, spelling
from workbench.ops.typed_sizes import parse_size

_OWN_SIZES = -1
_MOST_BUTTONS = 9


class Controls:
    def __init__(self, operation: Operation, variant: str, values: Values, on_change: Callable[[], None]) -> None:
        self._operation, self._on_change, self._updating = operation, on_change, False
        self._presets, self._is_own = list(operation.presets.values()), isinstance(operation, OwnKernel)
        presets = [("your own sizes", _OWN_SIZES), *((label, index) for index, label in enumerate(operation.presets))]
        self.preset = labelled(widgets.Dropdown, "preset", "auto", options=presets)
        self.sizes: dict[str, Any] = {}
        self.parameters: dict[str, Any] = {}
        self._variants = self._listed()
        label = "version" if self._is_own else "variant"
        self.variant = labelled(widgets.Dropdown, label, "auto", options=self._variants, value=variant)
        formats = formats_of(operation) or [format_of(operation)]
        self.dtype = labelled(widgets.Dropdown, "dtype", "96px", options=formats, value=format_of(operation))
        self.widget = widgets.Box().add_class("kw-row")
        self._lay_out(values)
        self._show_matching_preset()
        self.preset.observe(self._apply_preset, "value")
        self.variant.observe(self._changed, "value")

    def describe(self, operation: Operation, variant: str | None = None) -> None:
        """Follow an operation whose sizes, parameters or variants may have changed. Values stay where they can."""
        self._operation, self._updating = operation, True
        self._lay_out(checked_values(operation, {}))
        self._variants, wanted = self._listed(), variant or self.variant.value
        names = [name for _, name in self._variants]
        if names != [name for _, name in self.variant.options] or wanted != self.variant.value:
            with self.variant.hold_sync():
                self.variant.options = self._variants
                self.variant.value = wanted if wanted in names else names[0]
        self._updating = False

    def _listed(self) -> list[tuple[str, str]]:
        rules = [] if self._is_own else [find_variant(self._operation, "auto")]
        return [(listed(each), each.name) for each in (*self._operation.variants, *rules)]

    def _lay_out(self, values: Values) -> None:
        self.sizes = {name: self.sizes.get(name) or self._size(name, values) for name in self._operation.sizes}
        self.parameters = {name: self._parameter(name, values[name]) for name in self._operation.parameters}
        dtype = [self.dtype] if formats_of(self._operation) else []
        fields = [*self.sizes.values(), *dtype, self.variant, *self.parameters.values()]
        self.widget.children = [self.preset, *fields] if self._presets else fields

    def _size(self, name: str, values: Values) -> Any:
        # One change when the field is left: a change per key could still be queued when Run is clicked.
        field = labelled(
            widgets.Text, name, self._width(name, values), value=str(values[name]), continuous_update=False
        )
        field.observe(self._changed, "value")
        return field

    def _parameter(self, name: str, value: int) -> Any:
        choices, old = tuple(self._operation.parameters[name].choices), self.parameters.get(name)
        if old is not None and tuple(old.options) == choices:
            return old
        kind = widgets.ToggleButtons if len(choices) <= _MOST_BUTTONS else widgets.Dropdown
        value = old.value if old is not None and old.value in choices else value
        field = labelled(kind, spelling(self._operation, name), "auto", options=choices, value=value)
        field.observe(self._changed, "value")
        return field

    def values(self) -> dict[str, int]:
        """The sizes and parameters. Raises ValueError, naming the field, where one is not valid."""
        sizes = {name: parse_size(name, field.value) for name, field in self.sizes.items()}
        return checked_values(self._operation, sizes | {name: field.value for name, field in self.parameters.items()})

    def set(self, values: Values) -> None:
        self.put(values)
        self._on_change()

    def put(self, values: Values) -> None:
        """Set values, and tell nobody."""
        self._updating = True
        for name, value in values.items():
            if name in self.sizes:
                self.sizes[name].value = str(value)
            elif name in self.parameters and value in self.parameters[name].options:  # an edit may have changed them
                self.parameters[name].value = value
        self._show_matching_preset()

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
            field.layout.display = "none" if self._is_own and name not in used else None  # each version has its own
            (field.remove_class if name in used else field.add_class)("kw-unused")
            field.tooltips = () if name in used else ("This kernel does not use it",) * len(field.options)

    def _width(self, name: str, values: Values) -> str:
        digits = max(len(str(each.get(name, 0))) for each in (values, *self._presets)) + 2 * self._is_own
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


def toggle(label: str, tooltip: str, value: bool, action: Callable[[], None]) -> Any:
    made = widgets.ToggleButton(bool(value), description=label, tooltip=tooltip)
    made.observe(lambda _: action(), "value")
    return made
