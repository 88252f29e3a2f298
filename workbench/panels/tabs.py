"""The tabs: what each draws, when it applies, and what can be chosen in it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from workbench import plots
from workbench.model.finding import Finding
from workbench.model.run import Run
from workbench.ops.problem import subject_of
from workbench.panels import code_pages
from workbench.panels.markup import Markup
from workbench.panels.scene import Scene
from workbench.plots._alignment import misalignment, wide_accesses
from workbench.plots._bounds import overrun
from workbench.plots._crash_map import drawn_map
from workbench.plots._divergence import most_telling, traced_launch, warps_in
from workbench.plots._race import first_race
from workbench.plots._roofline import drawn_ladder, drawn_roofline
from workbench.plots._style import Picture
from workbench.plots._threads import touches_of, uses_in
from workbench.studies.code import change_of, find_launch
from workbench.studies.insights import EXPLAINED_BY
from workbench.studies.neighbourhood import Neighbourhood, axes_for
from workbench.studies.requests import find_request, find_traffic, traffic_in
from workbench.studies.standing import own_timing, standing_of, work_of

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
    draw: Callable[[Scene, View], Picture]
    fields: Callable[[Run, View], list[Field]] = lambda run, view: []
    page: Callable[[Run, View], Markup] | None = None
    """Shown in place of the picture, where text should stay text."""


def _plot(function: Callable[..., Picture]) -> Callable[[Scene, View], Picture]:
    return lambda scene, view: function(scene.run, **view)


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
    touches = touches_of(run, view.get("buffer"), view.get("verb"))
    use = {"buffer": touches.buffer, "verb": touches.verb}
    block, thread = touches.chosen(view.get("block"), view.get("thread"))
    threads = [(str(each), {**use, "block": block, "thread": each}) for each in range(touches.launch.threads_per_block)]
    return [
        _field("access", [(f"{verb} {name}", {"buffer": name, "verb": verb}) for verb, name in uses_in(run)], use),
        _field(
            "block",
            [(str(each), {**use, "block": each}) for each in sorted(touches.launch.blocks)],
            {**use, "block": block},
        ),
        Field("thread", threads, thread),
    ]


def _kernel_fields(run: Run, view: View) -> list[Field]:
    names = dict.fromkeys(str(each.kernel) for each in run._launches)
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
    worst = max(run._comparisons, key=lambda name: run._comparisons[name].worst)
    return [_field("output", [(name, {"output": name}) for name in run._comparisons], {"output": worst, **view})]


def _map_axes(run: Run) -> list[tuple[str, View]]:
    subject = subject_of(run)
    pairs = axes_for(subject.operation) if subject and run._launches else []
    return [
        (f"{across} against {down}" if down else across, {"across": across, "down": down}) for across, down in pairs
    ]


def neighbourhood_of(scene: Scene, view: View) -> Neighbourhood:
    run, subject = scene.run, subject_of(scene.run)
    if subject is None:
        raise ValueError("A crash map needs an operation, whose sizes it can vary.")
    axes, variant = {**_map_axes(run)[0][1], **view}, scene.variant or subject.variant.name
    wanted = Neighbourhood.round(run, subject, variant, axes["across"], axes["down"], scene.timeout)
    if wanted not in scene.maps:
        scene.maps.append(wanted)
    return scene.maps[scene.maps.index(wanted)]


def _crash_map(scene: Scene, view: View) -> Picture:
    found, subject = neighbourhood_of(scene, view), subject_of(scene.run)
    if not found.rungs:
        raise ValueError("This map has not been run.")
    return drawn_map(found.rungs, found.axes, found.device, subject.values if subject else None)


def _traces(space: str, word: str) -> Callable[[Run], object]:
    """Before a run is inspected, its text has to tell."""
    return lambda run: traffic_in(run, space) if run._inspection else run._inspect and word in run._source


def _is_counted(run: Run) -> object:
    return run._inspection.counters if run._inspection else run._inspect


_RIGHT, _THREADS, _FAST, _CODE = GROUPS = "Is it right?", "What did the threads do?", "How fast?", "The code"
TABS = {
    "errors": Tab(_RIGHT, lambda run: run._comparisons, _plot(plots.errors), _output_fields),
    "alignment": Tab(
        _RIGHT, lambda run: wide_accesses(run) if run._inspection else misalignment(run), _plot(plots.alignment)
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
        lambda run: run._inspection.trace if run._inspection else run._inspect,
        _plot(plots.divergence),
        _divergence_fields,
    ),
    "ladder": Tab(
        _FAST,
        lambda run: own_timing(run)[0] or (run.ok and subject_of(run)),
        lambda scene, _: drawn_ladder(standing_of(scene.run, False, scene.earlier, scene.numpy())),
    ),
    "roofline": Tab(
        _FAST,
        lambda run: run.status != "failed" and (run.ok or own_timing(run)[0]) and work_of(run)[0],
        lambda scene, _: drawn_roofline(standing_of(scene.run, True, scene.earlier)),
    ),
    "occupancy": Tab(_FAST, lambda run: run._launches, _plot(plots.occupancy), _kernel_fields),
    "history": Tab(_FAST, lambda run: run._journal, _plot(plots.history)),
    "source": Tab(_CODE, _is_counted, _plot(plots.source), page=code_pages.costs),
    "assembly": Tab(_CODE, lambda run: run._launches, _plot(plots.assembly), _kernel_fields, code_pages.assembly),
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
    uses = [verb for verb, name in (uses_in(run) if run._inspection else []) if name == finding.buffer]
    verb = next((each for each in uses if each != "writes"), None)
    return ("threads", {"buffer": finding.buffer, "verb": verb}) if verb else ("errors", {})


def explaining_tab(scene: Scene) -> tuple[str | None, View]:
    """None of these keeps the user waiting."""
    run, available = scene.run, tabs_for(scene.run)
    wishes = [_explanation(run, each) for each in run.findings if each.severity == "error"]
    if run.status != "failed":
        wishes += [("ladder", {})] if subject_of(run) and own_timing(run)[0] else []
        wishes += [(each.tab, each.view) for each in scene.insights]
        wishes += [("errors", {}), ("occupancy", {})]
    return next((wish for wish in wishes if wish[0] in available), (None, {}))
