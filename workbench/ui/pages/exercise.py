"""An exercise's task, and what its checker found, as HTML."""

import math

from workbench.core.result import evidence
from workbench.core.timing import format_time
from workbench.course.exercises.checker import FOR_BEING_RIGHT, Check, shape_text
from workbench.course.exercises.exercise import Assignment
from workbench.course.exercises.measures import MEASURES
from workbench.ops.sizes import checked_values
from workbench.ui.pages import challenge
from workbench.ui.pages.markup import Markup, result, tag


def prose(text: str) -> Markup:
    """Paragraphs, in which `this` is code."""
    paragraphs = [
        tag(
            "div",
            "kw-paragraph",
            *(tag("code", "", part) if at % 2 else part for at, part in enumerate(each.split("`"))),
        )
        for each in text.split("\n\n")
    ]
    return tag("div", "", *paragraphs)


def task(assignment: Assignment) -> Markup:
    exercise, operation = assignment.terms, assignment.operation
    kind = "challenge" if assignment.is_challenge else "exercise"
    title = tag("div", "kw-title", exercise.title, " ", tag("span", "kw-aside", f"{kind} {assignment.name}"))
    text = exercise.task + (f"\n\n{challenge.terms(assignment)}" if assignment.is_challenge else "")
    limits = ", ".join(f"{limit:,g} {MEASURES[name].noun}" for name, limit in exercise.limits.items())
    terms = f"For full marks, at {shape_text(checked_values(operation, {}))}, at most: {limits}."
    asides = [terms] * bool(limits) + ([challenge.full_marks(assignment)] if assignment.is_challenge else [])
    return result(title, prose(text), *(tag("div", "kw-aside", each) for each in asides))


def verdict(check: Check) -> Markup:
    if check.score is None:
        status, title, text = "refused", "Not marked", "The fault is the workbench's, not yours. Tell your instructor."
    elif check.score == 0:
        status, title = "failed", "✗ Not right yet"
        passed = f" It passes {check.shapes_passed} smaller." * bool(check.shapes_passed)
        text = f"The smallest shape that fails is {check.shape}.{passed}" if evidence(check.run).launches else ""
    elif speed := check.speed:
        status = "passed" if check.score == 1 else "partly"
        score = "✓ Full marks" if check.score == 1 else f"Right, for {math.floor(100 * check.score + 1e-6)}%"
        title = f"{score}, at an estimated {format_time(speed.us)}"
        text = f"Right at {check.shapes_passed} shapes, with no fault. {challenge.next_goal(speed)}"
    elif check.score < 1 and not check.counts:
        status, title = "partly", f"Right here, but not on every card: {check.score:.0%}"
        text = f"CUDA does not define what it does at {check.shape}. See the warning below."
    else:
        status = "passed" if check.score == 1 else "partly"
        text = f"Right at {check.shapes_passed} shapes, with no fault."
        title = "✓ Full marks" if check.score == 1 else f"Right, but inefficient: {check.score:.0%}"
    counts = [
        tag("div", "", f"✓ {each}.") if each.is_met else tag("div", "", tag("b", "", f"✗ {each}."), f" {each.advice}")
        for each in check.counts
    ]
    counts += [tag("div", "", "The loads for printf count too.")] * bool(
        check.run.stdout and check.counts and check.score == FOR_BEING_RIGHT
    )
    lines = (
        tag("div", "kw-title", title),
        tag("div", "", text, " ", tag("span", "kw-aside", f"Seed {check.seed}.")),
        *counts,
    )
    return result(tag("div", f"kw-verdict kw-{status}", *lines))
