"""`wb.panel`: choose sizes and a variant, edit its source, run it and see the result."""

import time
import traceback
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import ipywidgets as widgets

from workbench.model.card import Card
from workbench.model.outcome import Progress
from workbench.model.run import Run
from workbench.ops.catalogue import find_operation, operations
from workbench.ops.choosing import find_variant, kernels_of, resolve
from workbench.ops.jobs import parameters_used, refusal
from workbench.ops.operation import Operation, Values, Variant
from workbench.ops.problem import Problem, card_of
from workbench.ops.sizes import checked_values, describe
from workbench.panels import markup
from workbench.panels.background import Background, Publish
from workbench.panels.controls import Controls
from workbench.panels.markup import Markup, tag
from workbench.panels.source_pane import SourcePane
from workbench.plots._costs import ladder_costs
from workbench.plots._style import Picture
from workbench.plots._timings import ladder_times
from workbench.runner.execution import Options
from workbench.runner.pool import NO_PYCUDA, POOLS, choose_device, find_gpu
from workbench.runner.watch import Watch
from workbench.runner.workspace import Workspace
from workbench.studies.ladder import Ladder, Rung, rung, time_numpy
from workbench.studies.results import Results

_SECONDS_BETWEEN_DRAWINGS = 0.5


def panel(
    operation: str | Operation,
    variant: str | None = None,
    *,
    device: str = "auto",
    timeout: float | None = None,
    **sizes: int,
) -> "Panel":
    """A live panel for an operation, opened at this variant and these sizes and parameters."""
    found = find_operation(operation)
    name = find_variant(found, variant or found.variants[0].name).name
    return Panel(found, name, checked_values(found, sizes), device, Options(timeout=timeout))


