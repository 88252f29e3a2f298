"""Marks for speed by the estimate. Those that a card measures are in test_grading.py."""

import csv
import shutil

import pytest

from workbench.cli.main import main
from workbench.system.folders import EXERCISES

SOLUTION, STRIDED = ((EXERCISES / "contiguous_chunks" / name).read_text() for name in ("solution.cu", "stub.cu"))
CLASS = {
    "right": SOLUTION,
    "dawdles": SOLUTION.replace("if (i < n)", "for (int k = n > 100000 ? 16 : 1; k > 0; --k) if (i < n)").replace(
        "x[i]", "((volatile const float*)x)[i]"
    ),
    "shirks": SOLUTION.replace("if (i < n)", "if (i < min(n, 100000))"),
    "wrong": SOLUTION.replace("fabsf", ""),
}


@pytest.fixture
def grade(tmp_path):
    """Marks answers to an exercise that is timed at a small size."""
    own = shutil.copytree(EXERCISES / "contiguous_chunks", tmp_path / "own" / "gaps")
    (own / "exercise.py").write_text((own / "exercise.py").read_text().replace("1 << 23", "1 << 20"))

    def marks(answers, *options, exercise="gaps", out="marks.csv"):
        for student, source in answers.items():
            (tmp_path / "in" / student).mkdir(parents=True, exist_ok=True)
            (tmp_path / "in" / student / f"{exercise}.cu").write_text(source)
        command = ["grade", str(tmp_path / "in"), "--out", str(tmp_path / out), "--exercises", str(own.parent)]
        assert main([*command, *options]) == 0
        rows = csv.DictReader((tmp_path / out).read_text("utf-8-sig").splitlines())
        return {row["student"]: (float(row["score"]), row["reason"]) for row in rows}

    return marks


@pytest.mark.usefixtures("no_gpu")
@pytest.mark.slow
def test_with_no_gpu_speed_is_estimated_and_a_machines_settings_change_no_mark(grade, capsys, monkeypatch):
    marks = grade(CLASS, "--speed", "--seed=1")
    assert "estimated for an H100 80GB HBM3, and none was measured" in capsys.readouterr().err
    assert [marks[each][0] for each in ("right", "shirks", "wrong")] == [1, 0.8, 0]
    assert 0.8 < marks["dawdles"][0] < 0.95
    assert "estimated for an H100" in marks["dawdles"][1]
    assert "where it is timed it fails at n = 1,048,576" in marks["shirks"][1]
    monkeypatch.setenv("WORKBENCH_CARD", "T4")
    assert grade(CLASS, "--speed", "--seed=1", out="elsewhere.csv") == marks


def test_a_journals_marks_are_not_taken_for_another_card(grade):
    answers = {"ana": STRIDED}
    assert grade(answers)["ana"][0] == 0.5
    for card in ("H100", "T4"):
        assert card in grade(answers, "--speed", "--card", card)["ana"][1]


def test_a_challenge_is_marked_by_its_estimate_without_being_asked(grade, tmp_path):
    stub = (EXERCISES / "fastest_transpose" / "stub.cu").read_text()
    score, reason = grade({"ana": stub}, exercise="fastest_transpose")["ana"]
    assert 0.5 < score < 0.75
    assert "for wide_tile, estimated for an H100" in reason
    assert "data:image/png" in (tmp_path / "marks-feedback" / "ana.html").read_text()
