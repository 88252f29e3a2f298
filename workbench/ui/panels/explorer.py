"""A run's verdict, and its tabs. Only the tab that is open is drawn."""

import itertools
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import ipywidgets as widgets

from workbench.analysis.debugger.replayable import can_be_debugged
from workbench.analysis.insights import insights
from workbench.analysis.inspection import known_inspection
from workbench.analysis.memory_requests import find_traffic, traffic_in
from workbench.core.result import Run, evidence, ladder_request
from workbench.networks.report import NetworkRun
from workbench.ops.sizes import describe
from workbench.plots.style import Picture, chosen_at, counted, encoded, offers_choices
from workbench.system.folders import write_atomically
from workbench.system.progress import Progress, ProgressMonitor
from workbench.ui.pages import markup
from workbench.ui.pages.controls import link
from workbench.ui.pages.markup import Markup, tag
from workbench.ui.pages.network import network_table, network_verdict
from workbench.ui.pages.run_context import RunContext
from workbench.ui.pages.tabs import GROUPS, TABS, View, crash_map_of, explaining_tab, find_tab, tabs_for
from workbench.ui.widgets.background import Background, Publish
from workbench.ui.widgets.canvas import Canvas
from workbench.ui.widgets.controls import button
from workbench.ui.widgets.live_output import LiveOutput
from workbench.ui.widgets.steppers import Steppers

_SECONDS_BETWEEN_DRAWINGS = 1.5
_MOST_LINKS = 3


def explore(
    run: Run, beside: Run | None = None, *, tab: str | None = None, view: View | None = None, large: bool = False
) -> "Explorer":
    """The tabs of a run, perhaps beside those of another."""
    if not isinstance(run, Run) or not isinstance(beside, Run | None):
        raise ValueError("explore takes one or two runs, such as wb.run and wb.launch return.")
    explorer = Explorer(tab, view, with_source=True)
    explorer._widget.add_class("kw-panel").add_class("kw-large" if large else "kw-normal")
    explorer._pinned = context_of(beside) if beside else None
    explorer._show(context_of(run))
    return explorer


def context_of(run: Run) -> RunContext:
    request = ladder_request(run)
    title = f"{request.variant.name} · {describe(request.operation, request.values)}" if request else ""
    return RunContext(run, title, insights=insights(run) if run.ok and known_inspection(run) else [])


