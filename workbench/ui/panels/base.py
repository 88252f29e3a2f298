"""What the panels share: work in the background, a Stop button, a line of progress, and a run's tabs."""

from typing import Any

import ipywidgets as widgets

from workbench.system.progress import Progress
from workbench.ui.pages import markup
from workbench.ui.panels.explorer import Explorer
from workbench.ui.widgets.background import Background
from workbench.ui.widgets.controls import button


class LivePanel:
    _explorer: Explorer
    _widget: Any

    def __init__(self, subject: str, stop_tooltip: str) -> None:
        self._subject, self._background = subject, Background(self._show_progress, self._show_error)
        self._progress = widgets.HTML().add_class("kw-grow")
        self._stop_button = button("Stop", stop_tooltip, self._stop, disabled=True)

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

    def _show_progress(self, progress: Progress | None) -> None:
        self._stop_button.disabled = progress is None
        self._progress.value = markup.progress(progress) if progress else ""

    def _show_error(self, error: Exception) -> None:
        self._explorer._show_page(markup.failure(error))

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return self._widget._repr_mimebundle_(**options) | {"text/plain": f"A live panel for {self._subject}."}
