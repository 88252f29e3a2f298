"""Finds exercises: ours, and an instructor's own."""

import os
from pathlib import Path

from workbench.compiler.source.reading import read_source
from workbench.compiler.source.text import declared_kernels
from workbench.core.card import EMULATED
from workbench.core.request import RunRequest
from workbench.course.exercises.exercise import FILES, Assignment
from workbench.ops.choosing import kernels_of
from workbench.ops.jobs import described_launches, refusal
from workbench.ops.problem import Problem
from workbench.ops.sizes import with_derived
from workbench.system.folders import EXERCISES

Folder = str | os.PathLike[str]


def folders_of_exercises(private: Folder | None = None) -> dict[str, Path]:
    """Each exercise's folder, by name. An instructor's takes the place of ours."""
    named = [*filter(None, os.environ.get("WORKBENCH_EXERCISES", "").split(os.pathsep)), *filter(None, [private])]
    if missing := [each for each in named if not Path(each).is_dir()]:
        raise ValueError(f"The folder of exercises {missing[0]} does not exist.")
    return {
        path.parent.name: path.parent
        for folder in (EXERCISES, *map(Path, named))
        for path in sorted(folder.glob(f"*/{FILES[0]}"))
    }


def find_assignment(name: str, private: Folder | None = None) -> Assignment:
    folders = folders_of_exercises(private)
    if not isinstance(name, str) or name not in folders:
        raise ValueError(f"There is no exercise {name!r}. The choices are: {', '.join(folders)}.")
    if missing := [each for each in FILES[:2] if not (folders[name] / each).is_file()]:
        raise ValueError(f"{folders[name]} has no {missing[0]}.")
    # Learners may be given an exercise without its solution. The stub then shows the kernels' parameters.
    present = {each: read_source(path) for each in FILES if (path := folders[name] / each).is_file()}
    assignment = Assignment(name, {"solution.cu": present["stub.cu"]} | present)
    _try_out(assignment)
    return assignment


def _try_out(assignment: Assignment) -> None:
    """Exercise the description, so that its faults show now and not in every learner's mark."""
    operation, values = assignment.operation, assignment.shapes(seed=0)[0]
    if not declared_kernels(assignment.files["solution.cu"]):
        raise ValueError(
            f"{assignment.name}'s stub or solution must declare the kernel, whose parameters say what it takes."
        )
    try:
        known = with_derived(operation, values)
        refusal(RunRequest(operation, kernels_of(operation)[0], values), EMULATED)
        _ = Problem(operation, values).expected
        if assignment.terms.speed_at:
            assignment.peers()
        if assignment.is_challenge and len(described_launches(kernels_of(operation)[0], known)) > 1:
            raise ValueError("A challenge has one launch, which the answer may change.")
    except ValueError as error:
        raise ValueError(f"{assignment.name}/exercise.py: {error}") from error
