"""A run's verdict, and its tabs. Only the tab that is open is drawn."""

import itertools
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import ipywidgets as widgets

from workbench.model.folders import write_atomically
from workbench.model.run import Run
from workbench.ops.problem import subject_of
from workbench.ops.sizes import describe
from workbench.panels import markup
from workbench.panels.background import Background, Publish
from workbench.panels.canvas import Canvas
from workbench.panels.markup import Markup, tag
from workbench.panels.scene import Scene
from workbench.panels.steppers import Steppers
from workbench.panels.tabs import GROUPS, TABS, View, explaining_tab, find_tab, neighbourhood_of, tabs_for
from workbench.plots._style import Picture
from workbench.runner.watch import Watch
from workbench.studies.insights import insights
from workbench.studies.requests import find_traffic, traffic_in

_SECONDS_BETWEEN_DRAWINGS = 1.5


def explore(
    run: Run, beside: Run | None = None, *, tab: str | None = None, view: View | None = None, large: bool = False
) -> "Explorer":
    """The tabs of a run, perhaps beside those of another."""
    if not isinstance(run, Run) or not isinstance(beside, Run | None):
        raise ValueError("explore takes one or two runs, such as wb.run and wb.launch return.")
    explorer = Explorer(tab, view, with_source=True)
    explorer._widget.add_class("kw-panel").add_class("kw-large" if large else "kw-normal")
    explorer._pinned = scene_of(beside) if beside else None
    explorer._show(scene_of(run))
    return explorer


def scene_of(run: Run) -> Scene:
    subject = subject_of(run)
    title = f"{subject.variant.name} · {describe(subject.operation, subject.values)}" if subject else ""
    return Scene(run, title, insights=insights(run) if run.ok and run._inspection else [])


