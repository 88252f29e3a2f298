import json
import shutil
import subprocess
import sys
import tomllib
import zipfile

import pytest
from support import ROOT

from workbench.cli.main import main
from workbench.course import handout
from workbench.system.folders import EXERCISES, NOTEBOOKS

CHECKING = """
import sys, workbench as wb
print(wb.__file__, *(wb.check("own", open(each).read(), at_least=0) for each in sys.argv[1:]))
"""


@pytest.fixture
def own(tmp_path):
    return shutil.copytree(EXERCISES / "vector_add", tmp_path / "lecturer" / "own")


@pytest.mark.slow
def test_a_handout_has_no_solution_and_checks_answers_by_itself(own, tmp_path):
    assert main(["handout", str(tmp_path / "course.ZIP"), "--exercises", str(own.parent)]) == 0
    with zipfile.ZipFile(tmp_path / "course.ZIP") as archive:
        contents = {name: archive.read(name) for name in archive.namelist()}
        archive.extractall(tmp_path)
    answers = {
        each.read_bytes() for each in [*EXERCISES.glob("*/solution.cu"), *ROOT.glob("tests/course/answers/*.right*")]
    }
    assert [name for name, each in contents.items() if each in answers or "solution" in name or "/tests/" in name] == []
    assert {f"course/notebooks/{each.name}" for each in NOTEBOOKS.glob("*.ipynb")} < contents.keys()
    command = [sys.executable, "-c", CHECKING, own / "solution.cu", own / "stub.cu"]
    said = subprocess.run(command, cwd=tmp_path / "course", capture_output=True, text=True)
    assert said.stdout == f"{tmp_path / 'course' / 'workbench' / '__init__.py'} 1.0 0.0\n", said.stderr


def test_a_lesson_loses_the_answers_in_its_outputs(tmp_path, monkeypatch):
    lesson = json.loads((first := next(NOTEBOOKS.glob("01_*.ipynb"))).read_bytes())
    lesson["metadata"]["widgets"] = lesson["cells"][0]["outputs"] = ["the lecturer's answer"]
    (tmp_path / first.name).write_text(json.dumps(lesson))
    monkeypatch.setattr(handout, "NOTEBOOKS", tmp_path)
    assert json.loads(handout.handout_files()[f"notebooks/{first.name}"]) == json.loads(first.read_bytes())


def test_an_installed_workbench_hands_out_a_project_with_its_own_dependencies(monkeypatch):
    monkeypatch.setattr(handout, "IN_CHECKOUT", False)
    files = handout.handout_files()
    made, ours = (
        tomllib.loads(each.decode()) for each in (files["pyproject.toml"], (ROOT / "pyproject.toml").read_bytes())
    )
    assert len(made["project"]["dependencies"]) == len(ours["project"]["dependencies"])
    assert made["project"]["optional-dependencies"].keys() == ours["project"]["optional-dependencies"].keys()
    assert b"pip install" in files["README.md"]


def test_what_would_spoil_a_handout_is_refused_before_anything_is_written(own, tmp_path, capsys):
    assert main(["handout", str(own)]) == 2
    assert "is there already" in capsys.readouterr().err
    (own / "stub.cu").write_text("__global__ void vector_add(float* c) {}")
    assert main(["handout", str(tmp_path / "course"), "--exercises", str(own.parent)]) == 2
    assert "own's stub must declare the same" in capsys.readouterr().err
    assert not (tmp_path / "course").exists()
