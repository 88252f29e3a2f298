"""The tab that says why an element holds what it does."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from workbench.analysis.debugger.diagnosis import diagnosis_of, named, number, who
from workbench.analysis.debugger.explaining import explain, first_to_explain
from workbench.core.origin import Dependence, Element, Origin, element_of
from workbench.core.result import Run, evidence
from workbench.plots.correctness.origin import drawn_inputs
from workbench.ui.pages.controls import View, field, link
from workbench.ui.pages.markup import Markup, image, tag

_WRITES_AT_EACH_END, _LINES_AROUND = 3, 2


def chosen_element(view: View) -> tuple[str | None, Any]:
    """The array and the index that a view names, by `output` and `index` or as a typed `element`."""
    if not (typed := view.get("element")):
        return view.get("output"), view.get("index")
    if not (match := re.fullmatch(r"\s*(\w+)((?:[\[\](),\s]+-?\d+)*)[\]),\s]*", str(typed))):
        raise ValueError(f"Name an element as in y[2, 5], not {typed!r}.")
    return match[1], [int(each) for each in re.findall(r"-?\d+", match[2])] or None


def origin_page(run: Run, view: View) -> Markup:
    try:
        origin = explain(run, *first_to_explain(run, *chosen_element(view)))
    except ValueError as error:
        return tag("div", "kw-page", _chooser(run, str(view.get("element", ""))), tag("div", "kw-remark", str(error)))
    element = element_of(origin)
    own = named(element, element.buffer, element.index)
    return tag("div", "", _chooser(run, own), report(origin, *_ways_on(element)))


def report(origin: Origin, *links: Markup) -> Markup:
    element = element_of(origin)
    diagnosis, own = diagnosis_of(element), named(element, element.buffer, element.index)
    parts = [tag("div", "kw-finding", diagnosis.headline), tag("div", "kw-message", " ".join(diagnosis.sentences))]
    if element.provenance.write_count:
        with contextlib.suppress(ValueError):  # no input reached it
            picture = drawn_inputs(element, "", "")
            picture.headline = f"The inputs of {own}"
            parts.append(image(picture))
    parts += [tag("div", "kw-message", tag("b", "", diagnosis.advice))] * bool(diagnosis.advice)
    parts += [_listing(element, diagnosis.suspects), _writes(element)]
    parts.append(tag("div", "kw-controls", *links))
    return tag("div", "kw-page kw-origin", *parts, *(tag("div", "kw-aside", each) for each in diagnosis.notes))


def _chooser(run: Run, text: str) -> Markup:
    back = link("or click one among the errors", "errors", {}) if evidence(run).comparisons else ""
    return tag("div", "kw-controls", field("element", "origin", {}, "element", text), back)


def _listing(element: Element, suspects: list[int]) -> Markup:
    """The lines that had a part in it, each with what that was."""
    found, roles = element.provenance, defaultdict[int, dict[str, None]](dict)
    writers = set(found.writes["at"].tolist())
    for at, each in enumerate(found.instructions):
        is_final = each.verb == "stages" and any(found.instructions[w].line == each.line for w in writers)
        if (
            each.line
            and (each.verb != "writes" or at in writers)
            and not (is_final and each.memory == element.labels[element.buffer])
        ):
            verb = "via" if each.verb == "stages" else each.verb
            roles[each.line][f"{verb} {each.memory}".strip()] = None
    text, shown = element.source.rstrip().split("\n"), {*roles, *suspects}
    rows, numbers = [], sorted({n + d for n in shown for d in range(-_LINES_AROUND, _LINES_AROUND + 1)})
    numbers = [each for each in numbers if 0 < each <= len(text)]
    for before, line in zip([0, *numbers], numbers, strict=False):
        rows += [tag("tr", "", tag("td", "kw-source kw-aside", "    ⋮"), tag("td", ""))] * (0 < before < line - 1)
        said = ", ".join(each for each in roles[line] if each != "computes" or len(roles[line]) == 1)
        cells = tag("td", "kw-source", f"{line:>3} {text[line - 1]}"), tag("td", "kw-role", said)
        rows.append(tag("tr", "kw-suspect" * (line in suspects) + " kw-likeliest" * (line in suspects[:1]), *cells))
    return tag("div", "kw-costs kw-rows", tag("table", "", *rows)) if rows else Markup()


def _writes(element: Element) -> Markup:
    count = len(element.provenance.writes)
    if count < 2:
        return Markup()
    rows, shown = [], sorted({*range(count)[:_WRITES_AT_EACH_END], *range(count)[-_WRITES_AT_EACH_END:]})
    for before, position in zip([-1, *shown], shown, strict=False):
        rows += [tag("tr", "", tag("td", "kw-aside", "⋮"))] * (position > before + 1)
        write = element.write(position)
        cells = who(element, position), str(write.line or ""), number(write.value)
        rows.append(tag("tr", "", *(tag("td", "", each) for each in cells)))
    top = tag("tr", "", *(tag("th", "", each) for each in ("written by", "on line", "leaving")))
    return tag("div", "kw-table", tag("table", "", top, *rows))


def _ways_on(element: Element) -> Iterator[Markup]:
    """Links to the steps at which it went wrong."""
    found = element.provenance
    dependence = (found.write_count and element.dependence()) or Dependence()

    def thread_of(access: np.void) -> View:
        launch = found.instructions[access["at"]].launch
        return {"launch": launch, "block": int(access["block"]), "thread": int(access["thread"])}

    def to_step(text: str, access: np.void, buffer: str, index: int) -> Markup:
        view = {**thread_of(access), "touching": [buffer, int(index)]}
        return link(f"{text} {named(element, buffer, index)}", "steps", view)

    for buffer in list((dependence.stray or dependence.missed).keys() & found.reads.keys())[:2]:
        reads = found.reads[buffer]
        if buffer in dependence.stray:
            at = int(np.searchsorted(reads["index"], dependence.stray[buffer][0]))
        else:
            at = max(0, int(np.searchsorted(reads["index"], dependence.missed[buffer][0])) - 1)
        yield to_step("Step to the read of", reads[at], buffer, reads["index"][at])
    if len(found.writes):
        index = element.index if found.nearest is None else found.nearest
        yield to_step("Step to the write of", found.writes[-1], element.buffer, index)
    if found.write_count and element.value != element.value:
        yield link("Step to its writer's first NaN", "steps", {**thread_of(found.writes[-1]), "nan": ""})
