"""`wb.panel`: choose sizes and a variant, edit its source, run it and see the result."""

import contextlib
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import ipywidgets as widgets

from workbench.core.operation import Operation, Values, Variant
from workbench.core.request import RunRequest
from workbench.core.result import Run, evidence
from workbench.core.typography import as_typed
from workbench.experiments.compare import Experiment
from workbench.experiments.results import Record, Results, results_title
from workbench.experiments.tuning.candidates import candidate_label
from workbench.experiments.tuning.search import Search
from workbench.experiments.tuning.tuning import Tuning, ranking, tuning_progress, usual_values
from workbench.ops.catalogue import find_operation, operations
from workbench.ops.choosing import find_variant, kernels_of, resolve
from workbench.ops.jobs import parameters_used, refusal
from workbench.ops.problem import Problem
from workbench.ops.sizes import checked_values, describe, with_derived
from workbench.ops.sources import check_source, is_edited
from workbench.plots.speed.results import comparing_pictures
from workbench.runner.execution import Options
from workbench.runner.pool import POOLS, card_of, choose_device
from workbench.system.progress import Progress, ProgressMonitor
from workbench.ui.cells import Memory
from workbench.ui.pages import markup
from workbench.ui.pages.heading import about, heading
from workbench.ui.pages.markup import tag
from workbench.ui.pages.tabs import View
from workbench.ui.pages.tuning import tuning_page
from workbench.ui.panels.base import LivePanel
from workbench.ui.panels.explorer import Explorer
from workbench.ui.panels.python_line import keywords_of, python_line
from workbench.ui.panels.run_log import RunLog
from workbench.ui.widgets.background import Publish
from workbench.ui.widgets.controls import Controls, button
from workbench.ui.widgets.source_pane import SourcePane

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
    pinned = None
    if beside is not None:
        name, values, text = _checked(found, **{**sizes, **beside})
        pinned = replace(resolve(found, name, values, card_of(choose_device(device))), source=text)
    opening = _checked(found, variant, source, **sizes)
    return Panel(found, *opening, pinned, device, Options(timeout=timeout), tab, view, large, drafts)


def _checked(
    operation: Operation, variant: str | None = None, source: str | None = None, **sizes: Any
) -> tuple[str, Values, str | None]:
    if source is not None:
        check_source(source)
    return find_variant(operation, variant or operation.variants[0].name).name, checked_values(operation, sizes), source


