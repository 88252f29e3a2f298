"""The course as students get it: a workbench that runs, with no solution in it.

Only what is named here goes in. So the tests, the git history, and whatever else lies in a lecturer's clone stay out.
"""

import importlib.metadata
import json
import re
from collections.abc import Iterable
from pathlib import Path

from workbench.compiler.source.text import declared_kernels
from workbench.course.exercises.lookup import Folder, find_assignment, folders_of_exercises
from workbench.system.folders import IN_CHECKOUT, KERNELS, NOTEBOOKS

_PACKAGE = Path(__file__).resolve().parent.parent
_README = """# Kernel Workbench

A course in CUDA, with lessons and exercises in JupyterLab. It needs Python 3.11 or later, and no GPU. In this folder:

```sh
{commands}
```

Each exercise saves your answer as a `.cu` file of its name, beside the lesson. Those files are what you hand in.
"""
_PROJECT = """[build-system]
requires = ["hatchling>=1.26"]
build-backend = "hatchling.build"

[project]
name = "kernel-workbench"
version = {version}
requires-python = {python}
dependencies = {dependencies}
scripts = {{ workbench = "workbench.cli.main:main" }}

[project.optional-dependencies]
{extras}
[tool.hatch.build.targets.wheel]
include = ["/workbench", "/exercises", "/kernels", "/notebooks/*.ipynb"]
dev-mode-dirs = ["."]

[tool.hatch.build.targets.wheel.sources]
exercises = "workbench/_shipped/exercises"
kernels = "workbench/_shipped/kernels"
notebooks = "workbench/_shipped/notebooks"
"""


def handout_files(own_exercises: Folder | None = None) -> dict[str, bytes]:
    """Each file's contents, by its path. A lecturer's own exercises join ours, so that students need no setting."""
    root = _PACKAGE.parent
    code = (each for each in _PACKAGE.rglob("*") if each.is_file() and not _is_stray(each.relative_to(_PACKAGE)))
    files = _read(code, root) | _read([*KERNELS.glob("*/*.cu"), *KERNELS.glob("*/*.cuh")], KERNELS.parent)
    files |= {f"notebooks/{each.name}": _unrun(each) for each in NOTEBOOKS.glob("[0-9][0-9]_*.ipynb")}
    for name in folders_of_exercises(own_exercises):
        given = find_assignment(name, own_exercises).files
        # Without the solution, it is the stub that says which arguments an answer gets.
        if list(declared_kernels(given["stub.cu"]).values()) != list(declared_kernels(given["solution.cu"]).values()):
            raise ValueError(f"{name}'s stub must declare the same kernels and parameters as its solution.")
        files |= {f"exercises/{name}/{each}": given[each].encode() for each in ("exercise.py", "stub.cu")}
    if IN_CHECKOUT:
        manual = [*root.glob("docs/*.md"), *root.glob("docs/*.png")]
        files |= _read([root / "start.py", root / "pyproject.toml", *manual], root)
    else:
        files["pyproject.toml"] = _project().encode()
    commands = "python start.py" if IN_CHECKOUT else "python -m pip install --editable .\nworkbench"
    return dict(sorted((files | {"README.md": _README.format(commands=commands).encode()}).items()))


def _is_stray(path: Path) -> bool:
    """Whether a file in the package is no part of its code. `_shipped` has the solutions."""
    return any(each in ("_shipped", "__pycache__") or each.startswith(".") for each in path.parts)


def _read(paths: Iterable[Path], root: Path) -> dict[str, bytes]:
    return {each.relative_to(root).as_posix(): each.read_bytes() for each in paths}


def _unrun(path: Path) -> bytes:
    """A lesson without its outputs and widgets, which hold the answers of whoever ran it."""
    try:
        notebook = json.loads(path.read_bytes())
        notebook["metadata"].pop("widgets", None)
        for cell in notebook["cells"]:
            cell |= {"outputs": [], "execution_count": None} if cell["cell_type"] == "code" else {}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"{path} cannot be read as a notebook: {error}") from None
    return json.dumps(notebook, indent=1, ensure_ascii=False).encode() + b"\n"


def _project() -> str:
    """A pyproject.toml for an installed workbench, which has only the metadata that was made from one."""
    about, groups = importlib.metadata.metadata("kernel-workbench"), dict[str, list[str]]()
    for requirement in about.get_all("Requires-Dist") or []:
        extra = re.search(r"""(?:;| and) extra == ['"](\w+)['"]$""", requirement)
        groups.setdefault(extra[1] if extra else "", []).append(requirement[: extra.start() if extra else None])
    return _PROJECT.format(
        version=json.dumps(about["Version"]),
        python=json.dumps(about["Requires-Python"]),
        dependencies=json.dumps(groups.pop("")),
        extras="".join(f"{name} = {json.dumps(each)}\n" for name, each in groups.items()),
    )
