"""The panel of a user's own kernel: an operation's panel whose ladder is the versions that they keep."""

import contextlib
import itertools
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import ipywidgets as widgets

from workbench.core.job import Job
from workbench.core.operation import Operation, Values, traits_of
from workbench.core.request import RunRequest
from workbench.experiments.compare import Experiment, planned_sweep, recorded_in
from workbench.experiments.results import results_title
from workbench.ops.choosing import kernels_of
from workbench.ops.editing.launch_text import GEOMETRY, LAUNCH, formula_in, lines_of, with_formula
from workbench.ops.jobs import build_job
from workbench.ops.launching import launch_keywords
from workbench.ops.own.arguments import ARGUMENTS, arguments_in
from workbench.ops.own.describing import GUESS
from workbench.ops.own.kernel import OwnKernel
from workbench.ops.own.ladder import OwnLadder
from workbench.ops.own.reading import definitions_in, with_numbers
from workbench.ops.own.versions import (
    ORIGINAL,
    Version,
    checked_name,
    keep_version,
    kept_versions,
    remove_version,
    removed_versions,
)
from workbench.plots.speed.results import results as drawn_results
from workbench.system.progress import Progress, ProgressMonitor
from workbench.ui.pages import markup
from workbench.ui.pages.heading import launch_line
from workbench.ui.pages.markup import tag
from workbench.ui.panels.edits import VersionEdits
from workbench.ui.panels.initial_state import InitialState
from workbench.ui.panels.operation import Panel
from workbench.ui.panels.run_log import RunLog
from workbench.ui.widgets.background import Publish
from workbench.ui.widgets.controls import button, labelled
from workbench.ui.widgets.source_pane import KERNEL
from workbench.ui.widgets.version_row import VersionRow

_SWEPT_SIZES, _SECONDS_BETWEEN_DRAWINGS = 6, 1.5


