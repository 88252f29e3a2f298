"""An operation's panel: choose sizes and a variant, edit its source, run it and see the result."""

import contextlib
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import ipywidgets as widgets

from workbench.core.finding import Finding
from workbench.core.job import Job
from workbench.core.operation import Operation, Values, Variant, formats_of
from workbench.core.request import RunRequest
from workbench.core.result import Run, evidence
from workbench.experiments.compare import Experiment
from workbench.experiments.results import Record, Results, results_title
from workbench.experiments.tuning.candidates import candidate_label
from workbench.experiments.tuning.search import Search
from workbench.experiments.tuning.tuning import Tuning, ranking, tuning_progress, usual_values
from workbench.ops.auto import as_estimated_before, by_estimate, profile_of
from workbench.ops.catalogue import is_in_catalogue
from workbench.ops.choosing import find_variant, kernels_of, resolve
from workbench.ops.editing.launch_text import LAUNCH
from workbench.ops.jobs import build_job, parameters_used, refusal
from workbench.ops.number_formats import format_of, in_format, stated_format
from workbench.ops.own.arguments import ARGUMENTS
from workbench.ops.own.kernel import OwnKernel
from workbench.ops.problem import Problem
from workbench.ops.sizes import checked_values, describe, with_derived
from workbench.ops.sources import is_edited, text_of
from workbench.plots.speed.results import comparing_pictures
from workbench.runner.pool import POOLS, card_of, choose_device
from workbench.system.progress import Progress, ProgressMonitor
from workbench.ui.cells import Memory
from workbench.ui.pages import markup
from workbench.ui.pages.heading import about, heading, launch_line
from workbench.ui.pages.markup import tag
from workbench.ui.pages.tuning import tuning_page
from workbench.ui.panels.base import LivePanel
from workbench.ui.panels.edits import VariantEdits, bad_line, to_check
from workbench.ui.panels.explorer import Explorer
from workbench.ui.panels.initial_state import InitialState
from workbench.ui.panels.python_line import keywords_of, python_line
from workbench.ui.panels.run_log import RunLog
from workbench.ui.widgets.background import Publish
from workbench.ui.widgets.controls import Controls, button, toggle
from workbench.ui.widgets.source_pane import KERNEL, SourcePane

_SECONDS_BETWEEN_DRAWINGS, _SECONDS_BETWEEN_ROWS = 0.5, 0.1


