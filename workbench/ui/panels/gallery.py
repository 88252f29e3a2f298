"""`wb.bugs`: the gallery, one exhibit at a time."""

from typing import Any

import ipywidgets as widgets

from workbench.core.result import Run
from workbench.course.bugs.gallery import EXHIBITS, find_bug
from workbench.course.bugs.in_programs import ProgramBug
from workbench.programs.report import ProgramRun
from workbench.ui.cells import Memory
from workbench.ui.pages import markup
from workbench.ui.pages.code import changed_lines
from workbench.ui.pages.markup import tag
from workbench.ui.panels.opening import panel
from workbench.ui.panels.operation import Panel
from workbench.ui.panels.program_exhibit import ProgramExhibit
from workbench.ui.widgets.live_output import LiveOutput


def bugs(name: str | int | None = None, variant: str | None = None, *, device: str = "auto", **state: Any) -> "Gallery":
    """The gallery, opened at a bug by its name or its number. Further keywords are those of `wb.panel`."""
    if isinstance(name, int):
        if not 1 <= name <= len(EXHIBITS):
            raise ValueError(f"The bugs are numbered from 1 to {len(EXHIBITS)}, and there is no {name}.")
        name = list(EXHIBITS)[name - 1]
    return Gallery(name or next(iter(EXHIBITS)), device, {"variant": variant, **state})


class Gallery(LiveOutput):
    names = tuple(EXHIBITS)
    _panel: Panel | ProgramExhibit

    def __init__(self, name: str, device: str, state: dict[str, Any]) -> None:
        self._device, self._symptom, self._answer, self._stage = device, widgets.HTML(), widgets.HTML(), widgets.VBox()
        super().__init__()
        self._memory = Memory("bugs", name, state)
        if (left := self._memory.read().get("bug", name)) != name and left in self.names:
            name, state = left, {}
        self._open(name, state)
        options = [(f"{number}. {each.title}", key) for number, (key, each) in enumerate(EXHIBITS.items(), start=1)]
        self._menu = widgets.Dropdown(description="bug", options=options, value=name, layout={"width": "fit-content"})
        self._menu.observe(self._chosen, "value")
        top = widgets.VBox([self._menu.add_class("kw-field"), self._symptom, self._answer]).add_class("kw-panel")
        self._widget = widgets.VBox([top, self._stage])

    def run(self) -> "Gallery":
        """Presses Run. It returns at once."""
        self._panel.run()
        return self

    def compare(self) -> "Gallery":
        self._panel.compare()
        return self

    def wait(self) -> Run | ProgramRun | None:
        return self._panel.wait()

    def _page(self) -> str:
        """Without the cause, which an export would show unfolded."""
        return str(self._symptom.value + self._panel._page())

    def _summary(self) -> str:
        return f"A gallery of bugs: {', '.join(EXHIBITS)}."

    def _stop(self) -> None:
        self._panel._stop()

    def _chosen(self, _change: object) -> None:
        self._stop()
        self._panel._explorer._on_gone = lambda: None
        self._memory.write(bug=self._menu.value)
        self._open(self._menu.value, {})

    def _open(self, name: str, state: dict[str, Any]) -> None:
        bug = find_bug(name)
        if isinstance(bug, ProgramBug):
            if others := state.keys() - {"variant", "drafts"}:
                raise ValueError(f"{name} is a whole program, and takes no {min(others)}.")
            variant, drafts = state.get("variant") or "broken", state.get("drafts", True)
            self._panel = ProgramExhibit(name, bug, variant, self._device, drafts)
        else:
            self._panel = panel(bug.operation, device=bug.device_for(self._device), **{"timeout": bug.timeout, **state})
            self._panel._opening = f"wb.bugs({name!r}"
        self._stage.children, self._panel._explorer._on_gone = [self._panel._widget], self._gone
        self._keep_up_with_all_of(self._panel)
        self._symptom.value = markup.notice(bug.title, bug.symptom)
        answer = tag("div", "kw-message", bug.cause), changed_lines(bug.fix())
        self._answer.value = markup.result(
            tag("details", "", tag("summary", "", "The cause, and the fix as a diff"), *answer)
        )
        self._panel.run()
