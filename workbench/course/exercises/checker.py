"""The one checker, behind the Check button, `wb.check` and `workbench grade`. It runs on the emulator."""

import secrets
from dataclasses import dataclass, field, replace

from workbench import plots
from workbench.analysis.insights import EXPLAINED_BY
from workbench.core.finding import Finding, lost_worker, with_fixed_launch
from workbench.core.operation import Values
from workbench.core.result import Run, evidence, verdict_of
from workbench.course.exercises.exercise import Assignment
from workbench.course.exercises.includes import confined, foreign_file
from workbench.course.exercises.measures import MEASURES, Measure
from workbench.ops.problem import Problem
from workbench.ops.sizes import checked_values
from workbench.plots.style import Picture
from workbench.runner.execution import Options
from workbench.runner.workspace import Workspace
from workbench.system.progress import ProgressMonitor

FOR_BEING_RIGHT = 0.5
# Only for work that the budget of instructions does not count. Running into it is no verdict on the answer.
_BACKSTOP_SECONDS = 120.0
_KEEP_PARAMETERS = " The checker passes what the stub takes, so keep its parameters as they were."


@dataclass(frozen=True)
class Count:
    measure: Measure
    found: float
    limit: float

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

    @property
    def picture_name(self) -> str | None:
        if not self.run.ok:
            return EXPLAINED_BY.get(verdict_of(self.run), "errors" if evidence(self.run).comparisons else None)
        return next((each.measure.picture for each in self.counts if not each.is_met), None)

    def picture(self) -> Picture | None:
        try:
            return getattr(plots, self.picture_name)(self.run) if self.picture_name else None
        except ValueError:
            return None  # the run has nothing of that kind to show


def fresh_seed() -> int:
    return secrets.randbelow(1_000_000)


def check_answer(assignment: Assignment, source: str, seed: int, monitor: ProgressMonitor | None = None) -> Check:
    terms, source = assignment.terms, confined(source)
    operation = assignment.operation_for(source)
    options, usual = Options(True, _BACKSTOP_SECONDS, effort=terms.budget), checked_values(operation, {})
    shapes = assignment.shapes(seed)
    with Workspace("cpu", monitor) as workspace:

        def attempt(values: Values, number: int) -> Run:
            problem = Problem(operation, values, seed * len(shapes) + number)
            request = replace(problem.request(assignment.name, "cpu", source), is_answer=True)
            run = problem.run(workspace, request, options)
            return replace(run, findings=with_fixed_launch(run.findings, _KEEP_PARAMETERS))

        for number, values in enumerate(shapes):
            run = attempt(values, number)
            if lost_worker(*run.findings):
                run = attempt(values, number)
            if foreign := foreign_file(run):
                run = Run("cpu", [Finding("compile", f"An answer may not include {foreign}.")])

            if not run.ok:
                return _failed(run, shape_text(values), seed, number, terms.budget)
            if values == usual:
                counted = run
    passed = Check(1.0, "", seed, counted, shape_text(usual), len(shapes))
    return _held_to_limits(passed, terms.limits)


def shape_text(values: Values) -> str:
    return ", ".join(f"{name} = {value:,}" for name, value in values.items())


def _failed(run: Run, shape: str, seed: int, shapes_passed: int, budget: float) -> Check:
    if run.reason:
        return Check(None, f"review: {run.reason}", seed, run, shape, shapes_passed)
    errors = [each for each in run.findings if each.severity == "error"]
    own = [
        each
        for each in errors
        if not (
            lost_worker(each)
            or each.kind == "unsupported"
            or (each.kind == "timeout" and evidence(run).effort <= budget)
        )
    ]
    finding = (own or errors)[0]
    where = "" if finding.kind in ("compile", "argument") else f"at {shape}: "
    reason = "review: " * (not own) + where + str(finding).partition("\n")[0]
    return Check(0.0 if own else None, reason, seed, run, shape, shapes_passed)


def _held_to_limits(check: Check, limits: dict[str, float]) -> Check:
    run, right = check.run, f"right at {check.shapes_passed} shapes"
    if not limits:
        return replace(check, reason=right)
    if run.inspected != "full" or run.counters is None:
        return replace(check, score=None, reason=f"review: {right}, but too large to count at {check.shape}")
    counts = [Count(MEASURES[name], MEASURES[name].count(run.counters), limit) for name, limit in limits.items()]
    missed = [each for each in counts if not each.is_met]
    score = FOR_BEING_RIGHT if missed else 1.0
    reason = (
        f"right but inefficient at {check.shape}: {'. '.join(map(str, missed))}"
        if missed
        else f"{right}, and efficient"
    )
    reason += ". The loads for printf count too" * bool(missed and run.stdout)
    return replace(check, score=score, reason=reason, counts=counts)
