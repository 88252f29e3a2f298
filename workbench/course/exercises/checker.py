"""The one checker, behind the Check button, `wb.check` and `workbench grade`."""

import math
import secrets
from dataclasses import dataclass, field, replace

from workbench import plots
from workbench.analysis.estimates import attach
from workbench.analysis.insights import EXPLAINED_BY
from workbench.core.finding import Breakdown, Finding, Race, Rejected, cause_of, with_fixed_launch
from workbench.core.operation import Operation, Values
from workbench.core.profile import Profile
from workbench.core.result import Run, evidence, verdict_of, with_evidence
from workbench.course.exercises.exercise import Assignment
from workbench.course.exercises.includes import confined, foreign_file
from workbench.course.exercises.launches import launch_rejections
from workbench.course.exercises.measures import MEASURES, Measure
from workbench.course.exercises.speed import Speed, marking_profile, retried, speed_of
from workbench.course.exercises.workload import Workload
from workbench.ops.problem import Problem
from workbench.ops.sizes import checked_values
from workbench.plots.style import Picture
from workbench.runner.execution import Options
from workbench.runner.workspace import Workspace
from workbench.system.progress import ProgressMonitor

REVISION = 2
"""Raised with any change that could alter a mark, so that a journal's marks are made again."""
FOR_BEING_RIGHT = 0.5
FOR_SPEED = 0.2
"""Of an ordinary exercise's mark, where speed counts. In a challenge it is all but FOR_BEING_RIGHT."""
# Only for work that the budget of instructions does not count. Running into it is no verdict on the answer.
_BACKSTOP_SECONDS = 120.0
_KEEP_PARAMETERS = " The checker passes what the stub takes, so keep its parameters as they were."
_SHARE_OF_BUDGET_ONCE_SLOW = 0.1


@dataclass(frozen=True)
class Count:
    measure: Measure
    found: float
    limit: float
    advice: str
    """Empty if the limit is met."""

    @property
    def is_met(self) -> bool:
        return self.found <= self.limit

    def __str__(self) -> str:
        found, limit = (f"{each:,.2f}".rstrip("0").rstrip(".") for each in (self.found, self.limit))
        return f"{found} {self.measure.noun}; the limit is {limit}"


@dataclass(frozen=True)
class Check:
    score: float | None
    """None where the fault is ours."""
    reason: str
    seed: int
    run: Run
    """At the smallest shape that failed, or else where it was counted."""
    shape: str
    shapes_passed: int = 0
    counts: list[Count] = field(default_factory=list)
    speed: Speed | None = None
    """Of an answer that was timed."""

    @property
    def picture_name(self) -> str | None:
        if not self.run.ok:
            return EXPLAINED_BY.get(verdict_of(self.run), "errors" if evidence(self.run).comparisons else None)
        is_slow = self.speed and self.speed.estimate and self.speed.share < 1
        otherwise = "where_time_goes" if is_slow else None
        return next((each.measure.picture for each in self.counts if not each.is_met), otherwise)

    def picture(self) -> Picture | None:
        try:
            return getattr(plots, self.picture_name)(self.run) if self.picture_name else None
        except ValueError:
            return None  # the run has nothing of that kind to show


def fresh_seed() -> int:
    return secrets.randbelow(1_000_000)


def check_answer(assignment: Assignment, source: str, seed: int, monitor: ProgressMonitor | None = None) -> Check:
    """An answer's score, which is the same on every machine. A challenge's rests on its estimated time."""
    check = check_shapes(assignment, source, seed, monitor)
    if assignment.is_challenge and check.score == 1:
        return with_speed(check, assignment, source, marking_profile(), monitor)
    return check


def with_speed(
    check: Check, assignment: Assignment, source: str, profile: Profile | None, monitor: ProgressMonitor | None = None
) -> Check:
    """A right answer's check, with a share of its score given to speed: estimated for `profile`, or else measured."""
    source, shape = confined(source), shape_text(assignment.timed_values)
    operation = assignment.operation_for(source, evidence(check.run).has_dynamic_shared)
    for_speed, found = 1 - FOR_BEING_RIGHT if assignment.is_challenge else FOR_SPEED, check.score or 0.0
    try:
        with launch_rejections():
            speed = speed_of(assignment, operation, source, check.seed, profile, monitor)
    except Rejected as rejection:
        speed = Run("cpu", list(rejection.findings))
    if isinstance(speed, Run):
        run = _as_its_own_launch(speed) if assignment.is_challenge else speed
        # The emulator has no budget here, so its timeouts are no verdict. A card's are.
        failed = _failed(run, shape, check.seed, check.shapes_passed, math.inf if profile else -1)
        if failed.score is None:
            return replace(failed, reason=f"review: it could not be timed: {failed.reason.removeprefix('review: ')}")
        if assignment.is_challenge:
            return failed
        reason = f"{check.reason}; but where it is timed it fails {failed.reason}"
        return replace(check, score=round((1 - for_speed) * found, 3), reason=reason)
    run = check.run
    if speed.estimate:
        attach(run := with_evidence(run, stands_for=speed.request), speed.estimate)
    # Rounded down, so that full marks need the whole share.
    score = math.floor(1000 * ((1 - for_speed) * found + for_speed * speed.share) + 1e-6) / 1000
    return replace(check, score=score, reason=f"{check.reason}; {speed}", run=run, speed=speed)


