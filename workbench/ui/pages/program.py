"""A whole program's verdict and its launches as HTML."""

import itertools
import statistics
from collections.abc import Sequence
from pathlib import PurePath

from workbench.core.finding import Finding, has_error
from workbench.core.job import spelled
from workbench.core.time_model import card_name
from workbench.core.timing import format_time
from workbench.programs.report import ProgramLaunch, ProgramRun, source_line, summary_of
from workbench.system.cards import find_profile
from workbench.ui.pages.markup import TITLES, Markup, result, tag

_MOST_ROWS = 30
_TITLES = TITLES | {"unsupported": "Not served here", "argument": "Wrong call"}

Group = list[ProgramLaunch]


def groups_of(run: ProgramRun) -> list[Group]:
    """The launches, with those of one line, shape and verdict together. Failures are never left out."""
    groups: dict[object, Group] = {}
    for each in run.launches:
        groups.setdefault((each.kernel, each.file, each.line, each.grid, each.block, each.status), []).append(each)
    kept = {id(each) for each in sorted(groups.values(), key=lambda each: each[0].status == "passed")[:_MOST_ROWS]}
    return [each for each in groups.values() if id(each) in kept]


def program_verdict(run: ProgramRun, is_whole: bool) -> Markup:
    """A cell of PyCUDA is not whole, and has no exit status."""
    if has_error(run.findings):
        title = f"✗ {_TITLES[run.findings[0].kind]}" + (f" on {at}" if (at := _place(run, run.findings[0])) else "")
    else:
        title = "✓ Ran with no fault found" if run.ok else f"✗ Exited with {run.exit_code}"
    lines = [tag("div", "kw-title", title), *[tag("div", "kw-aside", summary_of(run))] * is_whole]
    for each, following in itertools.zip_longest(run.findings, run.findings[1:]):
        label = " on ".join(filter(None, [each.kind + " warning" * (each.severity == "warning"), _place(run, each)]))
        is_titled = len(run.findings) == 1 and each.severity == "error"
        lines.append(tag("div", "kw-message", "" if is_titled else tag("b", "", f"{label}: "), each.message))
        if (quoted := source_line(run, each)) and not (following and source_line(run, following) == quoted):
            lines.append(tag("pre", "", quoted))
    lines += [tag("div", "kw-message kw-aside", note) for note in run.notes]
    return result(tag("div", f"kw-verdict kw-{'passed' if run.ok else 'failed'}", *lines))


def launch_table(run: ProgramRun, groups: Sequence[Group], opened: int | None, linked: bool) -> Markup:
    """With `linked`, each launch that kept a run is a button with its place in `groups`."""
    time = "measured time" if run.device == "gpu" else f"estimated for {card_name(find_profile())}"
    headings = "kernel", "launched on", "grid", "block", "launches", time, "verdict"
    rows = [tag("tr", "", *(tag("th", "", each) for each in headings))]
    for place, group in enumerate(groups):
        first, times = group[0], [each.us for each in group if each.us is not None]
        name = tag("button", "kw-link", first.kernel, link=place) if linked and first.run else first.kernel
        cells = [
            tag("td", "", name),
            *(tag("td", "", each) for each in (_place(run, first), _shape(first.grid), _shape(first.block))),
            tag("td", "", f"{len(group):,}"),
            tag("td", "", format_time(statistics.median(times)) + " each" * (len(group) > 1) if times else ""),
            tag("td", "kw-excess" * (first.status != "passed"), first.status),
        ]
        rows.append(tag("tr", "kw-best" * (place == opened), *cells))
    left = len(run.launches) - sum(map(len, groups))
    remarks = [f"{left:,} more launches are in the result's launches."] * bool(left)
    remarks += ["Click a kernel to look inside its launch, or to edit it."] * (linked and opened is None)
    table = tag("div", "kw-table", tag("table", "", *rows))
    return result(table, tag("div", "kw-aside", " ".join(remarks))) if groups else Markup()


def _shape(sizes: tuple[int, int, int]) -> str:
    return spelled(sizes, sizes).strip("()").replace(", ", " × ")


def _place(run: ProgramRun, at: Finding | ProgramLaunch) -> str:
    """With its file, where there are several or it is a header."""
    everything: list[Finding | ProgramLaunch] = [*run.findings, *run.launches]
    is_plain = len({each.file for each in everything if each.file}) == 1 and not str(at.file).endswith("h")
    return "" if at.line is None else f"line {at.line}" + f" of {PurePath(at.file or '').name}" * (not is_plain)
