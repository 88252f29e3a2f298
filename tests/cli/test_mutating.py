import json
import shutil
from pathlib import Path

import pytest

from workbench.cli.main import main
from workbench.course.exercises.lookup import folders_of_exercises
from workbench.course.exercises.mutants import mutants_of
from workbench.system.folders import EXERCISES

# Each stands under the reason why it is right.
RIGHT_MUTANTS = (Path(__file__).parents[1] / "course" / "survivors.txt").read_text().splitlines()


def survivors(capsys, *arguments):
    status = main(["mutate", "--json", *arguments])
    (found,) = json.loads(capsys.readouterr().out)["exercises"]
    assert found["mutants"] >= 10
    assert status == bool(found["survivors"])
    return [f"{found['exercise']}: {each['changed']}" for each in found["survivors"]]


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=pytest.mark.seeds if number % 6 else pytest.mark.slow)
        for number, name in enumerate(folders_of_exercises())
    ],
)
def test_every_mutant_that_survives_is_known_to_be_right(name, capsys):
    assert sorted(survivors(capsys, name)) == sorted(each for each in RIGHT_MUTANTS if each.startswith(f"{name}:"))


def test_a_lecturers_exercise_with_a_gap(tmp_path, capsys):
    own = shutil.copytree(EXERCISES / "vector_add", tmp_path / "whole_blocks")
    with (own / "exercise.py").open("a") as file:
        file.write(
            'EXERCISE._terms = EXERCISE._terms._replace(shapes=[])\nEXERCISE._terms.description["sizes"]["n"] = 512'
        )
    assert "whole_blocks: if (true) c[i] = a[i] + b[i];" in survivors(capsys, "--exercises", str(tmp_path))
    (own / "solution.cu").unlink()
    assert main(["mutate", "--exercises", str(tmp_path)]) == 2
    assert "no solution.cu" in capsys.readouterr().err


def test_code_is_mutated_and_comments_and_types_are_not():
    source = """#include <cuda/std/limits>  // a < b + 1
    __global__ void k(int* p, float* q) { int v = p[0]; float m = -INFINITY; __syncthreads();
      if (v < 3 && *reinterpret_cast<float*>(q) > m) atomicAdd(p, v); }"""
    mutants = mutants_of(source)
    assert {each.kind for each in mutants} == {"guard", "bound", "barrier", "operator", "type", "starting value"}
    assert all(each.line > 1 and "k(int* p, float* q)" in each.source for each in mutants)
    assert all("reinterpret_cast<float*>" in each.source for each in mutants if each.kind != "guard")