class Explorer(LiveOutput):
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
        super().__init__()
        self._tab, self._view, self._is_chosen = tab, view or {}, tab is not None
        self._on_drawing: Callable[[bool], None] | None = None
        """Set by a panel whose own Stop is to serve."""
        self._on_gone = self._gone
        self._with_source, self._on_change, self._on_sizes = with_source, on_change, on_sizes
        self._context: RunContext | None = None
        self._pinned: RunContext | None = None
        self._picture: Picture | None = None
        self._shown: list[tuple[RunContext, View]] = []
        """The runs that have something in the open tab, each with the view that it was drawn in."""
        self._background = Background(self._show_progress, self._show_error)
        self._progress, self._stop_button = (
            widgets.HTML(),
            button("Stop", "Stop drawing", self._stop).add_class("kw-save"),
        )
        self._stop_button.layout.display = "none"
        self._verdict, self._canvas = Canvas(self._follow_link), Canvas(self._pick)
        self._groups = {name: self._button(name, "kw-group", self._open_group) for name in GROUPS}
        self._tabs = {name: self._button(name, "kw-tab", self._choose) for name in TABS}
        self._steppers = Steppers(lambda view: self._choose(self._tab, view), self._background.lock)
        self._saved = widgets.HTML()
        saving = [self._button(form, "kw-save", self._save) for form in ("PNG", "SVG")]
        rows = [widgets.Box(list(each.values())).add_class("kw-tabs") for each in (self._groups, self._tabs)]
        rows[1].children += (self._progress, self._stop_button)
        self._footer = widgets.Box([widgets.HTML(tag("span", "kw-quiet", "Save as")), *saving, self._saved]).add_class(
            "kw-tabs"
        )
        self._body = widgets.VBox([*rows, self._steppers.widget, self._canvas, self._footer]).add_class("kw-body")
        self._widget = widgets.VBox([self._verdict, self._body]).add_class("kw-explorer")
        self._show_page(tag("div", "kw-quiet", "Press Run, or Ctrl+Enter."))
        self._is_blank = True
        self._keep_up_with(self._verdict, self._canvas, self._body)

    def wait(self) -> None:
        """Waits until the open tab is drawn."""
        self._background.wait()

    def _ipython_display_(self) -> None:
        self.wait()
        super()._ipython_display_()

    def _repr_mimebundle_(self, **options: Any) -> Any:
        self.wait()
        return super()._repr_mimebundle_(**options)

    def _summary(self) -> str:
        return repr(self._context and self._context.run)

    def _page(self) -> str:
        return "" if self._is_blank else self._html

    @property
    def _html(self) -> str:
        return str(self._verdict.value + self._canvas.value * ("kw-outdated" not in self._body._dom_classes))

    def _stop(self) -> None:
        if self._background.stop():
            if "kw-drawing" in self._body._dom_classes:
                self._show_drawn("")
            self._progress.value = tag("span", "kw-quiet", "Stopped. Click the tab to go on.")

    def _show_progress(self, progress: Progress | None) -> None:
        self._progress.value = markup.progress(progress) if progress else ""
        if self._on_drawing:
            self._on_drawing(progress is not None)
        else:
            self._stop_button.layout.display = None if progress else "none"

    def _show_drawn(self, page: str) -> None:
        self._canvas.value = page
        self._body.remove_class("kw-drawing").remove_class("kw-outdated")

    def _show_page(self, page: str, on_link: Callable[[int], None] | None = None) -> None:
        """Show a page in place of a run. One with links takes the panel's whole width."""
        self._background.stop()
        self._on_link, self._is_blank = on_link, False
        self._context, self._verdict.value, self._canvas.value, self._body.layout.display = None, page, "", "none"
        (self._widget.add_class if on_link else self._widget.remove_class)("kw-wide")

    def _show(self, context: RunContext) -> None:
        """Show a run. A tab that the user chose stays open, unless there is a new fault to explain."""
        before, self._context, self._is_blank = self._context, context, False
        self._body.add_class("kw-outdated")  # no verdict may stand over another run's picture
        faults = [
            {each.kind for each in shown.run.findings if each.severity == "error"}
            for shown in (before or context, context)
        ]
        if not (self._is_chosen and self._tab in tabs_for(context.run) and faults[1] <= faults[0]):
            (self._tab, self._view), self._is_chosen = explaining_tab(context), False
        self._open(may_forget_view=before is not None)

    def _refresh(self) -> None:
        """Redraw after more has become known of the run."""
        if self._tab == "history":
            self._open()
        else:
            self._show_heading()

    def _choose(self, tab: str | None, view: View | None = None) -> None:
        self._tab, self._view, self._is_chosen = tab, view or {}, True
        self._open()

    def _open_group(self, group: str) -> None:
        available = tabs_for(self._context.run) if self._context else []
        self._choose(next((name for name in available if TABS[name].group == group), None))

    def _show_heading(self) -> None:
        if (context := self._context) is None:
            return
        verdicts = [
            markup.verdict(
                each.run, each.caption, [i.text for i in each.insights], self._with_source, linked=each is context
            )
            for each in self._contexts
        ]
        verdicts[-1] = Markup(verdicts[-1] + _ways_to_debug(context.run))
        self._verdict.value = markup.side_by_side(verdicts)
        available, group = tabs_for(context.run), TABS[self._tab].group if self._tab else None
        self._body.layout.display = None if available else "none"
        self._footer.layout.display = None if self._tab and TABS[self._tab].draw else "none"
        for name, widget in self._groups.items():
            _style(widget, any(TABS[each].group == name for each in available), name == group)
        for name, widget in self._tabs.items():
            _style(widget, name in available and TABS[name].group == group, name == self._tab)
        is_wide = len(verdicts) > 1 or self._tab in ("source", "assembly")
        (self._widget.add_class if is_wide else self._widget.remove_class)("kw-wide")

    @property
    def _contexts(self) -> list[RunContext]:
        return [each for each in (self._pinned if self._pinned is not self._context else None, self._context) if each]

    def _open(self, may_forget_view: bool = False) -> None:
        self._background.stop()
        self._saved.value, self._picture, self._shown = "", None, []
        self._show_heading()
        self._on_change()
        if self._tab is None or self._context is None:
            self._show_drawn("")
            self._steppers.show([])
            return
        self._body.add_class("kw-drawing")
        name, view, contexts = self._tab, self._view, self._contexts
        self._background.start(
            lambda monitor, publish: self._draw(name, view, contexts, may_forget_view, monitor, publish)
        )

    def _draw(
        self,
        name: str,
        view: View,
        contexts: list[RunContext],
        may_forget_view: bool,
        monitor: ProgressMonitor,
        publish: Publish,
    ) -> None:
        *others, context = contexts
        monitor.announce("Drawing")

        def present() -> None:
            # Another kernel, or the same after an edit, need not have the line or warp that was chosen.
            beside = [_drawn(name, each, _alike(view), clickable=False) for each in others]
            parts, views = [each[0] for each in beside], [each[2] for each in beside]
            clickable = name != "crash map" or self._on_sizes is not None
            preferred = [view, {}] if may_forget_view else [view]
            part, picture, used = _drawn(name, context, preferred if view else [*_like(name, others), {}], clickable)
            parts.append(part)
            if others:
                # In a narrow window the pictures lie one above the other, away from their verdicts.
                parts = [
                    tag("div", "", tag("div", "kw-whose", s.label), p) for s, p in zip(contexts, parts, strict=True)
                ]
            fields = [] if used is None else TABS[name].fields(context.run, used)
            if context.run.ok and known_inspection(context.run) and not context.insights:
                context.insights = insights(context.run)

            def change() -> None:
                self._picture, self._view = picture, used or {}
                self._shown = [(each, at) for each, at in zip(contexts, [*views, used], strict=True) if at is not None]
                self._show_drawn(markup.side_by_side(parts))
                self._steppers.show(fields)
                self._show_heading()
                self._on_change()

            publish(change)

        drawn = 0.0
        for each in reversed(contexts) if name == "crash map" else ():
            crash_map = crash_map_of(each, view if each is context else {}) if name in tabs_for(each.run) else None
            for done, _ in enumerate(crash_map.fill(ProgressMonitor(stop=monitor.stop)) if crash_map else (), start=1):
                monitor.announce(f"{counted(done, 'run')} so far")
                if time.monotonic() - drawn > _SECONDS_BETWEEN_DRAWINGS:
                    present()
                    drawn = time.monotonic()
        present()

    def _follow_link(self, message: dict[str, Any]) -> None:
        if "gone" in message:
            self._on_gone()
        elif "tab" in message:
            self._pick(message)
        elif self._context and message.get("link") in range(len(self._context.insights)):
            insight = self._context.insights[message["link"]]
            self._choose(insight.tab, insight.view)
        elif self._context is None and self._on_link and "link" in message:
            self._on_link(message["link"])

    def _pick(self, message: dict[str, Any]) -> None:
        if self._context and message.get("tab") in tabs_for(self._context.run) and isinstance(message["view"], dict):
            self._choose(message["tab"], message["view"])
            return
        chosen = (
            chosen_at(self._picture, message["across"], message["down"])
            if self._picture and "across" in message
            else None
        )
        if chosen and self._tab == "crash map" and self._on_sizes:
            self._on_sizes(chosen)
        elif chosen and self._tab and (other := TABS[self._tab].leads_to):
            self._pick({"tab": other, "view": dict(chosen)})
        elif chosen and self._tab != "crash map":
            self._choose(self._tab, {**self._view, **chosen})

    def _save(self, form: str) -> None:
        """Write a file for each run that is shown, beside the notebook, and never over another."""
        if not (self._shown and self._tab and (draw := TABS[self._tab].draw)):
            self._saved.value = tag("span", "kw-quiet", "There is no picture to save yet.")
            return
        names = (Path(f"{self._tab.replace(' ', '-')}-{number}.{form.lower()}") for number in itertools.count(1))
        saved = []
        try:
            for (context, view), path in zip(self._shown, (each for each in names if not each.exists()), strict=False):
                write_atomically(path, encoded(draw(context, view), form.lower(), dots_per_inch=250))
                saved.append(str(path))
        except (OSError, ValueError) as error:
            self._saved.value = tag("span", "kw-chip kw-alert", f"Not saved: {error}")
        else:
            self._saved.value = tag("span", "kw-quiet", f"Saved {' and '.join(saved)}")

    def _show_error(self, error: Exception) -> None:
        is_wrong_view = isinstance(error, ValueError | TypeError) and self._view
        self._show_drawn(
            markup.notice("Check the view", str(error), "failed") if is_wrong_view else markup.failure(error)
        )

    @staticmethod
    def _button(label: str, css_class: str, action: Callable[[str], None]) -> Any:
        return button(label, "", lambda: action(label)).add_class(css_class)


