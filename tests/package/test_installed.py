"""An installed workbench, used from a folder that has nothing to do with the checkout."""

import contextlib
import csv
import json
import os
import subprocess
import urllib.request
from pathlib import Path

import nbformat
import pytest
from lab import serving
from support import ROOT

pytestmark = pytest.mark.package

ANSWER = """__global__ void vector_add(const float* a, const float* b, float* c, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) c[i] = a[i] + b[i];
}"""
UNGUARDED = ANSWER.replace("if (i < n) ", "")


class User:
    """Has an empty folder and an empty cache, and has not activated the environment."""

    def __init__(self, scripts, home):
        self._scripts, self._home, self.folder = scripts, home, home / "mes leçons"
        self.folder.mkdir()
        self._environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")} | {
            name: str(home / name.lower())
            for name in ("WORKBENCH_CACHE", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR")
        }

    def run(self, program, *arguments, status=0):
        command = [self._scripts / program, *arguments]
        done = subprocess.run(command, cwd=self.folder, env=self._environment, capture_output=True, timeout=300)
        assert done.returncode == status, (done.stdout + done.stderr).decode(errors="replace")
        return done.stdout

    @contextlib.contextmanager
    def jupyterlab(self):
        """Yields the server's own description of itself."""
        command = [self._scripts / "workbench", "--no-browser"]
        with serving(command, self._environment, self._home / "log", self.folder) as about:
            yield about


@pytest.fixture
def user(scripts, tmp_path):
    return User(scripts, tmp_path)


def served(server, path):
    request = urllib.request.Request(server["url"] + path, headers={"Authorization": f"token {server['token']}"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as response:
        return response.read()


def test_it_is_the_installed_copy_that_runs(user, scripts):
    where = json.loads(user.run("python", "-c", "import json, workbench; print(json.dumps(workbench.__file__))"))
    assert Path(where).is_relative_to(scripts.parent)


def test_a_start_serves_copies_of_the_lessons_and_the_next_keeps_edits(user, tracked):
    working = user.folder / "kernel-workbench"
    originals = {
        name.removeprefix("notebooks/"): name for name in tracked if name.startswith(("notebooks/", "kernels/"))
    }
    with user.jupyterlab() as server:
        assert server["url"].startswith("http://127.0.0.1:")
        assert json.loads(served(server, "api/contents/00_start.ipynb"))["content"]["cells"]
        assert b'"name": "anywidget"' in served(server, "lab")
    for copy, original in originals.items():
        assert (working / copy).read_bytes() == (ROOT / original).read_bytes()

    edits = {"00_start.ipynb": nbformat.writes(nbformat.v4.new_notebook()), "kernels/linear/packed.cu": "// mine"}
    for name, text in edits.items():
        (working / name).write_text(text)
    (working / "kernels/linear/naive.cu").unlink()
    with user.jupyterlab():
        assert {name: (working / name).read_text() for name in edits} == edits
        assert (working / "kernels/linear/naive.cu").is_file()


def test_packed_is_misaligned_at_785_and_passes_at_788(user):
    job = "workbench", "run", "linear", "--variant=packed", "outputs=168", "--json"
    crash = json.loads(user.run(*job, "inputs=785", status=1))["findings"][0]
    assert (crash["kind"], crash["buffer"]) == ("misaligned", "w")
    assert json.loads(user.run(*job, "inputs=788"))["ok"]


def test_a_notebook_runs_the_panel_and_checks_an_answer(user):
    (user.folder / "vector_add.cu").write_text(ANSWER)
    cells = [
        "import workbench as wb",
        "panel = wb.panel('linear', variant='packed', inputs=788, outputs=168); assert panel.run().wait().ok",
        f"print(wb.check('vector_add'), wb.check('vector_add', {UNGUARDED!r}, at_least=0))",
    ]
    notebook = user.folder / "mine.ipynb"
    nbformat.write(nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells))), notebook)
    user.run("jupyter-execute", "--inplace", notebook.name)
    scores = nbformat.read(notebook, as_version=4).cells[-1].outputs[0].text
    assert list(map(float, scores.split())) == [1, 0]


def test_a_shipped_lesson_runs_with_its_whole_programs(user):
    copying = "import shutil; from workbench.system.folders import NOTEBOOKS; shutil.copytree(NOTEBOOKS, 'lessons')"
    user.run("python", "-c", copying)
    user.run("jupyter-execute", "--inplace", lesson := "lessons/13_a_whole_program.ipynb")
    shown = repr([cell.get("outputs") for cell in nbformat.read(user.folder / lesson, as_version=4).cells])
    assert [
        each for each in ("y[249] = 3", "count of elements", "copy out  about", "image/png") if each not in shown
    ] == []


def test_a_class_is_marked(user):
    for student, answer in {"right": ANSWER, "unguarded": UNGUARDED}.items():
        (user.folder / "submissions" / student).mkdir(parents=True)
        (user.folder / "submissions" / student / "vector_add.cu").write_text(answer)
    user.run("workbench", "grade", "submissions")
    with (user.folder / "marks.csv").open(encoding="utf-8-sig") as marks:
        assert {row["student"]: float(row["score"]) for row in csv.DictReader(marks)} == {"right": 1, "unguarded": 0}
    assert "vector_add" in (user.folder / "marks-feedback" / "unguarded.html").read_text(encoding="utf-8")
