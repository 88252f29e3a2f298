"""The lecturer's page: scores by exercise, the commonest faults, and what needs a look."""

import html
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

from workbench.core.typography import as_typed
from workbench.course.marking.marking import Marked, reason_for
from workbench.course.marking.marks import Mark
from workbench.course.marking.submissions import Account, Submission
from workbench.ui.pages.feedback import HEAD
from workbench.ui.pages.markup import Markup, result, tag

_MOST_FAULTS, _MOST_FILES = 8, 50
_BANDS = {
    "full": "#0072b2",
    "part": "#56b4e9",
    "zero": "#d55e00",
    "missing": "#9aa5b1",
    "review": "#e69f00",
}
_STYLE = """<style>.kw-stack { display: flex; min-width: 150px; height: 14px; margin-top: 3px; gap: 1px; }
.kw-result h2 { margin: 30px 0 6px; font-size: 19px; } .kw-result .kw-verdict { margin: 8px 0; }
.kw-result .kw-table td.kw-words { min-width: 150px; } .kw-result .kw-table th:not(:first-child) { text-align: center; }
.kw-result .kw-table tr + tr { border-top: 1px solid #9aa5b144; }</style>"""


def report_page(
    marked: Marked, files: Sequence[Account], notes: Sequence[str], seed: int, pages: Mapping[str, Path]
) -> str:
    """`pages` are the students' own, relative to this one."""

    def link(student: str) -> Markup:
        return Markup(f'<a href="{quote(pages[student].as_posix(), errors="replace")}">{html.escape(student)}</a>')

    def listed(rows: Marked) -> Markup:
        return _table([[link(each.student), each.exercise, reason_for(each, mark)] for each, mark in rows])

    waiting = [each for each in marked if each[1].score is None]
    late = dict.fromkeys(each.student for each, _ in marked if each.is_late)
    unmarked = [each for each in files if each.is_doubtful]
    summary = f"{len(pages)} students, {len(waiting)} to review, {len(late)} late. Checked with seed {seed}."
    parts = [tag("h1", "", "Marks"), tag("div", "kw-aside", summary), tag("h2", "", "Scores"), _scores(marked)]
    parts.append(tag("div", "kw-aside", "The mean leaves out what is missing or awaits review."))
    parts += [tag("h2", "", "What needs review"), *(tag("div", "kw-verdict", each) for each in notes)]
    parts.append(listed(waiting) if waiting else tag("div", "", "No answer awaits a mark."))
    if unmarked:
        parts.append(tag("h2", "", f"Students' files that were not marked: {len(unmarked)}"))
        parts.append(_table([[each.student, each.file, each.outcome] for each in unmarked[:_MOST_FILES]]))
    if late:
        parts += [tag("h2", "", "Late, and marked with no penalty"), *(tag("div", "", link(each)) for each in late)]
    if faults := _faults(marked):
        parts += [tag("h2", "", "The commonest faults"), *(_example(own, link(own[0][0].student)) for own in faults)]
    return HEAD + _STYLE + tag("title", "", "Marks") + result(*parts)


def _band(submission: Submission, mark: Mark) -> str:
    bands = {None: "review", 0.0: "missing" if submission.is_missing else "zero", 1.0: "full"}
    return bands.get(mark.score, "part")


def _scores(marked: Marked) -> Markup:
    keys = (Markup(f'<span style="color: {colour}">■</span> {band}') for band, colour in _BANDS.items())
    rows = [tag("tr", "", *(tag("th", "", each) for each in ("exercise", "mean", *keys, "")))]
    for exercise in dict.fromkeys(each.exercise for each, _ in marked if each.exercise):
        own = [pair for pair in marked if pair[0].exercise == exercise]
        counts = Counter(_band(*each) for each in own)
        scores = [mark.score for each, mark in own if mark.score is not None and not each.is_missing]
        figures = [f"{sum(scores) / len(scores):.0%}" if scores else "", *(str(counts[band]) for band in _BANDS)]
        stack = "".join(f'<i style="flex: {counts[b]}; background: {c}"></i>' for b, c in _BANDS.items() if counts[b])
        cells = [tag("td", "", exercise), *(tag("td", "kw-figure", each) for each in figures)]
        rows.append(tag("tr", "", *cells, tag("td", "kw-words", tag("div", "kw-stack", Markup(stack)))))
    return tag("div", "kw-table", tag("table", "", *rows))


def _table(rows: Sequence[Sequence[str]]) -> Markup:
    lines = (tag("tr", "", *(tag("td", "", each) for each in row[:-1]), tag("td", "kw-words", row[-1])) for row in rows)
    return tag("div", "kw-table", tag("table", "", *lines))


def _faults(marked: Marked) -> list[Marked]:
    groups = defaultdict[tuple[str, str], list[tuple[Submission, Mark]]](list)
    for submission, mark in marked:
        if mark.fault and mark.score is not None:
            groups[submission.exercise, mark.fault].append((submission, mark))
    return [*sorted(groups.values(), key=len, reverse=True)[:_MOST_FAULTS]]


def _example(group: Marked, student: Markup) -> Markup:
    submission, mark = group[0]
    title = f"{submission.exercise}: {mark.fault}, in {len(group)} {'answer' if len(group) == 1 else 'answers'}"
    said = next((each.removeprefix("✗ ") for each in mark.details if each.startswith("✗")), mark.reason)
    lines = as_typed(submission.source).split("\n")
    quoted = [tag("pre", "", f"{at:>3} │ {lines[at - 1].strip()}") for at in mark.lines[:1] if at <= len(lines)]
    parts = [tag("b", "", title), tag("div", "kw-message", "For example, ", student, f": {said}"), *quoted]
    return tag("div", f"kw-verdict kw-{'partly' if mark.score else 'failed'}", *parts)
