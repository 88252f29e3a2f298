"""`wb.progress`, on folders of answers as learners leave them."""

import os
from pathlib import Path

import pytest

import workbench as wb
from workbench.course import progress
from workbench.course.progress import Attempt, Lesson, lesson_to_go_on_with, lessons
from workbench.system.folders import EXERCISES, NOTEBOOKS

ANSWERS = Path(__file__).parent / "answers"


def test_a_newcomer_begins_with_the_first_lesson_and_an_untouched_stub_is_no_attempt(tmp_path):
    (tmp_path / "block_sum.cu").write_bytes((EXERCISES / "block_sum" / "stub.cu").read_bytes().replace(b"\n", b"\r\n"))
    found = wb.progress(tmp_path)
    assert (found.scores, found.next_lesson) == ({}, "01_threads_and_guards.ipynb")
    assert repr(found).startswith("0 of ")
    assert 'Begin with lesson <a href="01_threads_and_guards.ipynb">' in found._repr_html_()


def test_an_answer_is_checked_once_and_again_when_it_changes(tmp_path, monkeypatch):
    checked, check_answer = [], progress.check_answer
    monkeypatch.setattr(progress, "check_answer", lambda *given: checked.append(given) or check_answer(*given))
    for number, (kind, score, mark) in enumerate([("wrong", 0, "✗ vector_add"), ("right", 1, "✓ vector_add")], start=1):
        text = (ANSWERS / f"vector_add.{kind}.cu").read_text()
        (tmp_path / "vector_add.cu").write_text(f"{text}// {os.urandom(8).hex()}")  # in no cache yet
        first, again = wb.progress(tmp_path), wb.progress(tmp_path)
        assert first.scores == again.scores == {"vector_add": score}
        assert mark in again._repr_html_()
        assert repr(again).startswith(f"{score} of ")
        assert len(checked) == number


@pytest.mark.parametrize(
    ("worked_on", "expected"),
    [
        ({"a": True}, "one"),
        ({"a": True, "b": True}, "two"),
        ({"a": False, "c": True}, "three"),
        ({"c": True, "a": False}, "one"),
        ({"a": True, "c": True, "d": True}, "one"),
        (dict.fromkeys("abcd", True), None),
    ],
)
def test_it_goes_on_from_the_latest_answer_and_comes_back_to_what_was_skipped(worked_on, expected):
    course = [Lesson("one", "", ["a", "b"]), Lesson("two", "", ["c"]), Lesson("three", "", ["d"])]
    attempts = {name: Attempt(float(done), done, moment) for moment, (name, done) in enumerate(worked_on.items())}
    assert getattr(lesson_to_go_on_with(course, attempts), "file", None) == expected


def test_it_knows_every_lesson():
    assert [each.file for each in lessons()] == sorted(each.name for each in NOTEBOOKS.glob("[0-9][0-9]_*.ipynb"))[1:]
    placed = sorted(name for each in lessons() for name in each.exercises)
    assert placed == sorted(each.parent.name for each in EXERCISES.glob("*/stub.cu"))


def test_a_folder_that_does_not_exist(tmp_path):
    with pytest.raises(ValueError, match="nowhere does not exist"):
        wb.progress(tmp_path / "nowhere")
