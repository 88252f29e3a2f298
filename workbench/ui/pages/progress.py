"""`wb.progress`: the exercises that are done, and the lesson to go on with."""

import html
from pathlib import Path

from workbench.course.exercises.lookup import Folder
from workbench.course.progress import Attempt, Lesson, attempts_in, lesson_to_go_on_with, lessons
from workbench.ui.pages.markup import STATIC, Markup, bar, result, tag

_STYLE = (STATIC / "progress.css").read_text(encoding="utf-8")


def progress(folder: Folder = ".") -> "CourseProgress":
    """Check the answers that are saved in `folder`, and say where to go on."""
    if not Path(folder).is_dir():
        raise ValueError(f"The folder {folder} does not exist.")
    course = lessons()
    return CourseProgress(course, attempts_in(folder, course))


class CourseProgress:
    def __init__(self, course: list[Lesson], attempts: dict[str, Attempt]) -> None:
        self._course, self._attempts = course, attempts
        self._next = lesson_to_go_on_with(course, attempts)
        self._done = sum(each.is_done for each in attempts.values())
        self._total = sum(len(each.exercises) for each in course)
        self.scores = {name: each.score for name, each in attempts.items()}
        self.next_lesson = self._next.file if self._next else None

    def __repr__(self) -> str:
        return f"{self._headline()}. {self._advice()}" + (f"{self._next.title}." if self._next else "")

    def _repr_html_(self) -> str:
        advice = [self._advice(), *([_link(self._next), "."] if self._next else [])]
        title = tag("div", "kw-title", self._headline(), bar(self._done / self._total))
        box = tag("div", "kw-verdict kw-passed", title, tag("div", "kw-message", *advice))
        shown = [each for each in self._course if each is self._next or self._attempts.keys() & set(each.exercises)]
        rows = [
            part
            for lesson in shown
            for part in (tag("div", "", _link(lesson)), tag("div", "", *map(self._mark, lesson.exercises)))
        ]
        return result(Markup(f"<style>{_STYLE}</style>"), tag("div", "kw-course", box, tag("div", "kw-lessons", *rows)))

    def _headline(self) -> str:
        return f"{self._done} of {self._total} exercises done"

    def _advice(self) -> str:
        if not self._next:
            return "That is the whole course."
        return "Go on with lesson " if self._attempts else "Begin with lesson "

    def _mark(self, name: str) -> Markup:
        if (attempt := self._attempts.get(name)) is None:
            state, text = "open", name
        elif attempt.score is None:
            state, text = "partly", f"{name}: could not be marked"
        elif attempt.score == 0:
            state, text = "failed", f"✗ {name}"
        else:
            state = "passed" if attempt.is_done else "partly"
            text = "✓ " * attempt.is_done + name + f" {attempt.score:.0%}" * (attempt.score < 1)
        return Markup(tag("span", f"kw-mark kw-mark-{state}", text) + " ")


def _link(lesson: Lesson) -> Markup:
    return Markup(f'<a href="{html.escape(lesson.file)}">{html.escape(lesson.title)}</a>')
