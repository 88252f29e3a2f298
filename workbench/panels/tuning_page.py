"""A tuner's candidates as HTML."""

from workbench.model.timing import format_time
from workbench.panels.markup import Markup, bar, result, tag
from workbench.studies.tuning.tuning import Tuning
from workbench.studies.tuning.verdicts import BROKEN


def tuning_page(tuning: Tuning, linked: bool = False) -> Markup:
    """With `linked`, each candidate's name is a button that carries its place in `tuning._ranked`."""
    ranked, rows = tuning._ranked, []
    best = ranked[0].ending.us if ranked else None
    for place, (entry, row) in enumerate(zip(ranked, tuning.rows, strict=True)):
        label, ending = entry.candidate.label, entry.ending
        name = tag("button", "kw-link", label, link=place) if linked else label
        verdict = tag("td", "kw-excess" * (ending.verdict in BROKEN), ending.verdict)
        if ending.us and best:
            time = "≈ " * (ending.verdict == "estimated") + format_time(ending.us)
            rest = tag("td", "kw-figure", time), tag("td", "kw-words", bar(best / ending.us), row["reason"])
        else:
            rest = tag("td", ""), tag("td", "kw-words", row["reason"])
        rows.append(tag("tr", "kw-best" * row["tie"], tag("td", "", name), verdict, *rest))
    headings = tag(
        "tr", "", *(tag("th", "", each) for each in ("candidate", "verdict", "time", "speed, or the reason"))
    )
    status = "passed" if best else "failed" if tuning.complete else "refused"
    lines = [tag("div", "kw-title", tuning._title), tag("div", "kw-aside", tuning._caption)]
    lines += [tag("div", "kw-message kw-aside", each) for each in tuning._remarks]
    table = tag("div", "kw-table", tag("table", "", headings, *rows))
    return result(tag("div", f"kw-verdict kw-{status}", *lines), table)