class Panel(LivePanel):
    def __init__(self, operation: Operation, opening: InitialState) -> None:
        super().__init__(operation.name, "Stop the run")
        self._operation, self._device, self._options = operation, choose_device(opening.device), opening.options
        # The emulator is needed either way: to run kernels, or to explain the GPU's crashes.
        POOLS["cpu"].warm_up()
        self._log, self._pinned = RunLog(self._device, self._options), opening.pinned
        self._run: Run | None = None
        self._shown_for: RunRequest | None = None
        self._tuned_for: object = None
        self._is_waiting = False
        """Whether what is shown is from before the last press."""
        self._asked_for, texts = (opening.variant, opening.values), opening.texts
        source = texts.get(KERNEL) if texts.keys() <= {KERNEL} else texts
        self._memory = Memory(
            operation.name,
            *stated_format(operation).values(),
            opening.variant,
            self._remembered_as(opening.values),
            source,
            opening.drafts,
        )
        self._opens_drafts, self._is_open, self._pressed = opening.drafts and not texts, False, "run"
        self._opening = f"wb.panel({repr(operation.name) if is_in_catalogue(operation) else operation.name}"
        self._fixed_options = {"device": opening.device != "auto" and opening.device, "timeout": self._options.timeout}
        self._controls = Controls(operation, *self._asked_for, self._selection_changed)
        self._controls.dtype.observe(lambda _: self._format_changed(), "value")
        self._first_format = format_of(operation)
        self._source = SourcePane(operation.name, opening.drafts, self._selection_changed, self._start_run)
        self._edits = self._new_edits()
        explorer = Explorer(opening.tab, opening.view, on_change=self._state_changed, on_sizes=self._load_sizes)
        self._explorer, self._about, self._line = self._adopt(explorer), widgets.HTML(), widgets.HTML()
        self._pin = toggle("Pin", "Keep this run beside the next ones", bool(self._pinned), self._pin_changed)
        self._large = toggle("Large", "Large type, for a projector", opening.large, self._state_changed)
        self._lay_out(opening.device)
        left = self._memory.read()
        self._selection_changed()
        for tab in sorted(texts, key=lambda each: each != KERNEL):
            self._source.show(texts[tab], self._source.document(tab))
            self._selection_changed()
        with contextlib.suppress(KeyError, TypeError, ValueError):
            self._source.resume({file: text for file, text in dict(left["typed"]).items() if isinstance(text, str)})
            if (dtype := left.get("dtype", "float32")) in self._controls.dtype.options:
                self._controls.dtype.value = dtype
            self._selection_changed()
            variant = find_variant(self._operation, left["variant"]).name
            values = checked_values(self._operation, left["values"])
            is_same_kernel = variant == opening.variant and dtype == self._first_format
            if not (is_same_kernel and values.items() >= opening.values.items()):
                self._select(variant, values)
                self._as_left.layout.display = None
        self._selection_changed()
        self._is_open = True
        self._keep_up_with(self._widget, self._source.editor, self._about, self._line)

    def _remembered_as(self, values: Values) -> Values:
        """The values by which a cell that is run again is known to ask for the same."""
        return values

    def _new_edits(self) -> VariantEdits:
        return VariantEdits(self._operation, self._source)

    def _further_rows(self) -> list[Any]:
        return []

    def _buttons(self) -> list[Any]:
        return [
            button("Run", "Run this kernel (Ctrl+Enter)", self._start_run, button_style="primary"),
            button("Compare", "Run every variant at these sizes", self._start_comparison),
            button("Tune", "Find the fastest variant and parameters at these sizes", self._start_tuning),
        ]

    def _lay_out(self, device: str) -> None:
        source = self._source
        bar = [*self._buttons(), self._stop_button, self._progress, source.label, source.reset, self._pin, self._large]
        columns = widgets.Box([source.widget, self._explorer._widget]).add_class("kw-columns")
        back = button("Go back to the cell's", "", self._go_back).add_class("kw-save")
        said = widgets.HTML(tag("span", "kw-quiet", "The variant and sizes are as you left them."))
        self._as_left = widgets.Box([said, back])
        self._as_left.add_class("kw-tabs").layout.display = "none"
        title = widgets.HTML(heading(self._operation, device, self._device))
        top = [title, self._controls.widget, *self._further_rows(), self._as_left, self._about]
        rows = [*top, widgets.Box(bar).add_class("kw-row").add_class("kw-bar"), columns, self._line]
        self._widget = widgets.VBox(rows).add_class("kw-panel")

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
        edits = map(markup.listing, self._source.edits.values())
        return "".join([markup.result(*title), *edits, self._if_current(self._explorer._page())])

    def _select(self, variant: str, values: Values) -> None:
        self._controls.variant.value, self._as_left.layout.display = variant, "none"
        self._controls.set(values)

    def _go_back(self) -> None:
        self._controls.dtype.value = self._first_format
        self._select(*self._asked_for)

    def _format_changed(self) -> None:
        self._operation = in_format(self._operation, self._controls.dtype.value)
        self._edits, chosen = self._new_edits(), self._controls.variant.value
        is_kept = any(each.name == chosen for each in self._operation.variants)
        self._controls.describe(self._operation, chosen if is_kept else "auto")
        self._selection_changed()

    def _selection_changed(self) -> None:
        variant, card = find_variant(self._operation, self._controls.variant.value), card_of(self._device)
        self._source.footer.value = ""
        try:
            values = self._controls.values()
            chosen = self._chosen(values).variant
            self._source.open_tabs(self._edits.documents(chosen.name))
            obstacle = refusal(request := self._request(), card)
        except ValueError as error:
            if isinstance(variant, Variant):
                self._source.open_tabs(self._edits.documents(variant.name))
            self._about.value = tag("div", "", tag("span", "kw-chip kw-alert", to_check(error).lower()), f" {error}")
            self._mark_formulas(error)
        else:
            self._controls.dim_all_but(used := parameters_used(request))
            remarks = [request.note, *(self._operation.parameters[name].remarks.get(values[name]) for name in used)]
            self._about.value = about(variant, obstacle, remarks, bool(self._source.edits))
            try:
                self._edits.check_launch(request)
                self._show_launch(request, build_job(request))
            except ValueError as error:
                self._mark_formulas(error)
            else:
                self._mark_formulas(None)
            if self._is_open:
                typed = {} if self._opens_drafts else self._source.typed
                self._memory.write(variant=variant.name, values=values, typed=typed, **stated_format(self._operation))
        self._controls.mark_drafts(self._edits.with_drafts())
        self._state_changed()

    def _show_launch(self, request: RunRequest, job: Job) -> None:
        self._source.footer.value = launch_line(job) if self._source.tab == LAUNCH else ""

    def _mark_formulas(self, error: ValueError | None) -> None:
        blamed = bad_line(error) if error else None
        for tab in (LAUNCH, ARGUMENTS):
            marks = [Finding("launch", str(blamed), line=blamed.line)] if blamed and blamed.tab == tab else []
            self._source.mark(tab, marks)

    def _chosen(self, values: Values) -> RunRequest:
        request = resolve(self._operation, self._controls.variant.value, values, card_of(self._device))
        return as_estimated_before(request, profile_of(self._device))

    def _request(self) -> RunRequest:
        """What the controls and the editor ask for. Raises ValueError where the sizes are not valid."""
        operation = self._edits.operation()
        with_derived(operation, values := self._controls.values())
        request = self._chosen(values)
        variant = next(each for each in kernels_of(operation) if each.name == request.variant.name)
        return replace(request, operation=operation, variant=variant, source=self._source.edit)

    def _state_changed(self) -> None:
        request = None
        with contextlib.suppress(ValueError):
            request = self._request()
        is_stale = self._shown_for not in (None, request) or self._is_waiting
        if self._tuned_for is not None:
            is_stale |= not request or self._tuned_for != self._to_tune(request)
        for name, wanted in (("kw-stale", is_stale), ("kw-large", self._large.value)):
            (self._widget.add_class if wanted else self._widget.remove_class)(name)
        self._line.value = self._line_for(request) if request else ""

    def _line_for(self, request: RunRequest) -> str:
        beside = self._pinned and {"variant": self._pinned.asked_for} | keywords_of(self._pinned, request.values)
        if self._pinned and beside and (dtype := format_of(self._pinned.operation)) != format_of(self._operation):
            beside["dtype"] = dtype
        chosen = stated_format(self._operation) if formats_of(self._operation) else {}
        explorer, fixed = self._explorer, {**chosen, **self._fixed_options}
        options = {"tab": explorer._tab, "view": dict(explorer._view), "beside": beside, "large": self._large.value}
        line = python_line(self._opening, request, options | fixed, self._pressed)
        return tag("div", "kw-python", tag("span", "kw-quiet", "To open this again:"), tag("code", "", line))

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
            self._show_page(markup.notice(to_check(error), str(error)))
            return None
        self._source.mark(KERNEL, [])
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
            if (chosen := by_estimate(request, profile_of(self._device), monitor=monitor)).variant != request.variant:
                publish(self._selection_changed)
            context = self._log.run(chosen, monitor)

            def show() -> None:
                self._explorer._show(context)
                self._now_showing(chosen, context.run)

            publish(show)
            self._log.follow_up(context, monitor)
            publish(self._explorer._refresh)

        self._background.start(work)

    def _experiment(self, request: RunRequest) -> Experiment:
        """Every variant, with its edits."""
        return Experiment.of(request.operation, None, self._edits.sources(), self._options)

    def _start_comparison(self) -> None:
        if not (request := self._begin("compare")):
            return
        operation, experiment = request.operation, self._experiment(request)
        names = [each.name for each in operation.variants]

        def work(monitor: ProgressMonitor, publish: Publish) -> None:
            done, drawn = 0, time.monotonic()

            def report(progress: Progress) -> None:
                monitor.report(Progress(f"{names[min(done, len(names) - 1)]}: {progress.stage}", done / len(names)))

            def show(title: str) -> None:
                page = markup.results_report(results, title, comparing_pictures(results), False)
                publish(lambda: self._show_page(page, request, results.runs.get(request.asked_for)))

            problem = Problem(operation, request.values)
            results = Results(Record(operation, request.values), self._device)
            for each in experiment.compare(problem, results, ProgressMonitor(report, monitor.stop)):
                self._log.remember(operation, each)
                done += 1
                if done < len(names) and time.monotonic() - drawn > _SECONDS_BETWEEN_DRAWINGS:
                    show(f"{done} of {len(names)} variants run so far")
                    drawn = time.monotonic()
            show(results_title(results))

        self._background.start(work)

    def _to_tune(self, request: RunRequest) -> tuple[Operation, dict[str, str], Values]:
        """The operation as it is edited, the edited sources and the sizes: all that a tuning depends on."""
        operation, texts = request.operation, self._edits.sources()
        requests = (RunRequest(operation, each, source=texts[each.name]) for each in kernels_of(operation))
        edits = {each.variant.name: texts[each.variant.name] for each in requests if is_edited(each)}
        return operation, edits, {name: request.values[name] for name in operation.sizes}

    def _start_tuning(self) -> None:
        if not (request := self._begin("tune")):
            return
        operation, edits, sizes = tuned_for = self._to_tune(request)

        def work(monitor: ProgressMonitor, publish: Publish) -> None:
            search = Search(operation, None, edits, sizes, self._device, timeout=self._options.timeout)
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
        ran = run and evidence(run).request
        text = self._source.text(self._source.document(KERNEL))
        if run and ran and text == (text_of(ran.variant) if ran.source is None else ran.source):
            self._source.mark(KERNEL, run.findings)
        self._state_changed()

    def _show_progress(self, progress: Progress | None) -> None:
        super()._show_progress(progress)
        if progress is None and self._run:
            # In a narrow window the report lies below the editor, perhaps out of sight.
            self._progress.value = tag("b", "kw-headline", markup.headline(self._run))

    def _show_error(self, error: Exception) -> None:
        is_theirs = isinstance(error, ValueError) and not is_in_catalogue(self._operation)
        title = "Check the call" if isinstance(self._operation, OwnKernel) else "Check the operation's description"
        self._show_page(markup.notice(title, str(error)) if is_theirs else markup.failure(error))
