"""A challenge's times as a card measures them. A mock's times mean nothing, so none is compared."""

import csv
import shutil

import pytest

import workbench as wb
from workbench.cli.main import main
from workbench.course.exercises.bests import bests_of
from workbench.system.folders import EXERCISES

pytestmark = pytest.mark.slow


@pytest.fixture
def own(tmp_path):
    folder = shutil.copytree(EXERCISES / "fastest_transpose", tmp_path / "exercises" / "own")
    terms = (folder / "exercise.py").read_text().replace('"rows": 2048, "cols": 2048', '"rows": 64, "cols": 128')
    (folder / "exercise.py").write_text(terms)
    return folder


def test_a_panel_keeps_a_measured_best_beside_the_estimated_one(gpu, own, tmp_path):
    panel = wb.exercise("own", folder=tmp_path, exercises=own.parent)
    assert panel.check().wait() == wb.check("own", (own / "stub.cu").read_text(), at_least=0.5, exercises=own.parent)
    assert [each.model is None for each in bests_of("own")] == [False, True]
    assert f"speed, measured on {bests_of('own')[1].card}" in panel._page()
    assert gpu.name in bests_of("own")[1].card


def test_marks_for_speed_are_measured_and_need_a_right_result_there(gpu, own, tmp_path):
    stub = (own / "stub.cu").read_text()
    for student, source in {"a": stub, "b": stub.replace("row < rows &&", "row < rows && rows != 64 &&")}.items():
        (tmp_path / "in" / student).mkdir(parents=True)
        (tmp_path / "in" / student / "own.cu").write_text(source)
    out = tmp_path / "marks.csv"
    assert main(["grade", str(tmp_path / "in"), "--out", str(out), "--exercises", str(own.parent), "--speed"]) == 0
    right, shirking = csv.DictReader(out.read_text("utf-8-sig").splitlines())
    assert (float(right["score"]) > 0.5, "measured on" in right["reason"]) == (True, True)
    assert (shirking["score"], shirking["reason"][:34]) == ("0.0", "at rows = 64, cols = 128: mismatch")
