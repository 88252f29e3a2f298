"""The tabs: what each draws, when it applies, and what can be chosen in it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from workbench import plots
from workbench.analysis.code import change_of, find_launch
from workbench.analysis.debugger.replayable import can_be_debugged
from workbench.analysis.estimates import can_be_estimated
from workbench.analysis.history import journal_of
from workbench.analysis.insights import EXPLAINED_BY
from workbench.analysis.inspection import can_be_inspected, inspection_of, known_counters, known_inspection
from workbench.analysis.memory_requests import find_request, find_traffic, traffic_in
from workbench.analysis.speed import own_timing, work_of
from workbench.core.finding import Finding
from workbench.core.result import Run, evidence, ladder_request
from workbench.experiments.crash_map import CrashMap, axes_for
from workbench.experiments.leaderboard import leaderboard_of
from workbench.plots.correctness.alignment import misalignment, wide_accesses
from workbench.plots.correctness.bounds import overrun
from workbench.plots.correctness.crash_map import drawn_map
from workbench.plots.correctness.race import first_race
from workbench.plots.speed.roofline import drawn_ladder, drawn_roofline
from workbench.plots.style import Picture
from workbench.plots.warps.divergence import most_telling, traced_launch, warps_in
from workbench.plots.warps.threads import accesses_to, uses_in
from workbench.ui.pages import code as code_pages
from workbench.ui.pages.markup import Markup
from workbench.ui.pages.origin import chosen_element, origin_page
from workbench.ui.pages.run_context import RunContext
from workbench.ui.pages.steps import steps_page

View = Mapping[str, Any]
"""The keywords of a tab's function in wb.plots."""


@dataclass(frozen=True)
class Field:
    label: str
    options: Sequence[tuple[str, View]]
    """Each with the whole view that choosing it leads to."""
    chosen: int


@dataclass(frozen=True)
class Tab:
    group: str
    applies: Callable[[Run], object]
    draw: Callable[[RunContext, View], Picture] | None
    fields: Callable[[Run, View], list[Field]] = lambda run, view: []
    page: Callable[[Run, View], Markup] | None = None
    """Shown in place of the picture, where text should stay text."""
    leads_to: str | None = None
    """The tab that a click on its picture opens, if another."""


def _plot(function: Callable[..., Picture]) -> Callable[[RunContext, View], Picture]:
    return lambda context, view: function(context.run, **view)


def _field(label: str, options: Sequence[tuple[str, View]], current: View) -> Field:
    return Field(label, options, next((i for i, (_, view) in enumerate(options) if view == current), 0))


def _warp_options(warps: Sequence[tuple[int, int]], view: View) -> list[tuple[str, View]]:
    return [(f"block {block}, warp {warp}", {**view, "block": block, "warp": warp}) for block, warp in warps]


def _request_fields(run: Run, view: View, space: str) -> list[Field]:
    traffic = find_traffic(run, space, view.get("line"), view.get("buffer"), view.get("verb"))
    _, at = find_request(traffic, view.get("block"), view.get("warp"), view.get("iteration"))
    rounds = [(str(each), {**at.view, "iteration": each}) for each in range(at.iterations)]
    return [
        _field("access", [(str(each), each.view) for each in traffic_in(run, space)], traffic.view),
        _field(
            "warp", _warp_options(traffic.warps(), traffic.view), {**traffic.view, "block": at.block, "warp": at.warp}
        ),
        Field("iteration", rounds, at.iteration),
    ]


def _thread_fields(run: Run, view: View) -> list[Field]:
    accesses = accesses_to(run, view.get("buffer"), view.get("verb"))
    use = {"buffer": accesses.buffer, "verb": accesses.verb}
    block, thread = accesses.chosen(view.get("block"), view.get("thread"))
    threads = [
        (str(each), {**use, "block": block, "thread": each}) for each in range(accesses.launch.threads_per_block)
    ]
    return [
        _field("access", [(f"{verb} {name}", {"buffer": name, "verb": verb}) for verb, name in uses_in(run)], use),
        _field(
            "block",
            [(str(each), {**use, "block": each}) for each in sorted(accesses.launch.blocks)],
            {**use, "block": block},
        ),
        Field("thread", threads, thread),
    ]


def _kernel_fields(run: Run, view: View) -> list[Field]:
    names = dict.fromkeys(str(each.kernel) for each in evidence(run).launches)
    return [
        _field(
            "kernel",
            [(each, {"kernel": each}) for each in names],
            {"kernel": find_launch(run, view.get("kernel")).kernel},
        )
    ]


def _divergence_fields(run: Run, view: View) -> list[Field]:
    launch = traced_launch(run, view.get("kernel"))
    (block, warp), kernel = most_telling(run, launch), {"kernel": launch.kernel}
    current = {**kernel, "block": view.get("block", block), "warp": view.get("warp", warp)}
    return [*_kernel_fields(run, view), _field("warp", _warp_options(warps_in(launch), kernel), current)]


def _output_fields(run: Run, view: View) -> list[Field]:
    worst = max(evidence(run).comparisons, key=lambda name: evidence(run).comparisons[name].worst)
    return [
        _field("output", [(name, {"output": name}) for name in evidence(run).comparisons], {"output": worst, **view})
    ]


def _map_axes(run: Run) -> list[tuple[str, View]]:
    request = ladder_request(run)
    pairs = axes_for(request.operation) if request and evidence(run).launches else []
    return [
        (f"{across} against {down}" if down else across, {"across": across, "down": down}) for across, down in pairs
    ]