class Panel(LivePanel):
    def __init__(
        self,
        operation: Operation,
        variant: str,
        values: Values,
        source: str | None,
        pinned: RunRequest | None,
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
        self._log, self._options, self._pinned = RunLog(operation, self._device, options), options, pinned
        self._run: Run | None = None
        self._shown_for: RunRequest | None = None
        self._tuned_for: object = None
        self._is_waiting = False
        """Whether what is shown is from before the last press."""
        self._asked_for, self._memory = (variant, values), Memory(operation.name, variant, values, source, drafts)
        self._opens_drafts = drafts and source is None
        left, self._is_open = self._memory.read(), False
        self._opening = (
            f"wb.panel({operation.name!r}" if operation in operations.values() else f"wb.panel({operation.name}"
        )
        self._fixed_options, self._pressed = {"device": device != "auto" and device, "timeout": options.timeout}, "run"
        self._controls = Controls(operation, variant, values, self._selection_changed)
        self._source = SourcePane(operation.name, drafts, self._selection_changed, self._start_run)
        self._explorer = self._adopt(Explorer(tab, view, on_change=self._state_changed, on_sizes=self._load_sizes))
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
        back = button("Go back to the cell's", "", lambda: self._select(*self._asked_for)).add_class("kw-save")
        self._as_left = widgets.Box(
            [widgets.HTML(tag("span", "kw-quiet", "The variant and sizes are as you left them.")), back]
        )
        self._as_left.add_class("kw-tabs").layout.display = "none"
        top = [
            widgets.HTML(heading(operation, device, self._device)),
            self._controls.widget,
            self._as_left,
            self._about,
        ]
        rows = [*top, widgets.Box(bar).add_class("kw-row").add_class("kw-bar"), columns, self._line]
        self._widget = widgets.VBox(rows).add_class("kw-panel")
        self._selection_changed()
        if source is not None:
            self._source.show(source)
        with contextlib.suppress(KeyError, TypeError, ValueError):
            self._source.resume({file: text for file, text in dict(left["typed"]).items() if isinstance(text, str)})
            if (chosen := _checked(operation, left["variant"], **left["values"])[:2]) != self._asked_for:
                self._select(*chosen)
                self._as_left.layout.display = None
        self._selection_changed()
        self._is_open = True
        self._keep_up_with(self._widget, self._source.editor, self._about, self._line)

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

    def _page(self) -> str:
        title = [tag("b", "", f"{self._operation.name} · {self._controls.variant.value}")]
        with contextlib.suppress(ValueError):
            title += [tag("span", "", f" · {describe(self._operation, self._controls.values())}")]
        edit = "" if self._source.edit is None else markup.listing(self._source.edit)
        return "".join([markup.result(*title), edit, self._if_current(self._explorer._page())])

    def _select(self, variant: str, values: Values) -> None:
        self._controls.variant.value, self._as_left.layout.display = variant, "none"
        self._controls.set(values)

    def _selection_changed(self) -> None:
        operation = self._operation
        variant = find_variant(self._operation, self._controls.variant.value)
        card = card_of(self._device)
        try:
            values = self._controls.values()
            request = resolve(operation, variant.name, values, card)
            obstacle = refusal(request, card)
        except ValueError as error:
            if isinstance(variant, Variant):
                self._source.open(variant)
            self._about.value = tag("div", "", tag("span", "kw-chip kw-alert", "check the sizes"), f" {error}")
        else:
            self._source.open(request.variant)
            used = parameters_used(replace(request, source=self._source.editor.text))
            self._controls.dim_all_but(used)
            remarks = [request.note, *(operation.parameters[name].remarks.get(values[name]) for name in used)]
            self._about.value = about(variant, obstacle, remarks, self._source.edit is not None)
            if self._is_open:
                typed = {} if self._opens_drafts else self._source.typed
                self._memory.write(variant=variant.name, values=values, typed=typed)
        self._controls.mark_drafts([each.name for each in kernels_of(operation) if self._source.has_draft(each)])
        self._state_changed()

    def _request(self) -> RunRequest:
        """What the controls and the editor ask for. Raises ValueError where the sizes are not valid."""
        with_derived(self._operation, values := self._controls.values())
        request = resolve(self._operation, self._controls.variant.value, values, card_of(self._device))
        return replace(request, source=self._source.edit)

    def _state_changed(self) -> None:
        request, explorer = None, self._explorer
        with contextlib.suppress(ValueError):
            request = self._request()
        is_stale = self._shown_for not in (None, request) or self._is_waiting
        if self._tuned_for is not None:
            is_stale |= not request or self._tuned_for != self._to_tune(request)
        for name, wanted in (("kw-stale", is_stale), ("kw-large", self._large.value)):
            (self._widget.add_class if wanted else self._widget.remove_class)(name)
        beside = (
            request and self._pinned and {"variant": self._pinned.asked_for} | keywords_of(self._pinned, request.values)
        )
        options = {"tab": explorer._tab, "view": dict(explorer._view), "beside": beside, "large": self._large.value}
        line = request and python_line(self._opening, request, options | self._fixed_options, self._pressed)
        self._line.value = (
            tag("div", "kw-python", tag("span", "kw-quiet", "To open this again:"), tag("code", "", line))
            if line
            else ""
        )

    def _pin_changed(self) -> None:
        context = self._explorer._context
        if self._pin.value and context is None:
            self._pin.value = False
            self._progress.value = tag("span", "kw-quiet", "Run something to pin first.")
        self._pinned, self._explorer._pinned = (self._shown_for, context) if self._pin.value else (None, None)
        self._explorer._open()

    def _load_sizes(self, sizes: Mapping[str, int]) -> None:
        self._controls.set(sizes)
        self._start_run()

    def _begin(self, pressed: str) -> RunRequest | None:
        self._background.stop()
        self._explorer._background.stop()
        self._run, self._pressed = None, pressed
        try:
            request = self._request()
        except ValueError as error:
            self._show_progress(None)
            self._show_page(markup.notice("Check the sizes", str(error)))
            return None
        self._source.editor.mark([])
        self._is_waiting = not self._explorer._is_blank
        self._state_changed()
        return request

    def _start_run(self) -> None:
        if not (request := self._begin("run")):
            return
        unrun = self._pinned if self._explorer._pinned is None else None

        def work(monitor: ProgressMonitor, publish: Publish) -> None:
            if unrun:
                pinned = self._log.run(unrun, monitor)
                publish(lambda: setattr(self._explorer, "_pinned", pinned))
            context = self._log.run(request, monitor)

            def show() -> None:
                self._explorer._show(context)
                self._now_showing(request, context.run)

            publish(show)
            self._log.follow_up(context, monitor)
            publish(self._explorer._refresh)

        self._background.start(work)

    def _start_comparison(self) -> None:
        if not (request := self._begin("compare")):
            return
        edits = {each.name: self._source.text_of(each) for each in kernels_of(self._operation)}
        names = [each.name for each in self._operation.variants]

        def work(monitor: ProgressMonitor, publish: Publish) -> None:
            done, drawn = 0, time.monotonic()

            def report(progress: Progress) -> None:
                monitor.report(Progress(f"{names[min(done, len(names) - 1)]}: {progress.stage}", done / len(names)))

            def show(title: str) -> None:
                page = markup.results_report(results, title, comparing_pictures(results), False)
                publish(lambda: self._show_page(page, request, results.runs.get(request.asked_for)))

            experiment = Experiment.of(self._operation, None, edits, self._options)
            problem = Problem(self._operation, request.values)
            results = Results(Record(self._operation, request.values), self._device)
            for each in experiment.compare(problem, results, ProgressMonitor(report, monitor.stop)):
                self._log.remember(each)
                done += 1
                if done < len(names) and time.monotonic() - drawn > _SECONDS_BETWEEN_DRAWINGS:
                    show(f"{done} of {len(names)} variants run so far")
                    drawn = time.monotonic()
            show(results_title(results))

        self._background.start(work)

    def _to_tune(self, request: RunRequest) -> tuple[dict[str, str], Values]:
        """The edits and the sizes, which are all that a tuning depends on."""
        texts = [(each, self._source.text_of(each)) for each in kernels_of(self._operation)]
        edits = {each.name: text for each, text in texts if is_edited(RunRequest(self._operation, each, source=text))}
        return edits, {name: request.values[name] for name in self._operation.sizes}

    def _start_tuning(self) -> None:
        if not (request := self._begin("tune")):
            return
        edits, sizes = tuned_for = self._to_tune(request)

        def work(monitor: ProgressMonitor, publish: Publish) -> None:
            search = Search(self._operation, None, edits, sizes, self._device, timeout=self._options.timeout)
            drawn = 0.0
            for entry in search.run(monitor):
                done, total = tuning_progress(search.tuning)
                monitor.report(Progress(f"{candidate_label(entry.candidate)}: {entry.result.verdict}", done / total))
                if time.monotonic() - drawn > _SECONDS_BETWEEN_ROWS:
                    publish(lambda: self._show_tuning(search.tuning, tuned_for))
                    drawn = time.monotonic()
            publish(lambda: self._show_tuning(search.tuning, tuned_for))

        self._background.start(work)

    def _show_tuning(self, tuning: Tuning, tuned_for: object) -> None:
        def load(place: int) -> None:
            self._controls.variant.value = ranked[place].candidate.variant.name
            self._load_sizes({**usual_values(tuning), **ranked[place].candidate.tuned})

        ranked = ranking(tuning)
        self._explorer._show_page(tuning_page(tuning, linked=True), load)
        self._now_showing(None, None, tuned_for)

    def _show_page(self, page: str, request: RunRequest | None = None, run: Run | None = None) -> None:
        self._explorer._show_page(page)
        self._now_showing(request, run)

    def _now_showing(self, request: RunRequest | None, run: Run | None, tuned_for: object = None) -> None:
        self._shown_for, self._run, self._tuned_for, self._is_waiting = request, run, tuned_for, False
        if run and evidence(run).source == as_typed(self._source.editor.text):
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
