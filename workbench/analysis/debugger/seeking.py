"""Going to a step: by its number, a line, a round, a barrier, a first NaN, an element or a finding."""

import contextlib
import itertools
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from workbench.analysis.debugger.replayable import replayable
from workbench.analysis.debugger.stepping import sought, thread_at
from workbench.core.finding import FaultingAccesses, Finding, cause_of
from workbench.core.recording import Goal, Recording
from workbench.core.result import Run, evidence

_KEYS = (
    "launch", "block", "thread", "step", "variable", "line", "rounds", "round", "barrier", "nan", "touching", "finding",
    "end", "headers", "header",
)  # fmt: skip
_ENDS_A_LAUNCH = ("misaligned", "out-of-bounds", "assert", "crash")


@dataclass(frozen=True)
class Position:
    place: tuple[int, int, int]
    """The launch, the block and the thread."""
    recording: Recording
    step: int | None
    """None for a thread that runs no line of the source."""
    remark: str = ""


def position_for(run: Run, view: Mapping[str, Any]) -> Position:
    """Where a view of the steps tab leads. An empty one leads to the first fault that names a thread."""
    if unknown := view.keys() - _KEYS:
        raise ValueError(f"The steps have no {min(unknown)!r}. Their view takes {', '.join(_KEYS)}.")
    faults = [at for at, each in enumerate(run.findings) if each.thread and each.severity == "error"]
    if "finding" in view or (faults and not view):
        at = view.get("finding", faults and faults[0])
        if at not in range(len(run.findings)) or not run.findings[at].thread:
            raise ValueError(f"This run has no finding {at!r} that names a thread.")
        return _at_finding(run, run.findings[at])
    place = thread_at(run, view.get("launch", 0), view.get("block", 0), view.get("thread", 0))
    step, headers = max(0, int(view.get("step", 0))), bool(view.get("headers"))
    goal, missing = _goal(run, view, step)
    found = sought(run, place, headers, goal)
    if found.found is None and goal.line and goal.start:
        found = sought(run, place, headers, replace(goal, start=0))
    if found.found is not None:
        return Position(place, found, found.found)
    remark = missing if found.reaches_end else " ".join(found.notes)
    if goal != Goal(step) and (here := sought(run, place, headers, Goal(step))).found is not None:
        return Position(place, here, here.found, remark)
    return Position(place, found, found.first + len(found.records) - 1 if found.records else None, remark)


def _goal(run: Run, view: Mapping[str, Any], step: int) -> tuple[Goal, str]:
    """The goal, and what to say if no step meets it."""
    if "line" in view:
        return Goal(
            step + ("step" in view), int(view["line"]), view.get("header", "")
        ), f"This thread never runs line {view['line']}."
    if "rounds" in view:
        rounds = [(int(line), int(number)) for line, number in view["rounds"]]
        rounds[-1] = rounds[-1][0], int(view.get("round", rounds[-1][1]))
        return Goal(rounds=tuple(rounds)), "The loop on line {} has no round {:,}.".format(*rounds[-1])
    if "barrier" in view:
        return Goal(barriers=int(view["barrier"])), "This thread passes no further barrier."
    if "nan" in view:
        return Goal(
            nan_in=str(view["nan"])
        ), f"{view['nan'] or 'No variable'} {'is never' if view['nan'] else 'is ever'} NaN in this thread."
    if "touching" in view:
        buffer, index = view["touching"]
        return Goal(
            touching=(replayable(run).aliases.get(buffer, buffer), int(index))
        ), "No line of this source touches that element."
    return (Goal(is_end=True) if view.get("end") else Goal(step)), ""


def _at_finding(run: Run, finding: Finding) -> Position:
    """A finding does not name its launch, so each is tried that has its thread."""
    places = []
    for position in range(len(evidence(run).launches)):
        with contextlib.suppress(ValueError):
            places.append(thread_at(run, position, finding.block, finding.thread))
    for place in places if finding.kind in _ENDS_A_LAUNCH else ():
        found = sought(run, place, False, Goal(is_end=True))
        if found.fault and (found.fault.kind, found.fault.line) == (finding.kind, finding.line):
            return Position(place, found, found.found)
    # The fault is one that a launch survives, or the debug build does not meet it.
    goals, cause = [Goal(line=finding.line)], cause_of(finding)
    buffer = replayable(run).aliases.get((finding.buffer or "").partition("/")[0])
    if buffer and isinstance(cause, FaultingAccesses) and cause.itemsize:
        goals.insert(0, Goal(line=finding.line, touching=(buffer, cause.culprit // cause.itemsize)))
    for goal, place in itertools.product(goals, places):
        if (found := sought(run, place, False, goal)).found is not None:
            if found.found == found.first:
                return Position(place, found, found.found, finding.message)
            return Position(place, found, found.found - 1, f"The next step is line {finding.line}. {finding.message}")
    return replace(position_for(run, {"step": 0}), remark="The replay does not reach that finding's line.")
