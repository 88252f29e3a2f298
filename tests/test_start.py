import importlib.util
import os
import sys

import pytest
from support import ROOT


@pytest.fixture
def start():
    specification = importlib.util.spec_from_file_location("start", ROOT / "start.py")
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module


def test_on_macos_clang_is_set_up_until_that_succeeds_and_then_the_workbench_starts(start, tmp_path, monkeypatch):
    commands, statuses = [], iter([2, 0])
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setenv("WORKBENCH_STARTER", "")
    for name, value in {"VENV": tmp_path, "make_environment": list, "install": str, "install_pycuda": list}.items():
        monkeypatch.setattr(start, name, value)
    monkeypatch.setattr(start.shutil, "which", lambda name: None)
    monkeypatch.setattr(start.subprocess, "call", lambda command, **_: commands.append(command[-1]) or next(statuses))
    monkeypatch.setattr(os, "execv", lambda _, command: sys.exit(f"started {command[-1]}"))
    for said in ("could not be set up", "started doctor", "started doctor"):
        with pytest.raises(SystemExit, match=said):
            start.main(["doctor"])
    assert commands == ["setup", "setup"]


@pytest.mark.parametrize(("cores", "processes"), [(None, 1), (2, 2), (64, 4)])
def test_the_tests_use_the_cores(start, monkeypatch, cores, processes):
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: cores)
    arguments = ["-x", "--no-header", "-k", "scan"]
    assert start.in_parallel(arguments) == [f"--numprocesses={processes}", "--dist=worksteal", *arguments]


@pytest.mark.parametrize("typed", ["-n 0", "-n8", "--numprocesses=3", "-p no:xdist", "--pdb", "-s", "-xvs"])
def test_a_users_own_choice_of_processes_stands(start, monkeypatch, typed):
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)
    assert start.in_parallel(typed.split()) == typed.split()
    monkeypatch.setenv("PYTEST_ADDOPTS", typed)
    assert start.in_parallel([]) == []


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        ("src/cpp/cuda.hpp:14:10: fatal error: cuda.h: No such file or directory", "toolkit was not found"),
        ("error: command 'g++' failed: No such file or directory", "no C++ compiler"),
        ("/usr/bin/ld: cannot find -lcuda: No such file or directory", "libcuda"),
        ("something new", "its build failed"),
    ],
)
def test_a_failed_pycuda_build_is_explained(start, log, cause):
    assert cause in start.explain_pycuda_failure(log)[0]


def test_a_failed_pycuda_build_is_tried_once_and_explained_every_time(start, tmp_path, monkeypatch, capsys):
    attempts = []
    monkeypatch.setattr(start, "VENV", tmp_path)
    monkeypatch.setattr(start, "find_toolkit", lambda: tmp_path)
    monkeypatch.setattr(start, "missing_for_build", lambda toolkit: "")
    monkeypatch.setattr(start, "pip", lambda extra, _: attempts.append(extra) or (False, "cuda.h: No such file"))
    for _ in range(2):
        start.install_pycuda()
        assert "the GPU runs through cuda-bindings" in capsys.readouterr().err
    assert attempts == ["gpu"]


def test_a_missing_compiler_is_found_before_the_build(start, monkeypatch):
    monkeypatch.setenv("CXX", "absent-g++")
    assert "no C++ compiler" in start.explain_pycuda_failure(start.missing_for_build(None))[0]


def test_a_folder_that_is_not_ascii_is_put_on_the_path_in_ascii(start, monkeypatch, tmp_path):
    monkeypatch.setattr(start, "ROOT", root := tmp_path / "José 李")
    monkeypatch.setattr(start, "VENV", root / ".venv")
    (packages := root / ".venv/Lib/site-packages").mkdir(parents=True)
    (packages / "_kernel_workbench.pth").write_text(str(root), "utf-8")
    start.mend_search_path()
    assert (packages / (packages / "_kernel_workbench.pth").read_text("ascii").strip()).resolve() == root
