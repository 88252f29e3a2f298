"""The work behind a panel's Run and Compare, and what it remembers from one press to the next."""

import functools
from collections.abc import Iterator, Mapping

from workbench.model.job import Device
from workbench.model.run import Run
from workbench.ops.choosing import find_variant, resolve
from workbench.ops.jobs import parameters_used
from workbench.ops.operation import Operation, Values, listed
from workbench.ops.problem import Problem, subject_of
from workbench.ops.sizes import describe
from workbench.panels.drafts import draft_name
from workbench.panels.recipe import Recipe
from workbench.panels.scene import Scene
from workbench.runner.execution import Options
from workbench.runner.pool import card_of
from workbench.runner.watch import Watch
from workbench.runner.workspace import Workspace
from workbench.studies import history
from workbench.studies.insights import insights
from workbench.studies.ladder import Ladder, Rung, rung, time_numpy
from workbench.studies.neighbourhood import Neighbourhood
from workbench.studies.requests import inspection_of
from workbench.studies.results import Results
from workbench.studies.tuning.search import Search


class Trials:
    def __init__(self, operation: Operation, device: Device, options: Options) -> None:
        self._operation, self._device, self._options = operation, device, options
        self._measured: dict[object, dict[str, Rung]] = {}
        self._originals: dict[object, Run] = {}
        self._maps: list[Neighbourhood] = []

    def run(self, recipe: Recipe, watch: Watch) -> Scene:
        operation, values, problem = self._operation, recipe.values, Problem(self._operation, recipe.values)
        chosen, choice = resolve(operation, recipe.variant, values, card_of(self._device))
        with Workspace(self._device, watch) as workspace:
            run = problem.run(workspace, chosen.name, recipe.source, self._options)
        run.notes[:0] = filter(None, [choice])
        own = rung(problem, chosen, run, recipe.source)
        setting = describe(operation, values, parameters_used(operation, chosen, values, recipe.source))
        if run.status != "refused":
            history.note(run, draft_name(operation.name, chosen), describe(operation, values))
        label = listed(find_variant(operation, recipe.variant)) + ", edited" * own.edited
        numpy = functools.cache(lambda: time_numpy(problem) if run.ok else None)
        found = insights(run) if run.ok and run._inspection else []
        earlier = list(self._remember(own).values())
        return Scene(
            run,
            f"{label} · {setting}",
            recipe.variant,
            self._options.timeout,
            earlier,
            numpy,
            found,
            self._maps,
        )

    def follow_up(self, scene: Scene, watch: Watch) -> None:
        """What can wait until the verdict is shown: counting a GPU's run, and holding an edit against its original."""
        run, subject = scene.run, subject_of(scene.run)
        if not (run.ok and subject and run._journal):
            return
        watch.announce("Counting")
        inspection_of(run)
        history.note(run, *run._journal)
        key, original = (subject.variant.name, *subject.values.values()), None
        if self._device == "cpu" and not subject.edited:
            self._originals[key] = run._without_arrays()
        elif self._device == "cpu":
            if key not in self._originals:
                with Workspace("cpu", Watch(stop=watch.stop)) as workspace:
                    unedited = Problem(self._operation, subject.values).run(
                        workspace, subject.variant.name, None, self._options
                    )
                history.note(unedited, *run._journal, as_first=True)
                self._originals[key] = unedited._without_arrays()
            original = self._originals[key]
        scene.insights = insights(run, original)

    def search(self, values: Values, edits: Mapping[str, str]) -> Search:
        sizes = {name: values[name] for name in self._operation.sizes}
        return Search(self._operation, None, edits, sizes, self._device, timeout=self._options.timeout)

    def compare(self, values: Values, edits: Mapping[str, str], watch: Watch) -> Iterator[Results]:
        """Yields the results after each variant, and once more when they are complete."""
        problem, results = Problem(self._operation, values), Results(self._operation, values, (), self._device)
        with Workspace(self._device, watch) as workspace:
            for each in Ladder(problem, workspace, self._options, edits).climb(self._operation.variants):
                results._rungs.append(each)
                self._remember(each)
                yield results
        if any(each.verdict != "refused" for each in results._rungs):
            results._numpy = time_numpy(problem)
        results.complete = True
        yield results

    def _remember(self, measured: Rung) -> dict[str, Rung]:
        """The times measured at these sizes so far."""
        known = self._measured.setdefault(tuple(measured.values.values()), {})
        if measured.run and measured.run.timing:
            known[measured.label] = Rung(
                measured.name, measured.label, Run("gpu", timing=measured.run.timing), measured.edited
            )
        return known