class Panel:
    def __init__(self, operation: Operation, variant: str, values: Values, device: str, options: Options) -> None:
        self._operation, self._device, self._options = operation, choose_device(device), options
        # The emulator is needed either way: to run kernels, or to explain the GPU's crashes.
        POOLS["cpu"].warm_up()
        self._run: Run | None = None
        self._measured: dict[tuple[int, ...], dict[str, Rung]] = {}
        self._shown_for: object = None
        self._background = Background(self._show_progress, self._show_error)
        self._controls = Controls(operation, variant, values, self._selection_changed)
        self._source = SourcePane(operation.name, self._dim_if_stale, self._start_run)
        self._about, self._progress = widgets.HTML(), widgets.HTML().add_class("kw-grow")
        self._report = widgets.HTML(tag("div", "kw-quiet", "Press Run, or Ctrl+Enter in the editor."))
        self._stop_button = _button("Stop", "Stop the run", self._stop, disabled=True)
        run = _button("Run", "Run this kernel (Ctrl+Enter)", self._start_run, button_style="primary")
        compare = _button("Compare", "Run every variant at these sizes", self._start_comparison)
        bar = [run, compare, self._stop_button, self._progress, self._source.label, self._source.reset]
        editing = widgets.VBox([widgets.Box(bar).add_class("kw-row").add_class("kw-bar"), self._source.widget])
        columns = widgets.Box([editing, self._report]).add_class("kw-columns")
        rows = [widgets.HTML(self._heading(device)), self._controls.widget, self._about, columns]
        self._widget = widgets.VBox(rows).add_class("kw-panel")
        self._selection_changed()

    def run(self) -> "Panel":
        """Presses Run. It returns at once."""
        self._start_run()
        return self

    def compare(self) -> "Panel":
        """Presses Compare. It returns at once."""
        self._start_comparison()
        return self

    def wait(self) -> Run | None:
        """Waits for the work in progress, and gives the selected variant's run, if the panel shows one."""
        try:
            self._background.wait()
        except KeyboardInterrupt:
            self._stop()
            raise
        return self._run

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return self._widget._repr_mimebundle_(**options) | {"text/plain": f"A live panel for {self._operation.name}."}

    def _heading(self, wanted: str) -> Markup:
        gpu = None if wanted == "cpu" else find_gpu()
        if isinstance(gpu, Card):
            where = gpu.name
        elif self._device == "gpu":
            where = f"No GPU: {gpu}"
        else:
            where = "CPU emulator" if gpu in (None, NO_PYCUDA) else f"CPU emulator, because {gpu}"
        defines = "".join(f"   {name}={value}" for name, value in self._operation.defines.items())
        name, formula = self._operation.name, self._operation.formula
        return tag(
            "div",
            "kw-heading",
            tag("b", "", name),
            tag("span", "kw-quiet", formula),
            tag("span", "kw-quiet kw-defines", defines),
            tag("span", "kw-chip", where),
        )

    def _selection_changed(self) -> None:
        operation, variant = self._operation, find_variant(self._operation, self._controls.variant.value)
        parts: list[str] = [variant.summary]
        if variant.fault:
            parts += [" ", tag("span", "kw-chip kw-alert", "faulty"), f" It {variant.fault}."]
        try:
            values = self._controls.values()
            chosen, choice = resolve(operation, variant.name, values, card_of(self._device))
            obstacle = refusal(operation, chosen, values, card_of(self._device))
        except ValueError as error:
            if isinstance(variant, Variant):
                self._source.open(variant)
            self._about.value = tag("div", "", tag("span", "kw-chip kw-alert", "check the sizes"), f" {error}")
        else:
            self._source.open(chosen)
            used = parameters_used(operation, chosen, values, self._source.editor.text)
            self._controls.dim_all_but(used)
            if obstacle:
                parts += [" ", tag("span", "kw-chip", "refuses these sizes"), f" {obstacle}"]
            remarks = [choice, *(operation.parameters[name].remarks.get(values[name]) for name in used)]
            self._about.value = tag("div", "", *parts, *(tag("div", "kw-quiet", each) for each in remarks if each))
        self._dim_if_stale()

    def _state(self) -> object:
        controls = self._controls
        fields = *controls.sizes.values(), *controls.parameters.values(), controls.variant
        return *(field.value for field in fields), self._source.editor.text

    def _dim_if_stale(self) -> None:
        if self._shown_for in (None, self._state()):
            self._widget.remove_class("kw-stale")
        else:
            self._widget.add_class("kw-stale")

    def _begin(self) -> Problem | None:
        self._background.stop()
        self._run = None
        try:
            problem = Problem(self._operation, self._controls.values())
        except ValueError as error:
            self._show_progress(None)
            self._show(markup.notice("Check the sizes", str(error)))
            return None
        self._source.editor.mark([])
        self._widget.add_class("kw-stale")
        return problem

    def _start_run(self) -> None:
        if not (problem := self._begin()):
            return
        variant = find_variant(self._operation, self._controls.variant.value)
        source, state = self._source.editor.text, self._state()

        def work(watch: Watch, publish: Publish) -> None:
            chosen, choice = resolve(self._operation, variant.name, problem.values, card_of(self._device))
            with Workspace(self._device, watch) as workspace:
                run = problem.run(workspace, chosen.name, source, self._options)
            run.notes[:0] = filter(None, [choice])
            watch.announce("Drawing")
            pictures = markup.explaining_pictures(run)
            own = rung(problem, variant, run, source)
            if run.ok or own.timing:
                numpy = time_numpy(problem) if run.ok else None
                pictures.append(ladder_times(self._beside(problem, own), numpy, variant.name))
            used = parameters_used(self._operation, chosen, problem.values, source)
            where = "on the GPU" if self._device == "gpu" else "on the emulator"
            caption = " · ".join([own.label, describe(self._operation, problem.values, used), where])
            report = markup.run_report(run, caption, pictures)
            publish(lambda: self._show(report, state, run, source))

        self._background.start(work)

    def _start_comparison(self) -> None:
        if not (problem := self._begin()):
            return
        operation, selected, state = self._operation, self._controls.variant.value, self._state()
        variants, source = operation.variants, self._source.editor.text
        edits = {each.name: self._source.text_of(each) for each in kernels_of(operation)}
        results = Results(operation, problem.values, (), self._device)
        rungs = results._rungs

        def work(watch: Watch, publish: Publish) -> None:
            def report(progress: Progress) -> None:
                label = variants[min(len(rungs), len(variants) - 1)].name
                watch.report(Progress(f"{label}: {progress.stage}", len(rungs) / len(variants)))

            def show(title: str) -> None:
                page = markup.results_report(results, title, _comparing_pictures(results), table_is_open=False)
                publish(lambda: self._show(page, state, results.runs.get(selected), source))

            with Workspace(self._device, Watch(report, watch.stop)) as workspace:
                drawn = time.monotonic()
                for each in Ladder(problem, workspace, self._options, edits).climb(variants):
                    rungs.append(each)
                    self._remember(problem, each)
                    if len(rungs) < len(variants) and time.monotonic() - drawn > _SECONDS_BETWEEN_DRAWINGS:
                        show(f"{len(rungs)} of {len(variants)} variants run so far")
                        drawn = time.monotonic()
            results.complete = True
            if any(each.verdict != "refused" for each in rungs):
                results._numpy = time_numpy(problem)
            show(results._title)

        self._background.start(work)

    def _remember(self, problem: Problem, measured: Rung) -> dict[str, Rung]:
        """The times measured at this shape so far, without the arrays of their runs."""
        known = self._measured.setdefault(tuple(problem.values.values()), {})
        if measured.run and measured.run.timing:
            known[measured.label] = replace(measured, run=Run("gpu", timing=measured.run.timing))
        return known

    def _beside(self, problem: Problem, own: Rung) -> list[Rung]:
        """This run among the other variants: as measured earlier on a GPU, or as recorded."""
        if self._device == "gpu":
            others = list(self._remember(problem, own).values())
        else:
            others = [rung(problem, each, None) for each in self._operation.variants]
        others = [each for each in others if each.timing and each.label != own.label]
        # The original of an edited kernel stays for comparison, under a name that the headline ignores.
        others = [
            replace(each, name=f"unedited {each.name}") if each.name == own.name and own.edited else each
            for each in others
        ]
        order = [each.name for each in self._operation.variants] + ["auto"]
        return sorted([*others, own], key=lambda each: order.index(each.name.removeprefix("unedited ")))

    def _show(self, report: str, state: object = None, run: Run | None = None, source: str | None = None) -> None:
        self._report.value, self._shown_for, self._run = report, state, run
        if run and source == self._source.editor.text:
            self._source.editor.mark(run.findings)
        self._dim_if_stale()

    def _show_progress(self, progress: Progress | None) -> None:
        self._stop_button.disabled = progress is None
        if progress is None:
            # In a narrow window the report lies below the editor, perhaps out of sight.
            self._progress.value = tag("b", "kw-headline", markup.headline(self._run)) if self._run else ""
        else:
            bar = (
                "<progress></progress>"
                if progress.fraction is None
                else f'<progress value="{progress.fraction:.2f}"></progress>'
            )
            self._progress.value = tag("span", "kw-quiet", Markup(bar), f"{progress.stage}…")

    def _show_error(self, error: Exception) -> None:
        if isinstance(error, ValueError) and self._operation not in operations.values():
            self._show(markup.notice("Check the operation's description", str(error)))
        else:
            details = "".join(traceback.format_exception(error))
            self._show(markup.notice("The workbench itself failed", details, "failed"))

    def _stop(self) -> None:
        if self._background.stop():
            self._progress.value = tag("span", "kw-quiet", "Stopped.")


def _comparing_pictures(results: Results) -> list[Picture]:
    rungs = results._rungs
    costs = [ladder_costs(rungs)] if any(each.cost("warp_instructions") for each in rungs) else []
    return [ladder_times(rungs, results._numpy), *costs] if any(each.timing for each in rungs) or not costs else costs


def _button(label: str, tooltip: str, action: Callable[[], None], **settings: Any) -> Any:
    button = widgets.Button(description=label, tooltip=tooltip, **settings)
    button.on_click(lambda _: action())
    return button
