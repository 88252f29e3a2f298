"""A challenge's terms, its personal bests, and an answer's place on its ladder, as HTML."""

from collections.abc import Sequence

from workbench.core.timing import format_time
from workbench.course.exercises.bests import Best
from workbench.course.exercises.checker import FOR_BEING_RIGHT, shape_text
from workbench.course.exercises.exercise import Assignment
from workbench.course.exercises.speed import AS_FAST, Speed
from workbench.ui.pages.markup import Markup, result, tag

_NOTICEABLE = 0.005


def terms(assignment: Assignment) -> str:
    """In the markup of a task."""
    return (
        "You choose the launch too, in the comments `// block = …` and `// grid = …`, which may use the sizes and your "
        f"own constants. A right answer scores {FOR_BEING_RIGHT:.0%}, and the rest is for speed."
    )


def full_marks(assignment: Assignment) -> str:
    return (
        f"For full marks, at {shape_text(assignment.timed_values)}: an estimated time within {AS_FAST - 1:.0%} of "
        "the fastest of our kernels."
    )


def next_goal(speed: Speed) -> str:
    """What to aim for: the slowest rung that is clearly faster, and the time that gets full marks."""
    if speed.share == 1:
        is_ahead = speed.us * AS_FAST < speed.peers[speed.target]
        return "It is faster than every rung." if is_ahead else f"It keeps up with {speed.target}, the fastest rung."
    us, name = max((us, name) for name, us in speed.peers.items() if us * AS_FAST < speed.us)
    enough = f"Full marks need {format_time(AS_FAST * speed.peers[speed.target])}."
    return enough if name == speed.target else f"The next rung is {name}, at {format_time(us)}. {enough}"


def bests(own: Sequence[Best]) -> str:
    said = [
        f"about {format_time(each.us)}, estimated for {each.card}"
        if each.model
        else f"{format_time(each.us)}, measured on {each.card}"
        for each in own
    ]
    return result(tag("div", "kw-aside", tag("b", "", "Your best: "), "; ".join(said), ".")) if said else ""


def ladder(speed: Speed, before: Best | None) -> Markup:
    """The answer among the rungs, the fastest first. `before` is the best that it had to beat."""
    times = [(us, name, "kw-rung") for name, us in speed.peers.items()]
    is_changed = before is not None and abs(speed.us / before.us - 1) >= _NOTICEABLE
    if before and is_changed:
        times.append((before.us, "your best" + " until now" * (speed.us < before.us), "kw-earlier"))
    times.append((speed.us, "yours", "kw-yours"))
    fastest, rows = min(times)[0], []
    enough = fastest / (AS_FAST * speed.peers[speed.target])
    goal = Markup(f'<i style="left: {enough:.1%}"></i>') if speed.estimate else ""
    for us, name, kind in sorted(times, key=lambda each: (each[0], each[2] != "kw-yours")):
        share = Markup(f'<span style="width: {fastest / us:.1%}"></span>')
        cells = [
            tag("td", "", name),
            tag("td", "kw-figure", "≈ " * bool(speed.estimate) + format_time(us)),
            tag("td", "kw-words", tag("div", "kw-pace", share, goal)),
        ]
        rows.append(tag("tr", kind, *cells))
    legend = tag("span", "kw-aside", " · full marks from the line" * bool(speed.estimate))
    headings = tag("th", "", "kernel"), tag("th", "", "time"), tag("th", "", f"speed, {speed.origin}", legend)
    table = tag("table", "", tag("tr", "", *headings), *rows)
    remark = tag("div", "kw-message", _remark(speed, before if is_changed else None, is_first=before is None))
    return result(remark, tag("div", "kw-table kw-ladder" + " kw-estimated" * bool(speed.estimate), table))


def _remark(speed: Speed, before: Best | None, is_first: bool) -> Markup:
    kind = "estimated" if speed.estimate else "measured"
    if is_first:
        return tag("span", "", f"This is your first {kind} time, and so your best.")
    if before is None:
        return tag("span", "", f"This equals your best {kind} time.")
    if speed.us < before.us:
        return tag("b", "", f"★ A new best {kind} time: {before.us / speed.us:,.2f} times as fast as the one before.")
    return tag("span", "", f"This takes {speed.us / before.us:,.2f} times as long as your best {kind} time.")


def untimed(reason: str) -> Markup:
    return result(tag("div", "kw-verdict kw-failed", tag("b", "", "It has no time on your GPU. "), reason))
