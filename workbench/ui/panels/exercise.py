"""`wb.exercise`: a task, an editor, hints and Check; and for a challenge, a ladder and a personal best."""

import contextlib
from dataclasses import replace

import ipywidgets as widgets

from workbench.course.exercises.answers import Answer, as_output
from workbench.course.exercises.bests import Best, bests_of, offer
from workbench.course.exercises.checker import Check, check_answer, fresh_seed, shape_text, with_speed
from workbench.course.exercises.exercise import Assignment
from workbench.course.exercises.lookup import Folder, find_assignment
from workbench.course.exercises.speed import current_model
from workbench.runner.pool import POOLS, choose_device
from workbench.system.folders import move_aside
from workbench.system.progress import ProgressMonitor
from workbench.ui.pages import challenge as challenge_page
from workbench.ui.pages import exercise as exercise_page
from workbench.ui.pages import markup
from workbench.ui.pages.markup import tag
from workbench.ui.pages.run_context import RunContext
from workbench.ui.pages.tabs import tabs_for
from workbench.ui.panels.base import LivePanel
from workbench.ui.panels.explorer import Explorer
from workbench.ui.widgets.background import Publish
from workbench.ui.widgets.controls import button
from workbench.ui.widgets.earlier_texts import EarlierTexts
from workbench.ui.widgets.editor import Editor


def exercise(name: str, *, folder: Folder = ".", exercises: Folder | None = None) -> "ExercisePanel":
    """Open an exercise. The answer is kept as `name`.cu in `folder`; `exercises` holds an instructor's own."""
    return ExercisePanel(find_assignment(name, exercises), Answer(name, folder))


