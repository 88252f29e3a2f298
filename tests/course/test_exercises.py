"""Every exercise, with its solution, its stub, and the answers in answers/: NAME.wrong.cu, .slow.cu and .right.cu."""

from pathlib import Path

import pytest

from workbench.course.checker import FOR_BEING_RIGHT, check_answer
from workbench.course.shelf import find_assignment, folders_of_exercises

NAMES = list(folders_of_exercises())
ANSWERS = sorted((Path(__file__).parent / "answers").glob("*.cu"))


@pytest.mark.parametrize("name", NAMES)
def test_the_solution_gets_full_marks_and_the_stub_does_not(name):
    assignment = find_assignment(name)
    solved = check_answer(assignment, assignment.files["solution.cu"], seed=1)
    assert (solved.score, solved.run.findings) == (1, []), solved.reason
    assert solved.run._effort < assignment.exercise._budget / 10
    begun = check_answer(assignment, assignment.files["stub.cu"], seed=2)
    assert begun.score < 1
    assert begun.run._launches, begun.reason
    assert begun.picture(), begun.reason
    assert len(assignment.exercise._hints) >= 2
    assert any(path.name.startswith(f"{name}.wrong") for path in ANSWERS)


@pytest.mark.parametrize("path", ANSWERS, ids=lambda path: path.stem)
def test_other_answers(path):
    name, kind, *_ = path.name.split(".")
    found = check_answer(find_assignment(name), path.read_text(), seed=3)
    assert found.run._launches, found.reason
    assert {"wrong": found.score == 0, "slow": FOR_BEING_RIGHT <= found.score < 1, "right": found.score == 1}[kind], (
        found.reason
    )
