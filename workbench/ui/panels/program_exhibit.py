"""A bug of the gallery that is a whole program: edit it, run it, and see what it printed."""

import ipywidgets as widgets

from workbench.core.operation import Launch, Variant
from workbench.course.bugs.in_programs import ProgramBug, run_text
from workbench.programs.report import ProgramRun
from workbench.system.progress import ProgressMonitor
from workbench.ui.pages import markup
from workbench.ui.pages.program import groups_of, launch_table, program_verdict
from workbench.ui.panels.base import LivePanel
from workbench.ui.panels.explorer import Explorer
from workbench.ui.widgets.background import Publish
from workbench.ui.widgets.controls import button, labelled
from workbench.ui.widgets.source_pane import KERNEL, SourcePane


class ProgramExhibit(LivePanel):
    def __init__(self, name: str, bug: ProgramBug, variant: str, device: str, drafts: bool) -> None:
        super().__init__(name, "Stop the program")
        if variant not in bug.texts:
            raise ValueError(f"{name} has no variant {variant!r}. The choices are: {', '.join(bug.texts)}.")
        self._bug, self._device, self._explorer = bug, device, self._adopt(Explorer(None, None))
        self._run: ProgramRun | None = None
        self._source = SourcePane(name, drafts, lambda: self._widget.add_class("kw-stale"), self._start)
        self._variant = labelled(widgets.Dropdown, "variant", "auto", options=list(bug.texts), value=variant)
        self._variant.observe(lambda _: self._open(), "value")
        run = button("Run", "Build and run this program (Ctrl+Enter)", self._start, button_style="primary")
        bar = widgets.Box([run, self._stop_button, self._progress, self._source.label, self._source.reset])
        columns = widgets.Box([self._source.widget, self._explorer._widget]).add_class("kw-columns")
        rows = [widgets.Box([self._variant]).add_class("kw-row"), bar.add_class("kw-row").add_class("kw-bar"), columns]
        self._widget = widgets.VBox(rows).add_class("kw-panel")
        self._open()
        self._keep_up_with(self._widget, self._source.editor)

    def run(self) -> "ProgramExhibit":
        self._start()
        return self

    def compare(self) -> "ProgramExhibit":
        raise ValueError("A whole program has nothing to compare. Run each variant in turn.")

    def wait(self) -> ProgramRun | None:
        self._finish()
        return self._run

    def _page(self) -> str:
        return markup.listing(self._source.editor.text) + self._if_current(self._explorer._page())

    def _open(self) -> None:
        name = self._variant.value
        self._source.open(Variant(name, self._bug.texts[name], lambda: Launch(grid=1, block=1)))
        if self._run:
            self._widget.add_class("kw-stale")

    def _start(self) -> None:
        text, self._run = self._source.editor.text, None

        def work(monitor: ProgressMonitor, publish: Publish) -> None:
            run = run_text(text, self._device, monitor)
            publish(lambda: self._show(run, text))

        self._background.start(work)

    def _show(self, run: ProgramRun, text: str) -> None:
        printed = markup.result(markup.tag("div", "kw-aside", "It printed:"), markup.tag("pre", "", run.stdout))
        launches = launch_table(run, groups_of(run), None, linked=False)
        self._run = run
        self._explorer._show_page("".join([program_verdict(run, True), printed if run.stdout else "", launches]))
        if text == self._source.editor.text:
            self._source.mark(KERNEL, run.findings)
            self._widget.remove_class("kw-stale")

    def _show_error(self, error: Exception) -> None:
        is_told = isinstance(error, ValueError)
        self._explorer._show_page(markup.notice("It was not run", str(error)) if is_told else markup.failure(error))
