"""A whole program's result. Each launch opens in the explorer, and its kernel can be edited and run again."""

from typing import Any

import ipywidgets as widgets

from workbench.core.result import Run, evidence
from workbench.programs.relaunching import relaunch, variant_of
from workbench.programs.report import ProgramRun
from workbench.runner.workspace import Workspace
from workbench.system.progress import ProgressMonitor
from workbench.ui.pages import markup
from workbench.ui.pages.markup import tag
from workbench.ui.pages.program import groups_of, launch_table, program_verdict
from workbench.ui.panels.base import LivePanel
from workbench.ui.panels.explorer import Explorer, context_of
from workbench.ui.panels.opening import panel
from workbench.ui.panels.operation import Panel
from workbench.ui.widgets.background import Publish
from workbench.ui.widgets.canvas import Canvas
from workbench.ui.widgets.controls import button
from workbench.ui.widgets.source_pane import SourcePane


class ProgramPanel(LivePanel):
    def __init__(self, run: ProgramRun, is_whole: bool = True) -> None:
        super().__init__("a program", "Stop the launch")
        self._run, self._groups, self._verdict = run, groups_of(run), program_verdict(run, is_whole)
        self._opened: int | None = None
        self._table, self._explorer = Canvas(self._clicked), self._adopt(Explorer(None, None, with_source=True))
        self._source = SourcePane("launches", True, lambda: self._widget.add_class("kw-stale"), self._launch_again)
        self._edit = button("Edit this kernel", "Change it, and launch it again on the same memory", self._show_editor)
        self._launch = button(
            "Launch", "Launch it on the memory that it had (Ctrl+Enter)", self._launch_again, button_style="primary"
        )
        self._explore = button("Open in a panel", "With sizes, versions, Compare and Tune", self._open_in_a_panel)
        self._about, self._stage = widgets.HTML(), widgets.VBox()
        self._inner: Panel | None = None
        buttons = [self._edit, self._explore, self._launch, self._stop_button]
        controls = [*buttons, self._progress, self._about, self._source.reset]
        self._bar = widgets.Box(controls).add_class("kw-row").add_class("kw-bar")
        lasting = widgets.VBox([widgets.HTML(self._verdict), self._table]).add_class("kw-lasting")
        self._widget = widgets.VBox([lasting, self._source.widget, self._bar, self._explorer._widget, self._stage])
        self._widget.add_class("kw-panel").add_class("kw-program")
        self._keep_up_with(self._widget, self._table, self._source.editor)
        failed = (place for place, each in enumerate(self._groups) if each[0].status == "failed" and each[0].run)
        self._open(next(failed, None))

    @property
    def _original(self) -> Run:
        run = self._groups[self._opened or 0][0].run
        assert run
        return run

    def _ipython_display_(self) -> None:
        self._explorer.wait()
        super()._ipython_display_()

    def _page(self) -> str:
        parts = [self._verdict, launch_table(self._run, self._groups, self._opened, linked=False)]
        if self._inner:
            return "".join([*parts, self._inner._page()])
        if self._is_editing:
            return "".join([*parts, markup.listing(self._source.editor.text), self._if_current(self._explorer._page())])
        return "".join(parts) + (self._explorer._canvas.value if self._opened is not None else "")

    def _summary(self) -> str:
        return repr(self._run)

    def _clicked(self, message: dict[str, Any]) -> None:
        if message.get("link") in range(len(self._groups)):
            self._open(message["link"])

    def _open(self, place: int | None) -> None:
        self._stop()
        self._opened, self._progress.value, self._inner, self._stage.children = place, "", None, []
        self._set_editing(False)
        self._table.value = launch_table(self._run, self._groups, place, linked=True)
        _show(place is not None, self._bar, self._explorer._widget)
        if place is not None:
            self._edit.disabled = self._explore.disabled = evidence(self._original).job is None
            said = "Its arrays were too large to keep, so it cannot be launched again." * self._edit.disabled
            notes = self._original.notes * (not self._original.ok)  # otherwise its verdict has them
            self._about.value = tag("span", "kw-quiet", " ".join([said, *notes]))
            self._explorer._show(context_of(self._original))

    def _set_editing(self, is_editing: bool) -> None:
        self._is_editing = is_editing
        _show(is_editing, self._source.widget, self._source.reset, self._launch)
        _show(not is_editing, self._edit, self._explore)
        self._widget.remove_class("kw-stale")
        # Until it is edited, the program's own verdict above says all that the launch's would.
        is_told = not is_editing and self._opened is not None and self._groups[self._opened][0].status != "passed"
        _show(not is_told, self._explorer._verdict)

    def _show_editor(self) -> None:
        self._source.open(variant_of(self._original))
        self._set_editing(True)
        self._about.value = tag("span", "kw-quiet", "Only this launch runs. The program keeps its own text.")
        if self._source.edit is None:
            self._source.editor.mark(self._original.findings)
        else:
            self._widget.add_class("kw-stale")

    def _open_in_a_panel(self) -> None:
        try:
            self._inner = panel(self._original, device=self._original.device)
        except ValueError as error:
            self._about.value = tag("span", "kw-quiet", str(error))
            return
        _show(False, self._bar, self._explorer._widget)
        self._inner._explorer._on_gone = lambda: None
        self._stage.children = [self._inner._widget]
        self._keep_up_with_all_of(self._inner)

    def _stop(self) -> None:
        super()._stop()
        if self._inner:
            self._inner._stop()

    def _launch_again(self) -> None:
        original, text = self._original, self._source.editor.text

        def work(monitor: ProgressMonitor, publish: Publish) -> None:
            with Workspace(original.device, monitor) as workspace:
                run = relaunch(workspace, original, text)
            publish(lambda: self._show_again(run, text))

        self._background.start(work)

    def _show_again(self, run: Run, text: str) -> None:
        self._explorer._show(context_of(run))
        if text == self._source.editor.text:
            self._source.editor.mark(run.findings)
            self._widget.remove_class("kw-stale")


def _show(is_shown: bool, *parts: Any) -> None:
    for each in parts:
        each.layout.display = None if is_shown else "none"