def crash_map_of(context: RunContext, view: View) -> CrashMap:
    run, request = context.run, ladder_request(context.run)
    if request is None:
        raise ValueError("A crash map needs an operation, whose sizes it can vary.")
    axes = {**_map_axes(run)[0][1], **view}
    wanted = CrashMap.round(run, request, axes["across"], axes["down"], context.timeout)
    if wanted not in context.maps:
        context.maps.append(wanted)
    return context.maps[context.maps.index(wanted)]


def _crash_map(context: RunContext, view: View) -> Picture:
    found, request = crash_map_of(context, view), ladder_request(context.run)
    if not found.rungs:
        raise ValueError("This map has not been run.")
    return drawn_map(found.rungs, found.axes, found.device, request.values if request else None)


def _has_origins(run: Run) -> object:
    """Not after a timeout, since following its values would run the endless kernel again."""
    return can_be_debugged(run) and evidence(run).nbytes and all(each.kind != "timeout" for each in run.findings)


def _origin_picture(context: RunContext, view: View) -> Picture:
    return plots.origin(context.run, *chosen_element(view))


def _traces(space: str, word: str) -> Callable[[Run], object]:
    """A test of whether a run touches this space. Before it is inspected, its text has to tell."""
    return lambda run: (
        traffic_in(run, space) if known_inspection(run) else can_be_inspected(run) and word in evidence(run).source
    )


def _is_counted(run: Run) -> object:
    return known_counters(run) if known_inspection(run) else can_be_inspected(run)


_RIGHT, _THREADS, _FAST, _CODE = GROUPS = "Is it right?", "What did the threads do?", "How fast?", "The code"
TABS = {
    "errors": Tab(
        _RIGHT, lambda run: evidence(run).comparisons, _plot(plots.errors), _output_fields, leads_to="origin"
    ),
    "origin": Tab(_RIGHT, _has_origins, _origin_picture, page=origin_page),
    "alignment": Tab(
        _RIGHT, lambda run: wide_accesses(run) if known_inspection(run) else misalignment(run), _plot(plots.alignment)
    ),
    "bounds": Tab(_RIGHT, overrun, _plot(plots.bounds)),
    "race": Tab(_RIGHT, first_race, _plot(plots.race)),
    "crash map": Tab(_RIGHT, _map_axes, _crash_map, lambda run, view: [_field("map", _map_axes(run), view)]),
    "threads": Tab(_THREADS, _traces("global", ""), _plot(plots.threads), _thread_fields),
    "coalescing": Tab(
        _THREADS, _traces("global", ""), _plot(plots.coalescing), lambda run, view: _request_fields(run, view, "global")
    ),
    "banks": Tab(
        _THREADS,
        _traces("shared", "__shared__"),
        _plot(plots.banks),
        lambda run, view: _request_fields(run, view, "shared"),
    ),
    "divergence": Tab(
        _THREADS,
        lambda run: inspection_of(run).trace if known_inspection(run) else can_be_inspected(run),
        _plot(plots.divergence),
        _divergence_fields,
    ),
    "steps": Tab(_THREADS, can_be_debugged, None, page=steps_page),
    "where the time goes": Tab(_FAST, can_be_estimated, _plot(plots.where_time_goes)),
    "ladder": Tab(
        _FAST,
        lambda run: own_timing(run)[0] or (run.ok and ladder_request(run)),
        lambda context, _: drawn_ladder(leaderboard_of(context.run, False, context.earlier, context.numpy())),
    ),
    "roofline": Tab(
        _FAST,
        lambda run: run.status != "failed" and (run.ok or own_timing(run)[0]) and work_of(run)[0],
        lambda context, _: drawn_roofline(leaderboard_of(context.run, True, context.earlier)),
    ),
    "occupancy": Tab(_FAST, lambda run: evidence(run).launches, _plot(plots.occupancy), _kernel_fields),
    "history": Tab(_FAST, journal_of, _plot(plots.history)),
    "source": Tab(_CODE, _is_counted, _plot(plots.source), page=code_pages.costs),
    "assembly": Tab(
        _CODE, lambda run: evidence(run).launches, _plot(plots.assembly), _kernel_fields, code_pages.assembly
    ),
    "diff": Tab(_CODE, change_of, _plot(plots.diff), page=code_pages.difference),
}


def find_tab(name: str) -> Tab:
    if name not in TABS:
        raise ValueError(f"There is no tab {name!r}. The choices are: {', '.join(TABS)}.")
    return TABS[name]


def tabs_for(run: Run) -> list[str]:
    return [name for name, tab in TABS.items() if tab.applies(run)]


def _explanation(run: Run, finding: Finding) -> tuple[str | None, View]:
    if finding.kind != "uninitialized":
        return EXPLAINED_BY.get(finding.kind), {}
    # Who reads the buffer, if that is traced. Otherwise, where the rubbish ended up.
    uses = [verb for verb, name in (uses_in(run) if known_inspection(run) else []) if name == finding.buffer]
    verb = next((each for each in uses if each != "writes"), None)
    return ("threads", {"buffer": finding.buffer, "verb": verb}) if verb else ("errors", {})


def explaining_tab(context: RunContext) -> tuple[str | None, View]:
    """The tab and view to open first, of those that keep nobody waiting."""
    run, available = context.run, tabs_for(context.run)
    preferred = [_explanation(run, each) for each in run.findings if each.severity == "error"]
    if run.status != "failed":
        preferred += [("ladder", {})] if ladder_request(run) and own_timing(run)[0] else []
        preferred += [(each.tab, each.view) for each in context.insights]
        preferred += [("errors", {}), ("occupancy", {})]
    return next((each for each in preferred if each[0] in available), (None, {}))
