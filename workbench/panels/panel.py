"""`wb.panel`: choose sizes and a variant, edit its source, run it and see the result."""

import contextlib
import time
from collections.abc import Callable, Mapping
from typing import Any

import ipywidgets as widgets

from workbench.model.outcome import Progress
from workbench.model.run import Run
from workbench.model.typography import as_typed
from workbench.ops.catalogue import find_operation, operations
from workbench.ops.choosing import find_variant, kernels_of, resolve
from workbench.ops.jobs import parameters_used, refusal
from workbench.ops.operation import Operation, Variant
from workbench.ops.problem import is_edited
from workbench.ops.sizes import with_derived
from workbench.panels import markup
from workbench.panels.background import Publish
from workbench.panels.controls import Controls, button
from workbench.panels.explorer import Explorer
from workbench.panels.heading import about, heading
from workbench.panels.live import LivePanel
from workbench.panels.markup import tag
from workbench.panels.recipe import Recipe, python_line
from workbench.panels.source_pane import SourcePane
from workbench.panels.tabs import View
from workbench.panels.trials import Trials
from workbench.panels.tuning_page import tuning_page
from workbench.plots._results import comparing_pictures
from workbench.runner.execution import Options
from workbench.runner.pool import POOLS, card_of, choose_device
from workbench.runner.watch import Watch
from workbench.studies.tuning.tuning import Tuning

_SECONDS_BETWEEN_DRAWINGS, _SECONDS_BETWEEN_ROWS = 0.5, 0.1


def panel(
    operation: str | Operation,
    variant: str | None = None,
    *,
    source: str | None = None,
    tab: str | None = None,
    view: View | None = None,
    beside: Mapping[str, Any] | None = None,
    large: bool = False,
    drafts: bool = True,
    device: str = "auto",
    timeout: float | None = None,
    **sizes: int,
) -> "Panel":
    """A live panel for an operation, opened at this variant and these sizes and parameters."""
    found = find_operation(operation)
    if not isinstance(beside, Mapping | None):
        raise ValueError('beside must be a dict of a variant and sizes, such as {"variant": "naive"}.')
    recipe, pinned = (
        Recipe.of(found, variant, source, **sizes),
        None if beside is None else Recipe.of(found, **{**sizes, **beside}),
    )
    return Panel(found, recipe, pinned, device, Options(timeout=timeout), tab, view, large, drafts)


