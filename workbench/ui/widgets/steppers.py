"""A tab's choices: for each, a list to pick from, between buttons that step through it."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import ipywidgets as widgets

from workbench.ui.pages.tabs import Field, View

_MOST_FIELDS = 3


class Steppers:
    """A tab's lists. The widgets are reused, so that a button keeps the focus while it is stepped with."""

    def __init__(self, on_choice: Callable[[View], None], drawing: AbstractContextManager[object]) -> None:
        """`drawing` is held while a picture is published, which would otherwise undo a click made meanwhile."""
        self._on_choice, self._drawing, self._updating = on_choice, drawing, False
        self._fields: Sequence[Field] = ()
        self._rows = [self._row(position) for position in range(_MOST_FIELDS)]
        self.widget = widgets.Box(self._rows).add_class("kw-row")
        self.show([])

    def show(self, fields: Sequence[Field]) -> None:
        self._updating, self._fields = True, [each for each in fields if len(each.options) > 1]
        for position, row in enumerate(self._rows):
            row.layout.display = None if position < len(self._fields) else "none"
        for row, field in zip(self._rows, self._fields, strict=False):
            menu, back, forward = row.children
            if menu.options != (options := tuple((text, i) for i, (text, _) in enumerate(field.options))):
                menu.options = options
            menu.description, menu.value = field.label, field.chosen
            back.tooltip, forward.tooltip = f"Previous {field.label}", f"Next {field.label}"
            back.disabled, forward.disabled = field.chosen == 0, field.chosen == len(options) - 1
        self._updating = False

    def _row(self, position: int) -> widgets.Box:
        menu = widgets.Dropdown(layout={"width": "auto"}).add_class("kw-field")

        def step(by: int) -> None:
            with self._drawing:
                menu.value = min(max(menu.value + by, 0), len(menu.options) - 1)

        def chosen(change: Any) -> None:
            with self._drawing:
                options = self._fields[position].options if position < len(self._fields) else ()
                if not self._updating and change.new < len(options):
                    self._on_choice(options[change.new][1])

        back, forward = widgets.Button(description="◂"), widgets.Button(description="▸")
        back.on_click(lambda _: step(-1))
        forward.on_click(lambda _: step(1))
        menu.observe(chosen, "value")
        return widgets.Box([menu, back, forward]).add_class("kw-stepper")