class ExercisePanel(LivePanel):
    def __init__(self, assignment: Assignment, answer: Answer) -> None:
        super().__init__(assignment.name, "Stop checking")
        self._assignment, self._answer, self._hints_shown = assignment, answer, 0
        self._check: Check | None = None
        self._saving_failed = False
        self._editor = Editor(self._edited, self._start_check)
        saved = answer.read()
        self._editor.show(str(answer.path), assignment.files["stub.cu"] if saved is None else saved)
        self._explorer, self._earlier = self._adopt(Explorer(None, None)), EarlierTexts(self._restore)
        self._earlier.show(answer.earlier(), self._editor.text)
        self._explorer._show_page("")
        self._hints, self._verdict, self._problem = widgets.HTML(), widgets.HTML(), widgets.HTML()
        self._hint = button("Hint", "Show the next hint", self._show_hint, disabled=not assignment.terms.hints)
        self._bests, self._ladders = widgets.HTML().add_class("kw-lasting"), widgets.HTML()
        self._to_best = button("My best", "Bring back your latest best. This answer is kept too", self._restore_best)
        self._show_bests()
        bar = [
            button("Check", "Check your answer (Ctrl+Enter)", self._start_check, button_style="primary"),
            self._stop_button,
            self._hint,
            self._progress,
            widgets.HTML(tag("span", "kw-quiet", answer.path.name)),
            self._to_best,
            button("Start again", "Bring back the stub. Your answer is kept under Earlier texts", self._start_again),
        ]
        rows = [
            self._editor,
            widgets.Box(bar).add_class("kw-row").add_class("kw-bar"),
            self._problem,
            self._earlier.widget,
        ]
        task = widgets.HTML(exercise_page.task(assignment)).add_class("kw-lasting")
        results = self._verdict, self._ladders, self._explorer._widget
        self._widget = widgets.VBox([task, self._bests, *rows, self._hints.add_class("kw-lasting"), *results])
        self._widget.add_class("kw-panel").add_class("kw-exercise")
        self._keep_up_with(self._widget, self._editor, self._verdict, self._ladders)
        POOLS["cpu"].warm_up()

    def check(self) -> "ExercisePanel":
        """Presses Check. It returns at once."""
        self._start_check()
        return self

    def wait(self) -> float | None:
        """The score of the latest check."""
        self._finish()
        return self._check.score if self._check else None

    def _page(self) -> str:
        results = self._if_current(self._verdict.value, self._ladders.value, self._explorer._page())
        return "".join([exercise_page.task(self._assignment), markup.listing(self._editor.text), results])

    def _attachments(self) -> dict[str, str]:
        is_begun = self._editor.text != self._assignment.files["stub.cu"]
        return as_output(self._assignment.name, self._editor.text) if is_begun else {}

    def _summary(self) -> str:
        return self._assignment.terms.task

    def _edited(self, file: str, text: str) -> None:
        self._widget.add_class("kw-stale")
        try:
            kept = self._answer.save(text)
        except OSError as error:
            self._saving_failed = True
            self._warn(f"Your answer could not be saved ({error}). Copy it somewhere before you close this notebook.")
        else:
            if kept:
                self._warn(f"Something else had changed {self._answer.path.name} too. That is under Earlier texts.")
            elif self._saving_failed:
                self._problem.value = ""
            self._saving_failed = False
        self._earlier.show(self._answer.earlier(), text)

    def _start_check(self) -> None:
        # The file may have been edited elsewhere. Everything typed here is in it already, unless saving has failed.
        if self._answer.has_changed and not self._saving_failed:
            self._editor.show(self._editor.file, self._answer.read() or "")
        self._edited(self._editor.file, text := self._editor.text)
        self._check = None

        def work(monitor: ProgressMonitor, publish: Publish) -> None:
            found = check_answer(self._assignment, text, fresh_seed(), monitor)
            publish(lambda: self._show(found, text))
            if found.speed and choose_device("auto") == "gpu":
                on_card = with_speed(replace(found, score=1.0, speed=None), self._assignment, text, None, monitor)
                publish(lambda: self._add_ladder(on_card, text))

        self._background.start(work)

    def _show(self, check: Check, text: str) -> None:
        self._check, self._verdict.value, self._ladders.value = check, exercise_page.verdict(check), ""
        if check.speed:
            self._add_ladder(check, text)
        if check.score == 1 and not check.speed:
            self._explorer._show_page("")
        else:
            self._explorer._is_chosen = False
            timed = f", and its time is for {shape_text(check.speed.request.values)}" if check.speed else ""
            self._explorer._show(RunContext(check.run, f"inspected at {check.shape}{timed}" if timed else check.shape))
            tab = "where the time goes" if check.speed else check.picture_name
            if check.run.ok and tab in tabs_for(check.run):
                self._explorer._choose(tab)
        if text == self._editor.text:
            self._editor.mark(check.run.findings)
            self._widget.remove_class("kw-stale")

    def _add_ladder(self, check: Check, text: str) -> None:
        """Show a timed answer among the rungs, and keep it if it is the best."""
        if not check.speed:
            self._ladders.value += challenge_page.untimed(check.reason.removeprefix("review: "))
            return
        before = None
        try:
            before = offer(self._assignment.name, check.speed, text)
        except OSError as error:
            self._warn(f"Your best time could not be saved ({error}).")
        self._ladders.value += challenge_page.ladder(check.speed, before)
        self._show_bests()

    def _current_bests(self) -> list[Best]:
        """Those that a check could be held against now."""
        if self._assignment.is_challenge:
            with contextlib.suppress(OSError):
                alike = (
                    each for each in bests_of(self._assignment.name) if each.sizes == self._assignment.timed_values
                )
                return [each for each in alike if each.model in (None, current_model())]
        return []

    def _show_bests(self) -> None:
        self._bests.value = challenge_page.bests(bests := self._current_bests())
        self._to_best.layout.display = self._bests.layout.display = None if bests else "none"

    def _restore_best(self) -> None:
        for best in self._current_bests()[-1:]:
            self._restore(best.source)

    def _show_hint(self) -> None:
        hints, self._hints_shown = self._assignment.terms.hints, self._hints_shown + 1
        shown = [
            tag("div", "kw-hint", tag("b", "", f"Hint {number} of {len(hints)}"), exercise_page.prose(each))
            for number, each in enumerate(hints[: self._hints_shown], start=1)
        ]
        self._hints.value, self._hint.disabled = markup.result(*shown), self._hints_shown >= len(hints)

    def _start_again(self) -> None:
        self._restore(self._assignment.files["stub.cu"])

    def _restore(self, text: str) -> None:
        if self._editor.text == text:
            return
        try:
            self._answer.save(self._editor.text)
            kept = move_aside(self._answer.path)
        except OSError as error:
            self._saving_failed = True
            self._warn(f"Your answer could not be saved ({error}), so it stays in the editor.")
        else:
            self._editor.show(self._editor.file, text)
            self._edited(self._editor.file, text)
            self._warn(f"Your earlier answer is under Earlier texts, and in {kept.name}.")

    def _warn(self, message: str) -> None:
        self._problem.value = tag("div", "", tag("span", "kw-chip kw-alert", "answer"), f" {message}")
