"""Every exercise, with its solution, its stub, and the answers in answers/: NAME.wrong.cu, .slow.cu and .right.cu."""

from pathlib import Path

import pytest
from support import sampled

from workbench.core.result import evidence
from workbench.course.exercises.checker import FOR_BEING_RIGHT, check_answer, check_shapes
from workbench.course.exercises.lookup import find_assignment, folders_of_exercises

NAMES = list(folders_of_exercises())
ANSWERS = sorted((Path(__file__).parent / "answers").glob("*.cu"))


@pytest.mark.parametrize("name", sampled(NAMES, lambda name: name.startswith("fastest_") or name))
def test_the_solution_gets_full_marks_and_the_stub_does_not(name):
    assignment = find_assignment(name)
    solved = check_answer(assignment, assignment.files["solution.cu"], seed=1)
    assert (solved.score, solved.run.findings) == (1, []), solved.reason
    assert evidence(solved.run).effort < assignment.terms.budget / 10
    begun = check_answer(assignment, assignment.files["stub.cu"], seed=2)
    assert begun.score < 1
    assert evidence(begun.run).launches, begun.reason
    assert begun.picture(), begun.reason
    assert len(assignment.terms.hints) >= 2
    assert any(path.name.startswith(f"{name}.wrong") for path in ANSWERS)


@pytest.mark.parametrize("path", sampled(ANSWERS, lambda path: path.name.split(".")[1]), ids=lambda path: path.stem)
def test_other_answers(path):
    name, kind, *_ = path.name.split(".")
    found = check_answer(find_assignment(name), path.read_text(), seed=3)
    assert evidence(found.run).launches, found.reason
    assert {"wrong": found.score == 0, "slow": FOR_BEING_RIGHT <= found.score < 1, "right": found.score == 1}[kind], (
        found.reason
    )


@pytest.mark.seeds
@pytest.mark.parametrize("name", NAMES)
def test_three_right_answers_get_full_marks_at_ten_seeds(name):
    answers = [path.read_text() for path in ANSWERS if path.name.startswith(f"{name}.right")]
    assert len(answers) >= 3
    checks = [check_shapes(find_assignment(name), each, seed) for each in answers for seed in range(10, 20)]
    assert [each.reason for each in checks if each.score != 1] == []
