"""What the panels share: work in the background, one Stop for all of it, a line of progress, and a run's tabs."""

import ipywidgets as widgets

from workbench.system.progress import Progress
from workbench.ui.pages import markup
from workbench.ui.panels.explorer import Explorer
from workbench.ui.widgets.background import Background
from workbench.ui.widgets.controls import button
from workbench.ui.widgets.live_output import LiveOutput


class LivePanel(LiveOutput):
    _explorer: Explorer

    def __init__(self, subject: str, stop_tooltip: str) -> None:
        super().__init__()
        self._subject, self._background = subject, Background(self._show_progress, self._show_error)
        self._progress = widgets.HTML().add_class("kw-grow")
        self._stop_button = button("Stop", stop_tooltip, self._stop, disabled=True)
        self._is_working = self._is_drawing = False

    def _adopt(self, explorer: Explorer) -> Explorer:
        """Put an explorer's work under this panel's Stop."""

        def drawing(is_drawing: bool) -> None:
            self._is_drawing = is_drawing
            self._stop_button.disabled = not (self._is_working or is_drawing)

        explorer._on_drawing, explorer._on_gone = drawing, self._gone
        self._keep_up_with(explorer._verdict, explorer._canvas, explorer._body)
        return explorer

    def _finish(self) -> None:
        """Waits for the work in progress and its picture. An interrupt presses Stop."""
        try:
            self._background.wait()
            self._explorer.wait()
        except KeyboardInterrupt:
            self._stop()
            raise

    def _stop(self) -> None:
        if self._background.stop():
            self._progress.value = markup.tag("span", "kw-quiet", "Stopped.")
        self._explorer._stop()

    def _show_progress(self, progress: Progress | None) -> None:
        self._is_working = progress is not None
        self._stop_button.disabled = not (self._is_working or self._is_drawing)
        self._progress.value = markup.progress(progress) if progress else ""

    def _show_error(self, error: Exception) -> None:
        self._explorer._show_page(markup.failure(error))

    def _if_current(self, *results: str) -> str:
        """The results for the still copy, unless the panel has changed since. There nothing is dimmed."""
        if "kw-stale" in self._widget._dom_classes or not any(results):
            return markup.result(markup.tag("div", "kw-aside", "It has not been run as it stands here."))
        return "".join(results)

    def _summary(self) -> str:
        return f"A live panel for {self._subject}."