def _ways_to_debug(run: Run) -> Markup:
    """Links from a failed run's verdict into the debugger."""
    errors = [(at, each) for at, each in enumerate(run.findings) if each.severity == "error" and can_be_debugged(run)]
    links = [
        link(f"Step to the fault{f' on line {each.line}' * bool(each.line)}", "steps", {"finding": at})
        if each.thread
        else link(f"Why is {each.buffer} wrong?", "origin", {"output": each.buffer})
        for at, each in errors
        if each.thread or (each.kind == "mismatch" and each.buffer in evidence(run).comparisons)
    ]
    return tag("div", "kw-controls", *links[:_MOST_LINKS]) if links else Markup()


def _alike(view: View) -> list[View]:
    """The views that a pinned run may take beside this one. Its lines may differ, but never the access."""
    elsewhere = {key: value for key, value in view.items() if key != "line"}
    return [view, elsewhere, {key: view[key] for key in ("buffer", "verb") if key in view}]


def _like(name: str, others: list[RunContext]) -> list[View]:
    """The access that the pinned run shows, so that like stands beside like."""
    space = {"coalescing": "global", "banks": "shared"}.get(name)
    places = [
        find_traffic(each.run, space, None, None, None).site for each in others if space and traffic_in(each.run, space)
    ]
    return [{"buffer": each.buffer, "verb": each.verb} for each in places]


