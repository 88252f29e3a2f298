"""The rows of a network's layers, and the network that they describe."""

import contextlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import ipywidgets as widgets

from workbench.core.job import Array
from workbench.networks.layers import KINDS, Conv2d, Layer, Linear, spec_of
from workbench.networks.plans import shapes_through
from workbench.networks.sequential import Sequential, settings_of
from workbench.networks.stages import Shape
from workbench.ui.widgets.controls import button, labelled
from workbench.ui.widgets.layer_row import LayerRow

_NOTHING = "Add a layer…"
_MOST_UNDONE = 20


@dataclass(frozen=True)
class _Built:
    """A network, with the rows that it was made from and what they said then."""

    network: Sequential
    rows: list[LayerRow]
    description: str


class NetworkEditor:
    def __init__(self, network: Sequential, sample: Callable[[], Shape], on_change: Callable[[], None]) -> None:
        self._sample, self._on_change, self._with_variances = sample, on_change, False
        self.adder = labelled(widgets.Dropdown, "", "fit-content", options=[_NOTHING, *KINDS])
        self.adder.observe(self._add, "value")
        self.place = labelled(widgets.Dropdown, "", "fit-content")
        self.undo = button("Undo", "Take back the last added or removed layer, or New weights", self._undo)
        self._footer = widgets.Box([self.adder, self.place, self.undo]).add_class("kw-row")
        self.widget = widgets.VBox().add_class("kw-layers")
        self.rows = [self._row(each, network) for each in network.layers]
        self._built = _Built(network, list(self.rows), repr(self.layers()))
        self._removed: dict[LayerRow, tuple[Layer, dict[str, Array]]] = {}
        """The weights of rows that Undo may bring back."""
        self._history: list[tuple[list[LayerRow], _Built | None]] = []
        """The rows before each change, and the network if the change was to its weights."""
        self.show(False)

    @property
    def latest(self) -> Sequential:
        return self._built.network

    def describes(self, network: Sequential | None) -> bool:
        """Whether Train would train this very network."""
        with contextlib.suppress(ValueError):
            return self._built == _Built(network or self.latest, self.rows, repr(self.layers()))
        return network is self.latest

    def show(self, with_variances: bool) -> None:
        self._with_variances = with_variances
        for number, row in enumerate(self.rows):
            row.show_as(number, with_variances)
        places = (("at the end", len(self.rows)), *((f"before layer {at}", at) for at in range(len(self.rows))))
        if places != self.place.options:
            self.place.options, self.place.index = places, 0
        self.undo.disabled = not self._history
        self.widget.children = [*(row.widget for row in self.rows), self._footer]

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

    def network(self) -> Sequential:
        """The network, made anew once a row changes. Layers that keep their sizes keep their weights."""
        layers, old = self.layers(), self.latest
        if not self.describes(old):
            made = Sequential(*layers, **settings_of(old))
            kept = self._removed | dict(zip(self._built.rows, zip(old.layers, old.weights, strict=True), strict=True))
            for number, row in enumerate(self.rows):
                if row in kept and spec_of(kept[row][0]).weight_shapes == spec_of(layers[number]).weight_shapes:
                    made.weights[number] = kept[row][1]
            self._removed = {row: each for row, each in kept.items() if row not in self.rows}
            self._built = _Built(made, list(self.rows), repr(layers))
        return self.latest

    def renew_weights(self) -> None:
        settings = settings_of(self.network())
        fresh = Sequential(*self.layers(), **settings | {"seed": settings["seed"] + 1})
        before, self._built = self._built, replace(self._built, network=fresh)
        self._change(self.rows, before)

    def _change(self, rows: list[LayerRow], before: _Built | None = None) -> None:
        self._history, self.rows = [*self._history[1 - _MOST_UNDONE :], (self.rows, before)], rows
        self.show(self._with_variances)
        self._on_change()

    def _undo(self) -> None:
        if self._history:
            self.rows, before = self._history.pop()
            self._built = before or self._built
            self.show(self._with_variances)
            self._on_change()

    def _row(self, layer: Layer, network: Sequential) -> LayerRow:
        return LayerRow(layer, settings_of(network)["tune"], self._on_change, self._remove)

    def _remove(self, row: LayerRow) -> None:
        self._change([each for each in self.rows if each is not row])

    def _add(self, _change: object) -> None:
        """Insert the chosen kind of layer, sized to take what the one before it gives."""
        if (kind := KINDS.get(self.adder.value)) is None:
            return
        at = self.place.value
        takes: Shape = (16,)
        with contextlib.suppress(ValueError):
            takes = shapes_through([each.layer() for each in self.rows[:at]], self._sample())[-1] or takes
        sizes: dict[type[Layer], Sequence[int]] = {Linear: (math.prod(takes), 10), Conv2d: (takes[0], 8, 3, 1, 1)}
        make: Callable[..., Layer] = kind
        self.adder.value = _NOTHING
        self._change([*self.rows[:at], self._row(make(*sizes.get(kind, ())), self.latest), *self.rows[at:]])
