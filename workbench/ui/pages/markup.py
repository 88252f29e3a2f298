"""Results as HTML. Every piece of text passes through `tag`, which escapes it."""

import base64
import html
import traceback
from collections.abc import Iterable, Sequence
from pathlib import Path

from workbench.core.finding import Finding, has_error, label_of, quoted
from workbench.core.result import Run, evidence
from workbench.experiments.results import (
    Results,
    origins_of_times,
    record_of,
    results_caption,
    results_table,
    shared_refusal,
)
from workbench.plots.style import Picture, encoded
from workbench.system.progress import Progress

STATIC = Path(__file__).parent.parent / "static"
STYLE = "".join((STATIC / name).read_text(encoding="utf-8") for name in ("result.css", "debugger.css"))
TITLES = {
    "compile": "Does not compile",
    "argument": "Wrong arguments",
    "launch": "Cannot launch",
    "misaligned": "Misaligned address",
    "out-of-bounds": "Out of bounds",
    "race": "Data race",
    "uninitialized": "Reads unwritten memory",
    "barrier": "Broken barrier",
    "assert": "Assertion failed",
    "leak": "Never freed",
    "timeout": "Did not finish",
    "mismatch": "Wrong results",
    "unsupported": "Beyond the emulator",
    "crash": "Crashed",
}


class Markup(str):
    """Text that is already HTML."""


def tag(name: str, css_class: str, *children: str, **data: int) -> Markup:
    inner = "".join(child if isinstance(child, Markup) else html.escape(child) for child in children)
    attributes = "".join(f' data-{key}="{int(value)}"' for key, value in data.items())
    return Markup(f'<{name} class="{css_class}"{attributes}>{inner}</{name}>')


def listing(source: str) -> Markup:
    return result(tag("div", "kw-pane", *(tag("div", "", line) for line in source.rstrip().split("\n"))))


def notice(title: str, text: str = "", status: str = "refused") -> Markup:
    return result(tag("div", f"kw-verdict kw-{status}", tag("div", "kw-title", title), tag("div", "kw-message", text)))


def failure(error: Exception) -> Markup:
    return notice("The workbench itself failed", "".join(traceback.format_exception(error)), "failed")


def progress(now: Progress) -> Markup:
    amount = "" if now.fraction is None else f' value="{now.fraction:.2f}"'
    return tag("span", "kw-quiet", Markup(f"<progress{amount}></progress>"), f"{now.stage}…")


def bar(share: float) -> Markup:
    return tag("span", "kw-track", Markup(f'<span style="width: {share:.1%}"></span>'))


def verdict(run: Run, caption: str, sentences: Sequence[str], with_source: bool, linked: bool) -> Markup:
    lines = [tag("div", "kw-title", headline(run)), tag("div", "kw-aside", caption)]
    if run.reason:
        lines.append(tag("div", "kw-message", run.reason))
    for finding in run.findings:
        lines.append(_finding(finding, alone=len(run.findings) == 1))
        if with_source or finding.kind == "compile":
            lines.append(_quote(finding, evidence(run).source))
    for number, sentence in enumerate(sentences):
        link = tag("button", "kw-link", "Show me", link=number) if linked else ""
        lines.append(tag("div", "kw-message kw-insight", f"{sentence} ", link))
    lines += [tag("div", "kw-message kw-aside", note) for note in run.notes]
    if not run.ok and evidence(run).comparisons and all(each.kind != "mismatch" for each in run.findings):
        lines.append(
            tag("div", "kw-message kw-aside", f"The results match {_origin(run)} this time, which proves nothing.")
        )
    if run.stdout:
        lines.append(tag("pre", "", run.stdout))
    return tag("div", f"kw-verdict kw-{run.status}", *lines)


def side_by_side(parts: Sequence[Markup]) -> Markup:
    return result(tag("div", "kw-pair" * (len(parts) > 1), *(tag("div", "", each) for each in parts)))


