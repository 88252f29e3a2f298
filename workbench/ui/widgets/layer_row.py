"""The widgets that describe one layer of a network."""

from collections.abc import Callable
from typing import Any

import ipywidgets as widgets

from workbench.core.operation import listed, pack_widths
from workbench.networks.choosing import Keywords
from workbench.networks.layers import Conv2d, Layer, spec_of
from workbench.ops.catalogue import operations
from workbench.ops.typed_sizes import parse_size
from workbench.ui.pages.markup import tag
from workbench.ui.widgets.controls import button, labelled

_USUAL = 0


class LayerRow:
    def __init__(
        self, layer: Layer, tunes: bool, on_change: Callable[[], None], on_remove: Callable[["LayerRow"], None]
    ) -> None:
        self._first, self._spec, self._tunes = layer, spec_of(layer), tunes
        self.sizes = {
            name: labelled(
                widgets.Text,
                name,
                f"{max(40, 7 * len(name) + 2, 9 * len(str(value)) + 22)}px",
                value=str(value),
                continuous_update=False,
            )
            for name, value in self._spec.sizes.items()
        }
        self.variants, self.packs, self._groups = {}, {}, {}
        for role, name in self._spec.operations.items():
            operation, given, label = operations[name], self._spec.asked[role], role.replace("_", " ")
            options = [("auto", "auto"), ("tune", "tune"), *((listed(each), each.name) for each in operation.variants)]
            self.variants[role] = labelled(
                widgets.Dropdown, label, _menu_width(role, layer), options=options, value=self._named(given)
            )
            for width in pack_widths(operation):
                choices = [("usual", _USUAL), *((str(each), each) for each in operation.parameters[width].choices)]
                value = given.get(width, _USUAL)
                self.packs[role] = labelled(widgets.Dropdown, width.upper(), "76px", options=choices, value=value)
            self._groups[role] = [self.variants[role], *filter(None, [self.packs.get(role)])]
        fields = [*self.sizes.values(), *(each for group in self._groups.values() for each in group)]
        for each in fields:
            each.observe(lambda _: on_change(), "value")
        self._title = widgets.HTML().add_class("kw-kind")
        remove = button("✕", "Remove this layer", lambda: on_remove(self))
        middle = widgets.Box(fields).add_class("kw-row")
        self.widget = widgets.Box([self._title, middle, remove.add_class("kw-remove")]).add_class("kw-layer")

    def show_as(self, number: int, with_variances: bool) -> None:
        self._title.value = tag(
            "span", "", tag("span", "kw-quiet", f"{number} "), tag("b", "", type(self._first).__name__)
        )
        for role, group in self._groups.items():
            for each in group:
                each.layout.display = None if (role == "moments") == with_variances else "none"

    def layer(self) -> Layer:
        """The layer that the row describes. Raises ValueError where a size is not valid."""
        sizes = {name: parse_size(name, each.value) for name, each in self.sizes.items()}
        asked = {role: self._asked(role) for role in self.variants}
        kind: Any = type(self._first)
        made: Layer = kind(**sizes, **asked.pop("forward"), **{role: each for role, each in asked.items() if each})
        return made

    def _named(self, given: Keywords) -> str:
        return given.get("variant") or ("tune" if self._tunes and given.get("source") is None else "auto")

    def _asked(self, role: str) -> dict[str, Any]:
        """A role's keywords. What no widget shows, such as a source, lasts while its variant is chosen."""
        given, variant = self._spec.asked[role], self.variants[role].value
        asked = dict(given) if variant == self._named(given) else {"variant": variant}
        for width in pack_widths(operations[self._spec.operations[role]]):
            asked[width] = self.packs[role].value
        return {name: value for name, value in asked.items() if value}


def _menu_width(role: str, layer: Layer) -> str:
    """A menu's width: narrow where a convolution's many fields must fit on one row."""
    return "76px" if role.endswith("_grad") else "100px" if isinstance(layer, Conv2d) else "auto"
