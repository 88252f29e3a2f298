"""Results as HTML. Every piece of text passes through `tag`, which escapes it."""

import base64
import html
from collections.abc import Iterable, Sequence
from pathlib import Path

from workbench.model.finding import Finding
from workbench.model.run import Run
from workbench.plots._alignment import alignment, misalignment
from workbench.plots._errors import errors
from workbench.plots._style import Picture
from workbench.studies.ladder import Rung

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


def run_report(run: Run, caption: str, pictures: Iterable[Picture] = ()) -> Markup:
    lines = [tag("div", "kw-title", headline(run)), tag("div", "kw-aside", caption)]
    if run.reason:
        lines.append(tag("div", "kw-message", run.reason))
    lines += [_finding(finding, alone=len(run.findings) == 1) for finding in run.findings]
    lines += [tag("div", "kw-message kw-aside", note) for note in run.notes]
    if run.stdout:
        lines.append(tag("pre", "", run.stdout))
    return _result(tag("div", f"kw-verdict kw-{run.status}", *lines), _pictures(pictures))


def ladder_report(rungs: Sequence[Rung], title: str, caption: str, picture: Picture) -> Markup:
    lines = [tag("div", "kw-title", title), tag("div", "kw-aside", caption)]
    reasons = {rung.run.reason: None for rung in rungs if rung.run and rung.run.reason}
    lines += [tag("div", "kw-message", reason) for reason in reasons]
    return _result(tag("div", "kw-verdict", *lines), _pictures([picture]))


def explaining_pictures(run: Run) -> list[Picture]:
    if misalignment(run):
        return [alignment(run)]
    return [errors(run)] if run._comparisons else []


def headline(run: Run) -> str:
    if run.status == "refused":
        return "Not run"
    if run.ok:
        return "✓ Matches NumPy" if run._comparisons else "✓ Ran with no fault found"
    first = run.findings[0]
    return f"✗ {_TITLES[first.kind]}" + (f" on line {first.line}" if first.line else "")


def _finding(finding: Finding, alone: bool) -> Markup:
    if alone and finding.severity == "error":
        return tag("div", "kw-message", finding.message)
    return tag("div", "kw-message", tag("b", "", str(finding).removesuffix(finding.message)), finding.message)


def _pictures(pictures: Iterable[Picture]) -> Markup:
    return tag("div", "kw-pictures", *map(_image, pictures))


def _image(picture: Picture) -> Markup:
    encoded = base64.b64encode(picture.png(dots_per_inch=170)).decode()
    return Markup(f'<img alt="{html.escape(picture.headline)}" src="data:image/png;base64,{encoded}">')


def _result(*parts: Markup) -> Markup:
    return tag("div", "kw-result", Markup(f"<style>{_STYLE}</style>"), *parts)
