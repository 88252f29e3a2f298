"""The project installed outside the checkout, in the two ways that users install it."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import ROOT

# What a checkout gathers once somebody has worked through the lessons in it.
LEFT_BY_A_LEARNER = [
    ".data/drafts/linear/packed.cu.json",
    "exercises/vector_add/__pycache__/exercise.cpython-311.pyc",
    "kernels/linear/.ipynb_checkpoints/packed-checkpoint.cu",
    "notebooks/.ipynb_checkpoints/00_start-checkpoint.ipynb",
    "notebooks/Untitled.ipynb",
    "notebooks/marks.csv",
    "notebooks/vector_add.cu",
    "notebooks/vector_add.cu.1.kept",
]


def output_of(*command, folder=None):
    # git would take a hook's GIT_DIR, and Python a PYTHONPATH, to lead back to the checkout.
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "PYTHON"))}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, encoding="utf-8", errors="replace")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(requirement, folder):
    """Makes a fresh environment, and returns its folder of commands."""
    venv.create(folder, symlinks=sys.platform != "win32")
    scripts = Path(sysconfig.get_path("scripts", "venv", {"base": str(folder)}))
    output_of(sys.executable, "-m", "pip", "--python", folder, "install", "--no-compile", requirement)
    return scripts


@pytest.fixture(scope="session")
def tracked():
    names = output_of("git", "ls-files", "-z", folder=ROOT).split("\0")
    return [name for name in names if (ROOT / name).is_file()]


@pytest.fixture(scope="session")
def repository(tracked, tmp_path_factory):
    """The tracked files as they are now, committed, and a learner's files lying among them."""
    folder = tmp_path_factory.mktemp("source") / "cours d été"
    for name in [*tracked, *LEFT_BY_A_LEARNER]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    for name in tracked:
        shutil.copy(ROOT / name, folder / name)
    settings = ["-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "--force", "."], ["commit", "--message=The working tree"]):
        output_of("git", *settings, *command, folder=folder)
    for name in LEFT_BY_A_LEARNER:
        (folder / name).write_text("a learner's own")
    return folder


@pytest.fixture(scope="session")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    output_of(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, repository)
    (built,) = folder.glob("*.whl")
    return built


@pytest.fixture(scope="session")
def installations(wheel, repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    requirements = {"wheel": wheel, "git": f"git+{repository.as_uri()}"}
    with ThreadPoolExecutor() as pool:
        started = {way: pool.submit(install, each, folder / f"{way} à part") for way, each in requirements.items()}
    yield {way: each.result() for way, each in started.items()}
    shutil.rmtree(folder, ignore_errors=True)  # pytest would keep a gigabyte for each of its last three runs


@pytest.fixture(params=["wheel", "git"])
def scripts(request, installations):
    return installations[request.param]