class KernelPanel(Panel):
    _edits: VersionEdits

    def __init__(self, ladder: OwnLadder, operation: Operation, opening: InitialState) -> None:
        self._first_ladder, self._alert = ladder, widgets.HTML()
        self._row = VersionRow(self._formula_changed, self._infer, self._press_keep, self._remove, self._restore)
        self._swept = labelled(widgets.Dropdown, "", "auto")
        self._unstored = [each for each in ladder.versions[1:] if not each.kept_at]
        """The versions that only this panel has, since they could not be written."""
        self._settled: tuple[str, Values, Values] | None = None
        """The version that the controls were last set for, with its own parameters and its text's sizes."""
        self._arguments = ladder.arguments
        super().__init__(operation, opening)
        self._list_versions()
        self._say(" ".join(ladder.problems), is_alert=True)

    @property
    def ladder(self) -> OwnLadder:
        """The versions as they are edited, at the controls' sizes: what `wb.sweep` and its kin take from a panel."""
        ladder, drafts, values = self._edits.as_edited(), self._edits.drafts(), self._controls.values()
        builder, chosen = ladder.builder(drafts), self._controls.variant.value
        versions = [drafts.get(each.name, each) for each in ladder.versions]
        for at, each in enumerate(versions):
            settings = builder.settings_of(each)
            settings = {name: values[name] for name in settings} if each.name == chosen else settings
            versions[at] = replace(each, source=with_numbers(each.source, settings), settings=settings)
        return replace(ladder, versions=versions, asked={name: values[name] for name in builder.sizes})

    def keep(self, name: str) -> "KernelPanel":
        """Presses Keep: the editor's text, its launch and the macros become a version."""
        name, request, edits = checked_name(name), self._request(), self._edits
        chosen = self._controls.variant.value
        draft = edits.drafts().get(chosen) or edits.version(chosen)
        settings = {each: request.values[each] for each in traits_of(request.variant).settings}
        arguments = self._added_arguments()
        version = Version(name, with_numbers(draft.source, settings), draft.texts, settings, arguments)
        self._unstored = [each for each in self._unstored if each.name != name]
        try:
            keep_version(edits.ladder.name, version)
        except OSError as error:
            self._unstored.append(version)
            self._say(f"{name} could not be saved ({error}). It lasts until the notebook's kernel stops.", True)
        else:
            is_reset = draft is not edits.version(chosen) and name != chosen
            self._source.forget(each for each in edits.documents(chosen) if each.tab != ARGUMENTS)
            self._say(f"Kept as {name}" + f", and {chosen} is reset" * is_reset + ".")
        self._row.name.value = ""
        self._reload(name)
        return self

    def sweep(self, name: str | None = None) -> "KernelPanel":
        """Presses Sweep, for this size or macro. It returns at once."""
        if name is not None:
            if name not in (names := [each for _, each in self._swept.options]):
                raise ValueError(f"A sweep varies one of {', '.join(names)}, not {name!r}.")
            self._swept.value = name
        self._start_sweep()
        return self

    def _new_edits(self) -> VersionEdits:
        return VersionEdits(self._first_ladder, self._operation, self._source)

    def _further_rows(self) -> list[Any]:
        return [self._row.widget, self._alert]

    def _buttons(self) -> list[Any]:
        self._sweep = button("Sweep", "Run every version over a range of this size or macro", self._start_sweep)
        return [*super()._buttons(), self._sweep, self._swept]

    def _say(self, text: str, is_alert: bool = False) -> None:
        """A word beside the buttons, which moves nothing. An alert has a line of its own."""
        alert = tag("div", "", tag("span", "kw-chip kw-alert", "versions"), f" {text}")
        self._alert.value = alert if text and is_alert else ""
        self._row.said.value = "" if is_alert else tag("span", "kw-quiet", text)

    def _remembered_as(self, values: Values) -> Values:
        """Not the parameters of versions that were kept since the cell last ran."""
        return {**self._first_ladder.description.sizes, **self._first_ladder.asked}

    def _selection_changed(self) -> None:
        with contextlib.suppress(ValueError):  # the controls stay as they are, and the panel says what is wrong
            self._follow(self._edits.operation())
        super()._selection_changed()
        launch = self._source.text(self._source.document(LAUNCH))
        self._row.show_formulas({name: formula_in(launch, name) for name in GEOMETRY})
        self._row.remove.disabled = self._controls.variant.value == ORIGINAL

    def _follow(self, operation: Operation, version: str | None = None) -> None:
        """Give the controls the operation's sizes and parameters, and the values that its version or an edit sets."""
        if operation is not self._operation or version:
            self._operation = operation
            self._controls.describe(operation, version)
        if (arguments := self._source.text(self._edits.arguments)) != self._arguments:
            self._arguments, self._log = arguments, RunLog(self._device, self._options)
        name = self._controls.variant.value
        variant = next(each for each in kernels_of(operation) if each.name == name)
        written = definitions_in(self._edits.sources()[name]).items()
        sizes = {key: each.value for key, each in written if key in operation.sizes and each.value is not None}
        settings, before = traits_of(variant).settings, self._settled
        self._settled = name, settings, sizes
        if before and (before[0] != name or version):
            self._controls.put(settings)
        elif before:
            was = {**before[1], **before[2]}
            self._controls.put({key: each for key, each in {**settings, **sizes}.items() if was.get(key) != each})
        names, chosen = (*operation.sizes, *settings), self._swept.value
        if (options := tuple((f"over {each}", each) for each in names)) != self._swept.options:
            self._swept.options = options
            self._swept.value = chosen if chosen in names else next(iter(names), None)
        self._sweep.disabled = not names

    def _show_launch(self, request: RunRequest, job: Job) -> None:
        operation, text = request.operation, self._source.text(self._edits.arguments)
        assert isinstance(operation, OwnKernel)
        arrays, summary = arguments_in(text).arrays, operation.checker.summary
        shapes = ", ".join(f"{name}[{', '.join(each.shape)}]" for name, each in arrays.items())
        guessed = [name for name, each in arrays.items() if GUESS in text.split("\n")[each.line.number - 1]]
        written = definitions_in(self._source.text(self._source.document(KERNEL)))
        remarks = [
            f"{name} is {request.values[name]:,} here, in place of the {each.value:,} on line {each.line}."
            for name, each in written.items()
            if each.value is not None and request.values.get(name, each.value) != each.value
        ]
        said = ["Arrays follow as ", tag("span", "kw-call", shapes), ", which the tab arguments can correct. "]
        guess = [tag("span", "kw-chip", "a guess"), f" The call's sizes are equal, so check {' and '.join(guessed)}."]
        self._about.value += tag(
            "div",
            "",
            launch_line(job, with_arrays=True),
            tag("div", "kw-quiet", *said * bool(arrays), f"{summary[0].upper()}{summary[1:]}."),
            tag("div", "", *guess) if guessed else "",
            tag("div", "kw-quiet", " ".join(remarks)),
        )

    def _line_for(self, request: RunRequest) -> str:
        try:
            (launch,) = build_job(request).launches
        except ValueError:
            return ""
        keywords = {name: each for name, each in launch_keywords(launch).items() if name not in ("source", "kernel")}
        line = ", ".join(f"{name}={each!r}" for name, each in keywords.items() if name != "include_dirs")
        return tag("div", "kw-python", tag("span", "kw-quiet", "For wb.launch:"), tag("code", "", line))

    def _page(self) -> str:
        return markup.result(tag("div", "", markup.Markup(self._about.value))) + super()._page()

    def _formula_changed(self, name: str, formula: str) -> None:
        launch = self._source.document(LAUNCH)
        formula = formula.strip() or ("0" if name == "shared" else formula_in(launch.original, name))
        self._source.write(launch, with_formula(self._source.text(launch), name, formula))
        self._selection_changed()

    def _infer(self) -> None:
        launch, source = self._source.document(LAUNCH), self._source.text(self._source.document(KERNEL))
        try:
            named = formula_in(self._source.text(launch), "kernel")
            version = self._edits.as_edited().inferred("", source, named if named.partition("<")[0] in source else None)
        except ValueError as error:
            self._say(f"No launch could be inferred. {error}", is_alert=True)
        else:
            self._say("")
            self._source.replace(launch, version.texts[LAUNCH])

    def _added_arguments(self) -> dict[str, str]:
        """The lines that the user added for parameters that the call does not have."""
        given = {each.name for each in lines_of(ARGUMENTS, self._edits.arguments.original)}
        given |= self._edits.ladder.description.sizes.keys()
        lines = lines_of(ARGUMENTS, self._source.text(self._edits.arguments))
        return {each.name: each.formula for each in lines if not (each.is_setting or each.name in given)}

    def _press_keep(self, name: str) -> None:
        with self._saying_what_fails():
            self.keep(name)

    def _remove(self) -> None:
        name, names = self._controls.variant.value, [each.name for each in self._edits.ladder.versions]
        with self._saying_what_fails():
            if any(each.name == name for each in self._unstored):
                raise ValueError(f"{name} is not on disk, so removing it would lose it.")
            remove_version(self._edits.ladder.name, name)
            self._say(f"{name} is removed.")
            self._reload(names[names.index(name) - 1])

    def _restore(self, place: int) -> None:
        with self._saying_what_fails():
            keep_version(self._edits.ladder.name, version := self._removed[place])
            self._say(f"{version.name} is back.")
            self._reload(version.name)

    @contextlib.contextmanager
    def _saying_what_fails(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:
            self._say(str(error), is_alert=True)

    def _reload(self, chosen: str) -> None:
        """Take the versions from disk, where another notebook may have added some, and select one."""
        ladder = self._edits.ladder
        kept = {each.name: each for each in (*kept_versions(ladder.name)[0], *self._unstored)}
        self._edits.ladder = replace(ladder, versions=[ladder.versions[0], *kept.values()])
        self._log = RunLog(self._device, self._options)
        try:
            operation = self._edits.operation()
        except ValueError:  # the tab arguments is at fault, as the panel will say
            operation = self._edits.ladder.operation()
        self._follow(operation, chosen)
        self._list_versions()
        self._selection_changed()

    def _list_versions(self) -> None:
        versions = self._edits.ladder.versions
        present = [(each.name, each.source, each.texts, each.settings) for each in versions]
        removed = removed_versions(self._edits.ladder.name)
        self._removed = [each for each in removed if (each.name, each.source, each.texts, each.settings) not in present]
        names = (f"v{number}" for number in itertools.count(len(versions) + 1))
        suggested = next(name for name in names if all(name != each.name for each in versions))
        self._row.show_versions(
            suggested, [f"{each.name} ({len(each.source.splitlines())} lines)" for each in self._removed]
        )

    def _experiment(self, request: RunRequest, but: str = "") -> Experiment:
        """Each version as it was kept, and the selected one as the controls have it."""
        experiment = super()._experiment(request).as_kept(but=[but])
        return replace(experiment, settings={**experiment.settings, request.variant.name: {}})

    def _start_sweep(self) -> None:
        if not (name := self._swept.value) or not (request := self._begin("sweep")):
            return
        operation, experiment = request.operation, self._experiment(request, but=name)
        halves = sorted({max(1, request.values[name] >> step) for step in range(_SWEPT_SIZES)})
        values = operation.parameters[name].choices if name in operation.parameters else halves
        results, points = planned_sweep(operation, {**request.values, name: values}, self._device)

        def work(monitor: ProgressMonitor, publish: Publish) -> None:
            def show(title: str) -> None:
                page = markup.results_report(results, title, [drawn_results(results)], False)
                publish(lambda: self._show_page(page, request))

            total, drawn = len(points) * len(experiment.variants), time.monotonic()
            rungs = experiment.over(points, self._device, monitor=ProgressMonitor(stop=monitor.stop), any_ran=True)
            for done, each in enumerate(recorded_in(results, rungs), start=1):
                monitor.report(Progress(f"{each.name}, {name} {each.values[name]:,}: {each.verdict}", done / total))
                if done < total and time.monotonic() - drawn > _SECONDS_BETWEEN_DRAWINGS:
                    show(f"{done} of {total} runs so far")
                    drawn = time.monotonic()
            show(results_title(results))

        self._background.start(work)