def _style(button: Any, is_shown: bool, is_open: bool) -> None:
    button.layout.display = None if is_shown else "none"
    (button.add_class if is_open else button.remove_class)("kw-open")


def _drawn(
    name: str, context: RunContext, views: list[View], clickable: bool
) -> tuple[Markup, Picture | None, View | None]:
    """Draw a tab with the first of the views that the run has, or else say why it has none."""
    tab, reason = TABS[name], f"This run has nothing to show under {name}."
    for view in views if tab.applies(context.run) else ():
        try:
            if tab.page:
                return tab.page(context.run, view), None, view
            assert tab.draw
            picture = tab.draw(context, view)
            clickable &= offers_choices(picture) and (not tab.leads_to or tab.leads_to in tabs_for(context.run))
            hint = (
                tag("div", "kw-aside kw-controls", "Click an element to see why.") if clickable and tab.leads_to else ""
            )
            return Markup(markup.image(picture, clickable) + hint), picture, view
        except ValueError as error:
            reason = str(error)
    return tag("div", "kw-aside", reason), None, None


def network_page(report: NetworkRun) -> str:
    """A network's report for a notebook's cell, with the picture that explains any fault."""
    fault = explore(report.run) if report.run else None
    if fault:
        fault.wait()
    return "".join([network_verdict(report), network_table(report), fault._html if fault else ""])
