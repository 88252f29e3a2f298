"""Controls within a page. Each names the tab and the view that it leads to, so a page needs no widgets of its own."""

import html
import json
from collections.abc import Mapping
from typing import Any

from workbench.ui.pages.markup import Markup, tag

View = Mapping[str, Any]


def _attributes(tab: str, view: View, name: str) -> str:
    """A control with a name keeps the focus when the page is redrawn."""
    target = html.escape(json.dumps({"tab": tab, "view": view}))
    return f' data-go="{target}"' + f' aria-label="{html.escape(name)}" title="{html.escape(name)}"' * bool(name)


def leading(element: str, css_class: str, content: str, tab: str, view: View, name: str = "") -> Markup:
    return Markup(tag(element, css_class, content).replace(">", f"{_attributes(tab, view, name)}>", 1))


def link(text: str, tab: str, view: View) -> Markup:
    return leading("button", "kw-link", text, tab, view)


def field(
    label: str,
    tab: str,
    view: View,
    key: str,
    value: object,
    bounds: tuple[int, int] | None = None,
    kind: str = "number",
) -> Markup:
    """What is entered joins the view as `key`. Without bounds it is text."""
    shape = f'type="{kind}" min="{bounds[0]}" max="{bounds[1]}"' if bounds else 'type="text" spellcheck="false"'
    own = f'{shape} data-key="{html.escape(key)}" value="{html.escape(str(value))}" data-lm-suppress-shortcuts="true"'
    return tag("label", f"kw-{kind}", label, Markup(f"<input {own}{_attributes(tab, view, label or key)}>"))
