"""`wb.exercise`: a task, an editor, hints and Check."""

import ipywidgets as widgets

from workbench.course.exercises.answers import Answer, as_output
from workbench.course.exercises.checker import Check, check_answer, fresh_seed
from workbench.course.exercises.exercise import Assignment
from workbench.course.exercises.lookup import Folder, find_assignment
from workbench.runner.pool import POOLS
from workbench.system.folders import move_aside
from workbench.system.progress import ProgressMonitor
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
        bar = [
            button("Check", "Check your answer (Ctrl+Enter)", self._start_check, button_style="primary"),
            self._stop_button,
            self._hint,
            self._progress,
            widgets.HTML(tag("span", "kw-quiet", answer.path.name)),
            button("Start again", "Bring back the stub. Your answer is kept under Earlier texts", self._start_again),
        ]
        rows = [
            self._editor,
            widgets.Box(bar).add_class("kw-row").add_class("kw-bar"),
            self._problem,
            self._earlier.widget,
        ]
        task = widgets.HTML(exercise_page.task(assignment)).add_class("kw-lasting")
        self._widget = widgets.VBox(
            [task, *rows, self._hints.add_class("kw-lasting"), self._verdict, self._explorer._widget]
        )
        self._widget.add_class("kw-panel").add_class("kw-exercise")
        self._keep_up_with(self._widget, self._editor, self._verdict)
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
        results = self._if_current(self._verdict.value, self._explorer._page())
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

        self._background.start(work)

    def _show(self, check: Check, text: str) -> None:
        self._check, self._verdict.value = check, exercise_page.verdict(check)

        if check.score == 1:
            self._explorer._show_page("")
        else:
            self._explorer._is_chosen = False
            self._explorer._show(RunContext(check.run, check.shape))
            if check.run.ok and check.picture_name in tabs_for(check.run):
                self._explorer._choose(check.picture_name)
        if text == self._editor.text:
            self._editor.mark(check.run.findings)
            self._widget.remove_class("kw-stale")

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