def check_shapes(assignment: Assignment, source: str, seed: int, monitor: ProgressMonitor | None = None) -> Check:
    """Run an answer at each shape, the smallest first.

    An answer that is already over a limit may be too slow for the shapes beyond the counted one. It gets a short
    turn at each, in which it can fail but not run out of time.
    """
    terms, source, shapes = assignment.terms, confined(source), assignment.shapes(seed)
    operation = assignment.operation_for(source, with_dynamic_shared=False)
    usual, passed = checked_values(operation, {}), 0
    counted: Run | None = None
    counts: list[Count] = []
    undefined: Check | None = None
    with Workspace("cpu", monitor) as workspace:

        def attempt(operation: Operation, number: int, budget: float) -> Run:
            problem = Problem(operation, shapes[number], seed * len(shapes) + number)
            options = Options(True, _BACKSTOP_SECONDS, effort=budget)
            try:
                with launch_rejections():
                    request = replace(problem.request(assignment.name, "cpu", source), is_answer=True)
                    run = retried(lambda: problem.run(workspace, request, options))
            except Rejected as rejection:
                return Run("cpu", list(rejection.findings))
            if foreign := foreign_file(run):
                return Run("cpu", [Finding("compile", f"An answer may not include {foreign}.")])
            run = _as_its_own_launch(run) if assignment.is_challenge else run
            return replace(run, findings=with_fixed_launch(run.findings, _KEEP_PARAMETERS))

        for number, values in enumerate(shapes):
            is_slow, budget = not all(each.is_met for each in counts), terms.budget
            if is_slow:
                budget *= _SHARE_OF_BUDGET_ONCE_SLOW
            elif counted:
                budget += evidence(counted).effort * math.prod(max(1, values[n] / max(1, usual[n])) for n in usual)
            run = attempt(operation, number, budget)
            if number == 0 and evidence(run).has_dynamic_shared:
                operation = assignment.operation_for(source, with_dynamic_shared=True)
                run = attempt(operation, number, budget)
            if not (run.ok or (is_slow and verdict_of(run) == "timeout")):
                return _failed(run, shape_text(values), seed, passed, budget)
            passed += run.ok
            if undefined is None and (warning := next(filter(_is_undefined, run.findings), None)):
                reason = f"right here, but not on every card. At {shape_text(values)}: {warning}"
                undefined = Check(FOR_BEING_RIGHT, reason, seed, run, shape_text(values))
            if values == usual:
                counted, counts = run, _counts(run, operation, terms.limits)
    assert counted
    if undefined:
        return replace(undefined, shapes_passed=passed)
    return _scored(Check(1.0, "", seed, counted, shape_text(usual), passed, counts), has_limits=bool(terms.limits))


def shape_text(values: Values) -> str:
    return ", ".join(f"{name} = {value:,}" for name, value in values.items())


def _as_its_own_launch(run: Run) -> Run:
    """A launch that no card takes is a fault of the answer that chose it."""
    refusal = evidence(run).refusal
    return Run(run.device, [Finding("launch", f"The launch {refusal.text}")]) if refusal and refusal.variant else run


def _is_undefined(warning: Finding) -> bool:
    """Whether it relies on lanes keeping in step, on a wrong mask, or on a barrier that some threads skip."""
    cause = cause_of(warning)
    return warning.kind == "barrier" or (isinstance(cause, Race) and not cause.is_same_value)


def _failed(run: Run, shape: str, seed: int, shapes_passed: int, budget: float) -> Check:
    if run.reason:
        return Check(None, f"review: {run.reason}", seed, run, shape, shapes_passed)
    errors = [each for each in run.findings if each.severity == "error"]
    own = [
        each
        for each in errors
        if not (
            isinstance(cause_of(each), Breakdown)
            or each.kind == "unsupported"
            or (each.kind == "timeout" and evidence(run).effort <= budget)
        )
    ]
    finding = (own or errors)[0]
    where = "" if finding.kind in ("compile", "argument") else f"at {shape}: "
    reason = "review: " * (not own) + where + str(finding).partition("\n")[0]
    return Check(0.0 if own else None, reason, seed, run, shape, shapes_passed)


def _counts(run: Run, operation: Operation, limits: dict[str, float]) -> list[Count]:
    if run.inspected != "full" or run.counters is None:
        return []
    work, counts = Workload.of(run, operation), []
    for name, limit in limits.items():
        found = (measure := MEASURES[name]).count(work)
        counts.append(Count(measure, found, limit, measure.advice(work, limit) if found > limit else ""))
    return counts


def _scored(check: Check, has_limits: bool) -> Check:
    right = f"right at {check.shapes_passed} shapes"
    if not has_limits:
        return replace(check, reason=right)
    if not check.counts:
        return replace(check, score=None, reason=f"review: {right}, but too large to count at {check.shape}")
    if not (missed := [each for each in check.counts if not each.is_met]):
        return replace(check, reason=f"{right}, and efficient")
    reason = f"right but inefficient at {check.shape}: {'. '.join(map(str, missed))}"
    reason += ". The loads for printf count too" * bool(check.run.stdout)
    return replace(check, score=FOR_BEING_RIGHT, reason=reason)