def compile_report(names: Sequence[str], findings: Sequence[Finding], source: str) -> Markup:
    if has_error(findings):
        status, lines = "failed", [tag("div", "kw-title", f"✗ {TITLES['compile']}")]
    else:
        calls = ", ".join(f"{name}(grid=…, block=…, args=[…])" for name in names)
        advice = f" Launch it with {calls}." + "".join(f" Or open it with wb.panel({each})." for each in names[:1])
        status, lines = "passed", [tag("div", "", tag("b", "", "✓ Compiled."), advice)]
    lines += [part for each in findings for part in (_finding(each, alone=False), _quote(each, source))]
    return result(tag("div", f"kw-verdict kw-{status}", *lines))


def results_report(results: Results, title: str, pictures: Iterable[Picture], table_is_open: bool) -> Markup:
    lines = [tag("div", "kw-title", title), tag("div", "kw-aside", results_caption(results))]
    lines += [tag("div", "kw-message", reason) for reason in shared_refusal(results)]
    own = {each.name: each.need for each in record_of(results).rungs if each.need and not table_is_open}
    lines += [tag("div", "kw-message kw-aside", f"{name} was not run: {need}") for name, need in own.items()]
    headings, *rows = results_table(results) or [[]]
    top = tag("tr", "", *(tag("th", "", each) for each in headings if each))
    table = tag("table", "", top, *(_table_row(row, headings) for row in rows))
    parts = tag("div", "kw-rows", table), tag("div", "kw-aside", " ".join(origins_of_times(results)))
    return result(tag("div", "kw-verdict", *lines), _pictures(pictures), _details("As a table", table_is_open, *parts))


def _table_row(row: Sequence[str], headings: Sequence[str]) -> Markup:
    """A row of results. A refusal, which has no heading, takes the place of the missing figures."""
    cells, reason = (list(row), "") if headings[-1] else (list(row[:-1]), row[-1])
    while reason and not cells[-1]:
        cells.pop()
    rest = Markup(f'<td colspan="{max(1, len(row) - 1 - len(cells))}">{html.escape(reason)}</td>' if reason else "")
    return tag("tr", "", *(tag("td", "kw-excess" if each in TITLES else "", each) for each in cells), rest)


def headline(run: Run) -> str:
    if run.status == "refused":
        return "Not run"
    if run.ok:
        coverage = {"full": "", "sampled": " in a sample of its blocks", "none": "; not inspected"}[run.inspected]
        return f"✓ Matches {_origin(run)}" if evidence(run).comparisons else f"✓ Ran with no fault found{coverage}"
    if (first := run.findings[0]).kind == "mismatch" and _origin(run) != "NumPy":
        return f"✗ Differs from {_origin(run)}"  # which of the two is right, nothing says
    return f"✗ {TITLES[first.kind]}" + (f" on line {first.line}" if first.line else "")


def _origin(run: Run) -> str:
    return next((each.expected.origin for each in evidence(run).comparisons.values()), "NumPy")


def _finding(finding: Finding, alone: bool) -> Markup:
    if alone and finding.severity == "error":
        return tag("div", "kw-message", finding.message)
    return tag("div", "kw-message", tag("b", "", f"{label_of(finding)}: "), finding.message)


def _quote(finding: Finding, source: str) -> Markup:
    return tag("pre", "", line) if (line := quoted(finding, source)) else Markup()


def _details(summary: str, is_open: bool, *parts: Markup) -> Markup:
    details = tag("details", "kw-costs", tag("summary", "", summary), *parts)
    return Markup(details.replace("<details", "<details open", 1)) if is_open else details


def _pictures(pictures: Iterable[Picture]) -> Markup:
    return tag("div", "kw-pictures", *map(image, pictures))


def image(picture: Picture, clickable: bool = False) -> Markup:
    png = base64.b64encode(encoded(picture, "png", dots_per_inch=150)).decode()
    attributes = f'class="{"kw-clickable" * clickable}" alt="{html.escape(picture.headline)}"'
    return Markup(f'<img {attributes} src="data:image/png;base64,{png}">')


def result(*parts: Markup) -> Markup:
    return tag("div", "kw-result", Markup(f"<style>{STYLE}</style>"), *parts)
