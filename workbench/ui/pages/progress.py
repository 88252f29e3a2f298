"""`wb.progress`: the exercises that are done, and the lesson to go on with.

It is plain HTML with inline styles, so that JupyterLab opens its links as notebooks and an export keeps its looks.
"""

import html
from pathlib import Path

from workbench.course.exercises.lookup import Folder
from workbench.course.progress import Attempt, Lesson, attempts_in, lesson_to_go_on_with, lessons
from workbench.ui.pages.markup import Markup, tag

_BLUE, _AMBER, _RED, _GREY = "0, 114, 178", "230, 159, 0", "213, 94, 0", "102, 114, 127"
_BOX = f"padding: 8px 12px; border-left: 5px solid rgb({_BLUE}); background-color: rgba({_BLUE}, 0.11)"
_MARK = "display: inline-block; margin: 2px; padding: 0 8px; border-radius: 10px; font-size: 13px"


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
        done = _styled(f"height: 8px; width: {self._done / self._total:.0%}; background-color: rgb({_BLUE})")
        bar = _styled(f"max-width: 320px; margin: 6px 0; background-color: rgba({_GREY}, 0.25)", done)
        box = _styled(_BOX, _styled("font-size: 18px", tag("b", "", self._headline())), bar, *advice)
        shown = [each for each in self._course if each is self._next or self._attempts.keys() & set(each.exercises)]
        return box + "".join(
            _styled("margin: 6px 0 0 17px", _link(each), " ", *map(self._mark, each.exercises)) for each in shown
        )

    def _headline(self) -> str:
        return f"{self._done} of {self._total} exercises done"

    def _advice(self) -> str:
        if not self._next:
            return "That is the whole course."
        return "Go on with lesson " if self._attempts else "Begin with lesson "

    def _mark(self, name: str) -> Markup:
        if (attempt := self._attempts.get(name)) is None:
            return _styled(f"{_MARK}; border: 1px dashed rgb({_GREY})", name)
        if attempt.score is None:
            colour, text = _AMBER, f"{name}: could not be marked"
        elif attempt.score == 0:
            colour, text = _RED, f"✗ {name}"
        else:
            colour = _BLUE if attempt.is_done else _AMBER
            text = "✓ " * attempt.is_done + name + f" {attempt.score:.0%}" * (attempt.score < 1)
        return _styled(f"{_MARK}; border: 1px solid rgb({colour}); background-color: rgba({colour}, 0.16)", text)


def _styled(style: str, *parts: str) -> Markup:
    inner = "".join(each if isinstance(each, Markup) else html.escape(each) for each in parts)
    return Markup(f'<div style="{style}">{inner}</div>')


def _link(lesson: Lesson) -> Markup:
    return Markup(f'<a href="{html.escape(lesson.file)}">{html.escape(lesson.title)}</a>')