class Panel(LivePanel):
    def __init__(
        self,
        operation: Operation,
        recipe: Recipe,
        pinned: Recipe | None,
        device: str,
        options: Options,
        tab: str | None,
        view: View | None,
        large: bool,
        drafts: bool,
    ) -> None:
        super().__init__(operation.name, "Stop the run")
        self._operation, self._device = operation, choose_device(device)
        # The emulator is needed either way: to run kernels, or to explain the GPU's crashes.
        POOLS["cpu"].warm_up()
        self._trials, self._pinned = Trials(operation, self._device, options), pinned
        self._run: Run | None = None
        self._shown_for: Recipe | None = None
        self._opening = (
            f"wb.panel({operation.name!r}" if operation in operations.values() else f"wb.panel({operation.name}"
        )
        self._fixed_options, self._pressed = {"device": device != "auto" and device, "timeout": options.timeout}, "run"
        self._controls = Controls(operation, recipe.variant, recipe.values, self._selection_changed)
        self._source = SourcePane(operation.name, drafts, self._state_changed, self._start_run)
        self._explorer = Explorer(tab, view, on_change=self._state_changed, on_sizes=self._load_sizes)
        self._about, self._line = widgets.HTML(), widgets.HTML()
        self._pin = _toggle("Pin", "Keep this run beside the next ones", pinned is not None, self._pin_changed)
        self._large = _toggle("Large", "Large type, for a projector", large, self._state_changed)
        run = button("Run", "Run this kernel (Ctrl+Enter)", self._start_run, button_style="primary")
        compare = button("Compare", "Run every variant at these sizes", self._start_comparison)
        tune = button("Tune", "Find the fastest variant and parameters at these sizes", self._start_tuning)
        bar = [
            run,
            compare,
            tune,
            self._stop_button,
            self._progress,
            self._source.label,
            self._source.reset,
            self._pin,
            self._large,
        ]
        columns = widgets.Box([self._source.widget, self._explorer._widget]).add_class("kw-columns")
        top = [widgets.HTML(heading(operation, device, self._device)), self._controls.widget, self._about]
        rows = [*top, widgets.Box(bar).add_class("kw-row").add_class("kw-bar"), columns, self._line]
        self._widget = widgets.VBox(rows).add_class("kw-panel")
        self._selection_changed()
        if recipe.source is not None:
            self._source.show(recipe.source)
            self._state_changed()

    def run(self) -> "Panel":
        """Presses Run. It returns at once."""
        self._start_run()
        return self

    def compare(self) -> "Panel":
        """Presses Compare. It returns at once."""
        self._start_comparison()
        return self

    def tune(self) -> "Panel":
        """Presses Tune. It returns at once."""
        self._start_tuning()
        return self

    def wait(self) -> Run | None:
        """Waits for the work in progress, and gives the selected variant's run, if the panel shows one."""
        self._finish()
        return self._run

    def _selection_changed(self) -> None:
        operation, variant, card = (
            self._operation,
            find_variant(self._operation, self._controls.variant.value),
            card_of(self._device),
        )
        try:
            values = self._controls.values()
            chosen, choice = resolve(operation, variant.name, values, card)
            obstacle = refusal(operation, chosen, values, card)
        except ValueError as error:
            if isinstance(variant, Variant):
                self._source.open(variant)
            self._about.value = tag("div", "", tag("span", "kw-chip kw-alert", "check the sizes"), f" {error}")
        else:
            self._source.open(chosen)
            used = parameters_used(operation, chosen, values, self._source.editor.text)
            self._controls.dim_all_but(used)
            remarks = [choice, *(operation.parameters[name].remarks.get(values[name]) for name in used)]
            self._about.value = about(variant, obstacle, remarks)
        self._state_changed()

    def _recipe(self) -> Recipe:
        """Raises ValueError where the sizes are not valid."""
        with_derived(self._operation, values := self._controls.values())
        return Recipe(self._controls.variant.value, values, self._source.edit)

    def _state_changed(self) -> None:
        recipe, explorer = None, self._explorer
        with contextlib.suppress(ValueError):
            recipe = self._recipe()
        for name, wanted in (("kw-stale", self._shown_for not in (None, recipe)), ("kw-large", self._large.value)):
            (self._widget.add_class if wanted else self._widget.remove_class)(name)
        beside = recipe and self._pinned and {"variant": self._pinned.variant} | self._pinned.keywords(recipe.values)
        options = {"tab": explorer._tab, "view": dict(explorer._view), "beside": beside, "large": self._large.value}
        line = recipe and python_line(
            self._opening, self._operation, recipe, options | self._fixed_options, self._pressed
        )
        self._line.value = (
            tag("div", "kw-python", tag("span", "kw-quiet", "To open this again:"), tag("code", "", line))
            if line
            else ""
        )

    def _pin_changed(self) -> None:
        scene = self._explorer._scene
        if self._pin.value and scene is None:
            self._pin.value = False
            self._progress.value = tag("span", "kw-quiet", "Run something to pin first.")
        self._pinned, self._explorer._pinned = (self._shown_for, scene) if self._pin.value else (None, None)
        self._explorer._open()

    def _load_sizes(self, sizes: Mapping[str, int]) -> None:
        self._controls.set(sizes)
        self._start_run()

    def _begin(self, pressed: str) -> Recipe | None:
        self._background.stop()
        self._explorer._background.stop()
        self._run, self._pressed = None, pressed
        try:
            recipe = self._recipe()
        except ValueError as error:
            self._show_progress(None)
            self._show_page(markup.notice("Check the sizes", str(error)))
            return None
        self._source.editor.mark([])
        self._widget.add_class("kw-stale")
        return recipe

    def _start_run(self) -> None:
        if not (recipe := self._begin("run")):
            return
        unrun = self._pinned if self._explorer._pinned is None else None

        def work(watch: Watch, publish: Publish) -> None:
            if unrun:
                pinned = self._trials.run(unrun, watch)
                publish(lambda: setattr(self._explorer, "_pinned", pinned))
            scene = self._trials.run(recipe, watch)

            def show() -> None:
                self._explorer._show(scene)
                self._now_showing(recipe, scene.run)

            publish(show)
            self._trials.follow_up(scene, watch)
            publish(self._explorer._refresh)

        self._background.start(work)

    def _start_comparison(self) -> None:
        if not (recipe := self._begin("compare")):
            return
        edits = {each.name: self._source.text_of(each) for each in kernels_of(self._operation)}
        names = [each.name for each in self._operation.variants]

        def work(watch: Watch, publish: Publish) -> None:
            done, drawn = 0, time.monotonic()

            def report(progress: Progress) -> None:
                watch.report(Progress(f"{names[min(done, len(names) - 1)]}: {progress.stage}", done / len(names)))

            def show(page: str, run: Run | None) -> None:
                publish(lambda: self._show_page(page, recipe, run))

            for results in self._trials.compare(recipe.values, edits, Watch(report, watch.stop)):
                done = len(results._rungs)
                if results.complete or (done < len(names) and time.monotonic() - drawn > _SECONDS_BETWEEN_DRAWINGS):
                    title = results._title if results.complete else f"{done} of {len(names)} variants run so far"
                    show(
                        markup.results_report(results, title, comparing_pictures(results), False),
                        results.runs.get(recipe.variant),
                    )
                    drawn = time.monotonic()

        self._background.start(work)

    def _start_tuning(self) -> None:
        if not (recipe := self._begin("tune")):
            return
        texts = [(each, self._source.text_of(each)) for each in kernels_of(self._operation)]
        edits = {each.name: text for each, text in texts if is_edited(each, text)}

        def work(watch: Watch, publish: Publish) -> None:
            search, drawn = self._trials.search(recipe.values, edits), 0.0
            for entry in search.run(watch):
                done = len(search.tuning._entries) / search.tuning._total
                watch.report(Progress(f"{entry.candidate.label}: {entry.ending.verdict}", done))
                if time.monotonic() - drawn > _SECONDS_BETWEEN_ROWS:
                    publish(lambda: self._show_tuning(search.tuning))
                    drawn = time.monotonic()
            publish(lambda: self._show_tuning(search.tuning))

        self._background.start(work)

    def _show_tuning(self, tuning: Tuning) -> None:
        def load(place: int) -> None:
            self._controls.variant.value = ranked[place].candidate.variant.name
            self._load_sizes({**tuning._values, **ranked[place].candidate.parameters})

        ranked = tuning._ranked
        self._explorer._show_page(tuning_page(tuning, linked=True), load)
        self._now_showing(None, None)

    def _show_page(self, page: str, recipe: Recipe | None = None, run: Run | None = None) -> None:
        self._explorer._show_page(page)
        self._now_showing(recipe, run)

    def _now_showing(self, recipe: Recipe | None, run: Run | None) -> None:
        self._shown_for, self._run = recipe, run
        if run and run._source == as_typed(self._source.editor.text):
            self._source.editor.mark(run.findings)
        self._state_changed()

    def _show_progress(self, progress: Progress | None) -> None:
        super()._show_progress(progress)
        if progress is None and self._run:
            # In a narrow window the report lies below the editor, perhaps out of sight.
            self._progress.value = tag("b", "kw-headline", markup.headline(self._run))

    def _show_error(self, error: Exception) -> None:
        is_theirs = isinstance(error, ValueError) and self._operation not in operations.values()
        self._show_page(
            markup.notice("Check the operation's description", str(error)) if is_theirs else markup.failure(error)
        )


def _toggle(label: str, tooltip: str, value: bool, action: Callable[[], None]) -> Any:
    toggle = widgets.ToggleButton(bool(value), description=label, tooltip=tooltip)
    toggle.observe(lambda _: action(), "value")
    return toggle
