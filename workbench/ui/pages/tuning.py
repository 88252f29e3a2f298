"""A tuner's candidates as HTML."""

from workbench.core.timing import format_time
from workbench.experiments.tuning.candidates import candidate_label
from workbench.experiments.tuning.tuning import Tuning, ranking, tuning_caption, tuning_remarks, tuning_title
from workbench.experiments.tuning.verdicts import BROKEN
from workbench.ui.pages.markup import Markup, bar, result, tag


def tuning_page(tuning: Tuning, linked: bool = False) -> Markup:
    """The candidates' table. With `linked`, each is a button with its place in `ranking(tuning)`."""
    ranked, rows = ranking(tuning), []
    best = ranked[0].result.us if ranked else None
    for place, (entry, row) in enumerate(zip(ranked, tuning.rows, strict=True)):
        label, outcome = candidate_label(entry.candidate), entry.result
        name = tag("button", "kw-link", label, link=place) if linked else label
        verdict = tag("td", "kw-excess" * (outcome.verdict in BROKEN), outcome.verdict)
        if outcome.us and best:
            time = "≈ " * (outcome.verdict == "estimated") + format_time(outcome.us)
            rest = tag("td", "kw-figure", time), tag("td", "kw-words", bar(best / outcome.us), row["reason"])
        else:
            rest = tag("td", ""), tag("td", "kw-words", row["reason"])
        rows.append(tag("tr", "kw-best" * row["tie"], tag("td", "", name), verdict, *rest))
    headings = tag(
        "tr", "", *(tag("th", "", each) for each in ("candidate", "verdict", "time", "speed, or the reason"))
    )
    status = "passed" if best else "failed" if tuning.complete else "refused"
    lines = [tag("div", "kw-title", tuning_title(tuning)), tag("div", "kw-aside", tuning_caption(tuning))]
    lines += [tag("div", "kw-message kw-aside", each) for each in tuning_remarks(tuning)]
    table = tag("div", "kw-table", tag("table", "", headings, *rows))
    return result(tag("div", f"kw-verdict kw-{status}", *lines), table)
