"""The rows of a network's layers, and the network that they describe."""

import contextlib
import math
from collections.abc import Callable, Sequence

import ipywidgets as widgets

from workbench.networks.layers import KINDS, Conv2d, Layer, Linear, spec_of
from workbench.networks.plans import shapes_through
from workbench.networks.sequential import Sequential, settings_of
from workbench.networks.stages import Shape
from workbench.ui.widgets.controls import labelled
from workbench.ui.widgets.layer_row import LayerRow

_NOTHING = "Add a layer…"


class NetworkEditor:
    def __init__(self, network: Sequential, sample: Callable[[], Shape], on_change: Callable[[], None]) -> None:
        self._sample, self._on_change, self._with_variances = sample, on_change, False
        self.adder = labelled(widgets.Dropdown, "", "fit-content", options=[_NOTHING, *KINDS])
        self.adder.observe(self._add, "value")
        self.widget = widgets.VBox().add_class("kw-layers")
        self.open(network)

    def open(self, network: Sequential) -> None:
        self.latest, self.rows = network, [self._row(each, network) for each in network.layers]
        self._built_from, self._description = list(self.rows), repr(self.layers())
        self.show(self._with_variances)

    def show(self, with_variances: bool) -> None:
        self._with_variances = with_variances
        for number, row in enumerate(self.rows):
            row.show_as(number, with_variances)
        self.widget.children = [*(row.widget for row in self.rows), self.adder]

    def layers(self) -> list[Layer]:
        """The layers that the rows describe. Raises ValueError, naming the layer."""
        if not self.rows:
            raise ValueError("Add a layer.")
        layers = []
        for number, row in enumerate(self.rows):
            try:
                layers.append(row.layer())
            except ValueError as error:
                raise ValueError(f"Layer {number}: {error}") from None
        return layers

    def network(self, new_weights: bool = False) -> Sequential:
        """The network, made anew once a row changes. Layers that keep their sizes keep their weights."""
        layers, old = self.layers(), self.latest
        if new_weights or (self.rows, repr(layers)) != (self._built_from, self._description):
            settings = settings_of(old)
            self.latest = Sequential(*layers, **settings | {"seed": settings["seed"] + new_weights})
            kept = (
                {}
                if new_weights
                else dict(zip(self._built_from, zip(old.layers, old.weights, strict=True), strict=True))
            )
            for number, row in enumerate(self.rows):
                if row in kept and spec_of(kept[row][0]).weight_shapes == spec_of(layers[number]).weight_shapes:
                    self.latest.weights[number] = kept[row][1]
            self._built_from, self._description = list(self.rows), repr(layers)
        return self.latest

    def _row(self, layer: Layer, network: Sequential) -> LayerRow:
        return LayerRow(layer, settings_of(network)["tune"], self._on_change, self._remove)

    def _remove(self, row: LayerRow) -> None:
        self.rows = [each for each in self.rows if each is not row]
        self.show(self._with_variances)
        self._on_change()

    def _add(self, _change: object) -> None:
        """Append the chosen kind of layer, sized to take what the last one gives."""
        if (kind := KINDS.get(self.adder.value)) is None:
            return
        takes: Shape = (16,)
        with contextlib.suppress(ValueError):
            takes = shapes_through(self.layers() if self.rows else [], self._sample())[-1] or takes
        sizes: dict[type[Layer], Sequence[int]] = {Linear: (math.prod(takes), 10), Conv2d: (takes[0], 8, 3, 1, 1)}
        make: Callable[..., Layer] = kind
        self.rows = [*self.rows, self._row(make(*sizes.get(kind, ())), self.latest)]
        self.adder.value = _NOTHING
        self.show(self._with_variances)
        self._on_change()
