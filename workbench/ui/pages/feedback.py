"""One student's marks as a page that stands alone."""

import html

from workbench.core.typography import as_typed
from workbench.course.marking.marking import Marked, reason_for
from workbench.course.marking.marks import Mark
from workbench.course.marking.submissions import Submission
from workbench.ui.pages.markup import Markup, result, tag

_MOST_LINES = 400
HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { max-width: 800px; margin: 24px auto; padding: 0 12px; color: #1f2933; font-family: system-ui, sans-serif; }
section { margin: 24px 0; } .kw-result section img, .kw-result section .kw-pane { margin-top: 8px; }</style>
"""


def feedback_page(student: str, marked: Marked, seed: int) -> str:
    scores = [mark.score for _, mark in marked if mark.score is not None]
    waiting = f", and {len(marked) - len(scores)} to be reviewed" * (len(scores) < len(marked))
    summary = tag("div", "kw-aside", f"{sum(scores):g} of {len(scores)}{waiting}. Checked with seed {seed}.")
    return (
        HEAD
        + tag("title", "", student)
        + result(tag("h1", "", student), summary, *(_section(*each) for each in marked))
    )


def _section(submission: Submission, mark: Mark) -> Markup:
    status = {None: "refused", 0.0: "failed", 1.0: "passed"}.get(mark.score, "partly")
    score = "to be reviewed" if mark.score is None else f"{mark.score:g} of 1"
    said = [reason_for(submission, mark), *(each for each in mark.details if each not in mark.reason)]
    lines = [
        tag("div", "kw-title", f"{submission.exercise or 'Your work'}: {score}"),
        *(tag("div", "kw-message", each) for each in said),
    ]
    parts = [tag("div", f"kw-verdict kw-{status}", *lines, tag("pre", "", mark.printed) if mark.printed else "")]
    if submission.source:
        numbered = enumerate(as_typed(submission.source).rstrip().split("\n")[:_MOST_LINES], start=1)
        parts.append(
            tag(
                "div",
                "kw-pane",
                *(tag("div", "kw-removed" * (at in mark.lines), f"{at:>3}  {text}") for at, text in numbered),
            )
        )
    if mark.picture:
        parts.append(
            Markup(f'<img alt="{html.escape(mark.caption)}" src="data:image/png;base64,{html.escape(mark.picture)}">')
        )
    return tag("section", "", *parts)
