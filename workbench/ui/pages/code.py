"""The tabs that show code, as HTML."""

from collections.abc import Iterable, Mapping
from typing import Any

from workbench.analysis.code import Change, assembly_of, change_of
from workbench.analysis.costs import costliest_line, off_the_lines
from workbench.analysis.inspection import inspection_of
from workbench.core.counters import Counters, cost
from workbench.core.result import Run, evidence
from workbench.ui.pages.markup import Markup, tag

_MOST_INSTRUCTIONS = 4000
_OF_MEMORY = ("global_sectors", "shared_wavefronts")
_CAVEAT = (
    "In brackets is the multiple of the ideal. Counts are of PTX, so shared wavefronts are an upper bound: "
    "the assembler may merge neighbouring accesses."
)


def costs(run: Run, view: Mapping[str, Any]) -> Markup:
    counters, text = inspection_of(run).counters, evidence(run).source.split("\n")
    if counters is None or not counters.by_line:
        raise ValueError("This run has no counted line: its kernel crashed, or does nothing.")
    worst, headline = costliest_line(counters)
    totals, numbers = _cells(counters), range(min(counters.by_line), min(max(counters.by_line), len(text)) + 1)
    titles = [title for title, cell in totals.items() if cell]

    def row(label: str, own: Counters | None, css_class: str = "") -> Markup:
        cells, wasteful = (_cells(own), _wasteful(own)) if own else (dict.fromkeys(titles, ""), {})
        figures = (tag("td", "kw-excess" * (title in wasteful), cells[title]) for title in titles)
        return tag("tr", css_class, tag("td", "kw-source", label), *figures)

    rows = [row(f"{n:>3} {text[n - 1]}", counters.by_line.get(n), "kw-lit" * (n == worst)) for n in numbers]
    if (rest := off_the_lines(counters)).warp_instructions:
        rows.append(row("    elsewhere, as in headers", rest))
    table = tag(
        "table", "", tag("tr", "", *(tag("th", "", each) for each in ("line", *titles))), *rows, row("total", counters)
    )
    sample = f"Counted by the emulator, in {counters.blocks_counted:,} of {counters.blocks_launched:,} blocks. "
    return _page(headline, sample + _CAVEAT, tag("div", "kw-costs", table))


def _cells(own: Counters) -> dict[str, str]:
    wasteful, amounts = _wasteful(own), {name.replace("_", " "): cost(own, name).actual for name in _OF_MEMORY}
    plain = {
        "atomics": own.atomics,
        "FLOPs": own.flops,
        "warp instr.": own.warp_instructions,
        "active lanes": round(own.active_lanes),
    }
    return {name: f"{count:,}{wasteful.get(name, '')}" if count else "" for name, count in (amounts | plain).items()}


def _wasteful(own: Counters) -> dict[str, str]:
    """The costs that are over their ideal, each with its multiple."""
    costs = {name.replace("_", " "): cost(own, name) for name in _OF_MEMORY}
    return {name: f" ({actual / ideal:.1f}×)" for name, (actual, ideal) in costs.items() if actual > 1.05 * ideal}


def assembly(run: Run, view: Mapping[str, Any]) -> Markup:
    built = assembly_of(run, view.get("kernel"))
    panes: dict[str, Iterable[tuple[int | None, str]]] = {
        "source": list(enumerate(evidence(run).source.split("\n"), start=1)),
        "PTX": built.ptx,
    }
    if built.sass:
        panes[f"SASS for {built.target}"] = built.sass
    return _page(
        f"{built.kernel} is {built.size()}",
        f"Compiled by {built.compiler}. Point at a line to light up what belongs to it; click to scroll there. "
        f"{built.why_no_sass}".strip(),
        tag("div", "kw-listing", *(tag("div", "", tag("b", "", title), _pane(rows)) for title, rows in panes.items())),
    )


def _pane(rows: Iterable[tuple[int | None, str]]) -> Markup:
    lines = [
        tag("div", "", tag("span", "kw-quiet", f"{line or '':>3} "), text, **({"line": line} if line else {}))
        for line, text in rows
    ]
    rest = [f"… and {len(lines) - _MOST_INSTRUCTIONS:,} more"] if len(lines) > _MOST_INSTRUCTIONS else []
    return tag("div", "kw-pane", *lines[:_MOST_INSTRUCTIONS], *rest)


def difference(run: Run, view: Mapping[str, Any]) -> Markup:
    if (change := change_of(run)) is None:
        raise ValueError("This run has no rung before it.")
    return _page(change.headline, "Lines marked + are new, and those marked - have gone.", changed_lines(change))


def changed_lines(change: Change) -> Markup:
    classes = {"+": "kw-added", "-": "kw-removed"}
    return tag("div", "kw-pane", *(tag("div", classes.get(line[:1], ""), line) for line in change.lines))


def _page(headline: str, detail: str, body: Markup) -> Markup:
    return tag("div", "kw-page", tag("div", "kw-finding", headline), tag("div", "kw-aside", detail), body)