class Explorer:
    def __init__(
        self,
        tab: str | None,
        view: View | None,
        with_source: bool = False,
        on_change: Callable[[], None] = lambda: None,
        on_sizes: Callable[[Mapping[str, int]], None] | None = None,
    ) -> None:
        """`on_sizes` is told of a crash map's cell that was clicked."""
        if not isinstance(view, Mapping | None) or (view and tab is None):
            raise ValueError('view must be a dict, and needs its tab, as in tab="coalescing", view={"warp": 1}.')
        if tab is not None:
            find_tab(tab)
        self._tab, self._view, self._is_chosen = tab, view or {}, tab is not None
        self._with_source, self._on_change, self._on_sizes = with_source, on_change, on_sizes
        self._scene: Scene | None = None
        self._pinned: Scene | None = None
        self._picture: Picture | None = None
        self._shown: list[tuple[Scene, View]] = []
        """The runs that have something in the open tab, each with the view that it was drawn in."""
        self._background = Background(lambda progress: None, self._show_error)
        self._verdict, self._canvas = Canvas(self._follow_link), Canvas(self._pick)
        self._groups = {name: self._button(name, "kw-group", self._open_group) for name in GROUPS}
        self._tabs = {name: self._button(name, "kw-tab", self._choose) for name in TABS}
        self._steppers = Steppers(lambda view: self._choose(self._tab, view), self._background.lock)
        self._saved = widgets.HTML()
        saving = [self._button(form, "kw-save", self._save) for form in ("PNG", "SVG")]
        rows = [widgets.Box(list(each.values())).add_class("kw-tabs") for each in (self._groups, self._tabs)]
        self._footer = widgets.Box([widgets.HTML(tag("span", "kw-quiet", "Save as")), *saving, self._saved]).add_class(
            "kw-tabs"
        )
        self._body = widgets.VBox([*rows, self._steppers.widget, self._canvas, self._footer]).add_class("kw-body")
        self._widget = widgets.VBox([self._verdict, self._body]).add_class("kw-explorer")
        self._show_page(tag("div", "kw-quiet", "Press Run, or Ctrl+Enter in the editor."))

    def wait(self) -> None:
        """Waits until the open tab is drawn."""
        self._background.wait()

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """The HTML stands in wherever widgets are not alive, as in an exported notebook."""
        self.wait()
        return self._widget._repr_mimebundle_(**options) | {
            "text/html": self._html,
            "text/plain": repr(self._scene and self._scene.run),
        }

    @property
    def _html(self) -> str:
        return str(self._verdict.value + self._canvas.value)

    def _show_page(self, page: str, on_link: Callable[[int], None] | None = None) -> None:
        """In place of a run. A page with links takes the panel's whole width."""
        self._background.stop()
        self._on_link = on_link
        self._scene, self._verdict.value, self._canvas.value, self._body.layout.display = None, page, "", "none"
        (self._widget.add_class if on_link else self._widget.remove_class)("kw-wide")

    def _show(self, scene: Scene) -> None:
        """A tab that the user chose stays open, unless there is a new fault to explain."""
        before, self._scene = self._scene, scene
        faults = [
            {each.kind for each in shown.run.findings if each.severity == "error"} for shown in (before or scene, scene)
        ]
        if not (self._is_chosen and self._tab in tabs_for(scene.run) and faults[1] <= faults[0]):
            (self._tab, self._view), self._is_chosen = explaining_tab(scene), False
        self._open(may_forget_view=before is not None)

    def _refresh(self) -> None:
        """After more has become known of the run."""
        if self._tab == "history":
            self._open()
        else:
            self._show_heading()

    def _choose(self, tab: str | None, view: View | None = None) -> None:
        self._tab, self._view, self._is_chosen = tab, view or {}, True
        self._open()

    def _open_group(self, group: str) -> None:
        available = tabs_for(self._scene.run) if self._scene else []
        self._choose(next((name for name in available if TABS[name].group == group), None))

    def _show_heading(self) -> None:
        if (scene := self._scene) is None:
            return
        verdicts = [
            markup.verdict(
                each.run, each.caption, [i.text for i in each.insights], self._with_source, linked=each is scene
            )
            for each in self._scenes
        ]
        self._verdict.value = markup.side_by_side(verdicts)
        available, group = tabs_for(scene.run), TABS[self._tab].group if self._tab else None
        self._body.layout.display, self._footer.layout.display = (
            None if available else "none",
            None if group else "none",
        )
        for name, button in self._groups.items():
            _style(button, any(TABS[each].group == name for each in available), name == group)
        for name, button in self._tabs.items():
            _style(button, name in available and TABS[name].group == group, name == self._tab)
        is_wide = len(verdicts) > 1 or self._tab in ("source", "assembly")
        (self._widget.add_class if is_wide else self._widget.remove_class)("kw-wide")

    @property
    def _scenes(self) -> list[Scene]:
        return [each for each in (self._pinned if self._pinned is not self._scene else None, self._scene) if each]

    def _open(self, may_forget_view: bool = False) -> None:
        self._background.stop()
        self._saved.value, self._picture, self._shown = "", None, []
        self._show_heading()
        self._on_change()
        if self._tab is None or self._scene is None:
            self._canvas.value = ""
            self._steppers.show([])
            return
        self._canvas.add_class("kw-drawing")
        name, view, scenes = self._tab, self._view, self._scenes
        self._background.start(lambda watch, publish: self._draw(name, view, scenes, may_forget_view, watch, publish))

    def _draw(
        self, name: str, view: View, scenes: list[Scene], may_forget_view: bool, watch: Watch, publish: Publish
    ) -> None:
        *others, scene = scenes

        def present() -> None:
            # Another kernel, or the same after an edit, need not have the line or warp that was chosen.
            beside = [_drawn(name, each, [view, {}], clickable=False) for each in others]
            parts, views = [each[0] for each in beside], [each[2] for each in beside]
            clickable = name != "crash map" or self._on_sizes is not None
            wishes = [view, {}] if may_forget_view else [view]
            part, picture, used = _drawn(name, scene, wishes if view else [*_like(name, others), {}], clickable)
            parts.append(part)
            if others:
                # In a narrow window the pictures lie one above the other, away from their verdicts.
                parts = [
                    tag("div", "", tag("div", "kw-whose", s.title or s.caption), p)
                    for s, p in zip(scenes, parts, strict=True)
                ]
            fields = [] if used is None else TABS[name].fields(scene.run, used)
            if scene.run.ok and scene.run._inspection and not scene.insights:
                scene.insights = insights(scene.run)

            def change() -> None:
                self._canvas.value, self._picture, self._view = markup.side_by_side(parts), picture, used or {}
                self._shown = [(each, at) for each, at in zip(scenes, [*views, used], strict=True) if at is not None]
                self._canvas.remove_class("kw-drawing")
                self._steppers.show(fields)
                self._show_heading()
                self._on_change()

            publish(change)

        drawn = 0.0
        for each in reversed(scenes) if name == "crash map" else ():
            for _ in (
                neighbourhood_of(each, view if each is scene else {}).fill(watch) if name in tabs_for(each.run) else ()
            ):
                if time.monotonic() - drawn > _SECONDS_BETWEEN_DRAWINGS:
                    present()
                    drawn = time.monotonic()
        present()

    def _follow_link(self, message: dict[str, Any]) -> None:
        if self._scene and message.get("link") in range(len(self._scene.insights)):
            insight = self._scene.insights[message["link"]]
            self._choose(insight.tab, insight.view)
        elif self._scene is None and self._on_link and "link" in message:
            self._on_link(message["link"])

    def _pick(self, message: dict[str, Any]) -> None:
        chosen = (
            self._picture._chosen_at(message["across"], message["down"])
            if self._picture and "across" in message
            else None
        )
        if chosen and self._tab == "crash map" and self._on_sizes:
            self._on_sizes(chosen)
        elif chosen and self._tab != "crash map":
            self._choose(self._tab, {**self._view, **chosen})

    def _save(self, form: str) -> None:
        """A file for each run that is shown, beside the notebook, and never over another file."""
        if not (self._shown and self._tab):
            self._saved.value = tag("span", "kw-quiet", "There is no picture to save yet.")
            return
        names = (Path(f"{self._tab.replace(' ', '-')}-{number}.{form.lower()}") for number in itertools.count(1))
        saved = []
        try:
            for (scene, view), path in zip(self._shown, (each for each in names if not each.exists()), strict=False):
                write_atomically(path, TABS[self._tab].draw(scene, view)._encoded(form.lower(), dots_per_inch=250))
                saved.append(str(path))
        except (OSError, ValueError) as error:
            self._saved.value = tag("span", "kw-chip kw-alert", f"Not saved: {error}")
        else:
            self._saved.value = tag("span", "kw-quiet", f"Saved {' and '.join(saved)}")

    def _show_error(self, error: Exception) -> None:
        self._canvas.remove_class("kw-drawing")
        is_wrong_view = isinstance(error, ValueError | TypeError) and self._view
        self._canvas.value = (
            markup.notice("Check the view", str(error), "failed") if is_wrong_view else markup.failure(error)
        )

    @staticmethod
    def _button(label: str, css_class: str, action: Callable[[str], None]) -> Any:
        button = widgets.Button(description=label).add_class(css_class)
        button.on_click(lambda _: action(label))
        return button


def _like(name: str, others: list[Scene]) -> list[View]:
    """The access that the pinned run shows, so that like stands beside like."""
    space = {"coalescing": "global", "banks": "shared"}.get(name)
    places = [
        find_traffic(each.run, space, None, None, None).place
        for each in others
        if space and traffic_in(each.run, space)
    ]
    return [{"buffer": each.buffer, "verb": each.verb} for each in places]


def _style(button: Any, is_shown: bool, is_open: bool) -> None:
    button.layout.display = None if is_shown else "none"
    (button.add_class if is_open else button.remove_class)("kw-open")


def _drawn(name: str, scene: Scene, views: list[View], clickable: bool) -> tuple[Markup, Picture | None, View | None]:
    """With the first of the views that the run has, or else the reason why it has none."""
    tab, reason = TABS[name], f"This run has nothing to show under {name}."
    for view in views if tab.applies(scene.run) else ():
        try:
            if tab.page:
                return tab.page(scene.run, view), None, view
            picture = tab.draw(scene, view)
            return markup.image(picture, clickable and bool(picture._choices)), picture, view
        except ValueError as error:
            reason = str(error)
    return tag("div", "kw-aside", reason), None, None
