"""Results as HTML. Every piece of text passes through `tag`, which escapes it."""

import base64
import html
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from workbench.model.counters import Counters
from workbench.model.finding import Finding, has_error
from workbench.model.run import Run
from workbench.plots._alignment import alignment, misalignment
from workbench.plots._errors import errors
from workbench.plots._style import Picture
from workbench.studies.results import Results

_STYLE = (Path(__file__).parent / "result.css").read_text(encoding="utf-8")
_TITLES = {
    "compile": "Does not compile",
    "argument": "Wrong arguments",
    "launch": "Cannot launch",
    "misaligned": "Misaligned address",
    "out-of-bounds": "Out of bounds",
    "race": "Data race",
    "uninitialized": "Reads unwritten memory",
    "barrier": "Broken barrier",
    "assert": "Assertion failed",
    "timeout": "Did not finish",
    "mismatch": "Wrong results",
    "unsupported": "Beyond the emulator",
    "crash": "Crashed",
}


class Markup(str):
    """Text that is already HTML."""


def tag(name: str, css_class: str, *children: str) -> Markup:
    inner = "".join(child if isinstance(child, Markup) else html.escape(child) for child in children)
    return Markup(f'<{name} class="{css_class}">{inner}</{name}>')


def notice(title: str, text: str = "", status: str = "refused") -> Markup:
    return _result(tag("div", f"kw-verdict kw-{status}", tag("div", "kw-title", title), tag("div", "kw-message", text)))


def run_report(run: Run, caption: str, pictures: Iterable[Picture] = (), with_source: bool = False) -> Markup:
    lines = [tag("div", "kw-title", headline(run)), tag("div", "kw-aside", caption)]
    if run.reason:
        lines.append(tag("div", "kw-message", run.reason))
    source = dict(enumerate(run._source.split("\n"), start=1))
    for finding in run.findings:
        lines.append(_finding(finding, alone=len(run.findings) == 1))
        if with_source and finding.line in source:
            lines.append(tag("pre", "", f"{finding.line:>3} │ {source[finding.line].strip()}"))
    lines += [tag("div", "kw-message kw-aside", note) for note in run.notes]
    if not run.ok and run._comparisons and all(each.kind != "mismatch" for each in run.findings):
        lines.append(tag("div", "kw-message kw-aside", "The results match NumPy this time, which proves nothing."))
    if run.stdout:
        lines.append(tag("pre", "", run.stdout))
    costs = [_costs(run.counters, source, is_open=with_source and run.ok)] if run.counters else []
    return _result(tag("div", f"kw-verdict kw-{run.status}", *lines), _pictures(pictures), *costs)


def compile_report(names: Sequence[str], findings: Sequence[Finding]) -> Markup:
    if has_error(findings):
        status, lines = "failed", [tag("div", "kw-title", f"✗ {_TITLES['compile']}")]
    else:
        calls = ", ".join(f"{name}(grid=…, block=…, args=[…])" for name in names)
        status, lines = "passed", [tag("div", "", tag("b", "", "✓ Compiled."), f" Launch it with {calls}.")]
    return _result(tag("div", f"kw-verdict kw-{status}", *lines, *(_finding(each, alone=False) for each in findings)))


def results_report(results: Results, title: str, pictures: Iterable[Picture], table_is_open: bool) -> Markup:
    lines = [tag("div", "kw-title", title), tag("div", "kw-aside", results._caption)]
    lines += [tag("div", "kw-message", reason) for reason in results._shared_reason()]
    headings, *rows = results._table() or [[]]
    table = tag(
        "table",
        "",
        tag("tr", "", *(tag("th", "", each) for each in headings)),
        *(tag("tr", "", *(tag("td", "kw-excess" if each in _TITLES else "", each) for each in row)) for row in rows),
    )
    parts = tag("div", "kw-rows", table), tag("div", "kw-aside", " ".join(results._origins()))
    return _result(tag("div", "kw-verdict", *lines), _pictures(pictures), _details("As a table", table_is_open, *parts))


def explaining_pictures(run: Run) -> list[Picture]:
    if misalignment(run):
        return [alignment(run)]
    # A picture of right results would only distract from a race that happened to do no harm.
    has_wrong_results = any(each.kind == "mismatch" for each in run.findings)
    return [errors(run)] if has_wrong_results or (run.ok and run._comparisons) else []


def headline(run: Run) -> str:
    if run.status == "refused":
        return "Not run"
    if run.ok:
        coverage = {"full": "", "sampled": " in a sample of its blocks", "none": "; not inspected"}[run.inspected]
        return "✓ Matches NumPy" if run._comparisons else f"✓ Ran with no fault found{coverage}"
    first = run.findings[0]
    return f"✗ {_TITLES[first.kind]}" + (f" on line {first.line}" if first.line else "")


def _finding(finding: Finding, alone: bool) -> Markup:
    if alone and finding.severity == "error":
        return tag("div", "kw-message", finding.message)
    return tag("div", "kw-message", tag("b", "", str(finding).removesuffix(finding.message)), finding.message)


def _costs(counters: Counters, source: Mapping[int, str], is_open: bool) -> Markup:
    def against_ideal(own: Counters, space: str, unit: str) -> Markup:
        actual, ideal = (
            sum(getattr(own, f"{space}_{way}_{prefix}{unit}") for way in ("load", "store")) for prefix in ("", "ideal_")
        )
        excess = f" ({actual / ideal:.1f} × ideal)" if actual > 1.05 * ideal else ""
        return tag("td", "kw-excess" if excess else "", f"{actual:,}{excess}" if actual else "")

    def row(label: str, own: Counters) -> Markup:
        numbers = (f"{each:,}" if each else "" for each in (own.atomics, own.flops, own.warp_instructions))
        cells = [against_ideal(own, "global", "sectors"), against_ideal(own, "shared", "wavefronts")]
        cells += [tag("td", "", text) for text in (*numbers, f"{own.active_lanes:.0f}")]
        return tag("tr", "", tag("td", "kw-source", label), *cells)

    titles = ("line", "global sectors", "shared wavefronts", "atomics", "FLOPs", "warp instr.", "active lanes")
    rows = [
        row(f"{line:>3} {source.get(line, '').strip()}", own)
        for line, own in counters.by_line.items()
        if own.flops or own.atomics or any(value for name, value in vars(own).items() if name.endswith("requests"))
    ]
    table = tag("table", "", tag("tr", "", *(tag("th", "", title) for title in titles)), *rows, row("total", counters))
    summary = f"Counted by the emulator, in {counters.blocks_counted:,} of {counters.blocks_launched:,} blocks"
    caveat = "Counts are of PTX. Shared wavefronts are an upper bound: the assembler may merge neighbouring accesses."
    return _details(summary, is_open, table, tag("div", "kw-aside", caveat))


def _details(summary: str, is_open: bool, *parts: Markup) -> Markup:
    details = tag("details", "kw-costs", tag("summary", "", summary), *parts)
    return Markup(details.replace("<details", "<details open", 1)) if is_open else details


def _pictures(pictures: Iterable[Picture]) -> Markup:
    return tag("div", "kw-pictures", *map(_image, pictures))


def _image(picture: Picture) -> Markup:
    encoded = base64.b64encode(picture.png(dots_per_inch=170)).decode()
    return Markup(f'<img alt="{html.escape(picture.headline)}" src="data:image/png;base64,{encoded}">')


def _result(*parts: Markup) -> Markup:
    return tag("div", "kw-result", Markup(f"<style>{_STYLE}</style>"), *parts)
