"""A page as outputs that need no kernel: what a reopened notebook, an export and a static viewer show.

An export that sanitizes keeps a few tags and no styles, and pictures only as outputs of their own. So a page becomes
plain text and one picture. JupyterLab alone prefers text/javascript, through which it gets the page with its styles.
"""

import base64
import io
import json
import re

from bs4 import BeautifulSoup
from PIL import Image

from workbench.ui.pages.markup import STYLE, tag

Bundle = dict[str, str]

_WIDTH = 760
PICTURE_SIZE = {"image/png": {"width": _WIDTH}}
"""The metadata of a picture's output."""
_STYLE = re.compile(r"<style>.*?</style>", re.DOTALL)
_PICTURE = re.compile(r'<img [^>]*src="data:image/png;base64,([^"]*)">')
_PLAIN_TAGS = {"div", "span", "b", "code", "pre", "table", "tr", "td"}
_BOX = "padding: 8px 12px; margin: 6px 0; background-color: rgba(102, 114, 127, 0.12); border-left: 5px solid #66727f"
_INNER = {"th": "b", "summary": "b", "pre": "code"}
_INLINE = {
    "td": "text-align: left",
    "kw-figure": "white-space: nowrap",
    "kw-verdict": _BOX,
    "kw-passed": "border-left-color: #0072b2",
    "kw-failed": "border-left-color: #d55e00",
    "kw-aside": "opacity: 0.75",
    "kw-message": "margin-top: 5px; white-space: pre-wrap",
}


def text_of(page: str, summary: str, stands_for_widget: bool = False) -> Bundle:
    """The page less its pictures. `summary` is for viewers that show no HTML."""
    if len(_PICTURE.findall(page)) == 2:  # they are stacked, away from their labels
        for place in ("Upper", "Lower"):
            page = page.replace('"kw-whose">', f'"kw-aside">{place} picture: ', 1)
    page = _PICTURE.sub("", _STYLE.sub("", page))
    revive = tag("div", "kw-revive", "This is how it was left. Run the cell to use it again.") * stands_for_widget
    styled = f'<style>{STYLE}</style><div class="jp-RenderedHTMLCommon kw-still">{revive}{page}</div>'
    return {"text/javascript": _script(styled), "text/html": _plain(page), "text/plain": summary}


def picture_of(page: str) -> Bundle | None:
    """The page's pictures, one above the other."""
    found = _PICTURE.findall(page)
    if len(found) < 2:
        return {"image/png": found[0]} if found else None
    pictures = [Image.open(io.BytesIO(base64.b64decode(each))) for each in found]
    sheet, top = Image.new("RGB", (max(p.width for p in pictures), sum(p.height for p in pictures)), "white"), 0
    for each in pictures:
        sheet.paste(each, (0, top))
        top += each.height
    sheet.save(file := io.BytesIO(), "png")
    return {"image/png": base64.b64encode(file.getvalue()).decode()}


def themed(page: str) -> Bundle:
    """A page of one picture as one output, which follows JupyterLab's theme."""
    return {"text/javascript": _script(page), **(picture_of(page) or {})}


def with_class(bundle: Bundle, name: str) -> Bundle:
    """An output as HTML of this class, which a style can hide knowing nothing of the page around it."""
    rest = {kind: each for kind, each in bundle.items() if kind not in ("image/png", "text/javascript")}
    if picture := bundle.get("image/png"):
        image = f'<img src="data:image/png;base64,{picture}" style="width: {_WIDTH}px; max-width: 100%">'
        return rest | {"text/html": f'<div class="{name}">{image}</div>'}
    return rest | {"text/html": f'<div class="{name}">{bundle.get("text/html", "")}</div>'}


def _script(page: str) -> str:
    return f"element.innerHTML = {json.dumps(page)};"


def _plain(page: str) -> str:
    soup = BeautifulSoup(page, "html.parser")
    for link in soup.select(".kw-insight .kw-link, .kw-controls"):
        link.decompose()
    for aside in soup.select(".kw-title .kw-aside"):
        aside.string = f"({aside.get_text()})"
    for each in soup.find_all(True):
        classes = each.get_attribute_list("class")
        if "kw-pane" in classes:
            each.name, each.string = "pre", "\n".join(line.get_text() for line in each.children)
        if inner := "b" if "kw-title" in classes else _INNER.get(each.name):
            wrapper = soup.new_tag(inner)
            wrapper.extend(list(each.contents))
            each.append(wrapper)
        if each.name not in _PLAIN_TAGS:
            each.name = {"th": "td", "button": "span"}.get(each.name, "div")
        style = "; ".join(_INLINE[name] for name in (each.name, *classes) if name in _INLINE)
        each.attrs = {name: value for name, value in {"style": style, "colspan": each.get("colspan")}.items() if value}
    return str(soup)
