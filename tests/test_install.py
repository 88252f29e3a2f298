"""`python -m workbench.install`, against a pip that only takes notes. tests/package/test_colab.py uses the real one."""

import importlib.metadata
from pathlib import Path

import pytest

from workbench import install


@pytest.fixture
def run(monkeypatch, capsys):
    def run(*requirements, status=0):
        def pip(command):
            at = command.index("--constraint")
            asked.append((command[at + 2 :], Path(command[at + 1]).read_text().split()))
            return status

        asked = []
        monkeypatch.setattr(importlib.metadata, "requires", lambda name: requirements)
        monkeypatch.setattr(install.subprocess, "call", pip)
        return install.main(), asked, capsys.readouterr().out

    return run


def test_what_is_installed_is_pinned_and_extras_are_left_out(run):
    status, [(wanted, pins)], said = run("numpy>=2", "absent>=1", "unwanted; extra == 'gpu'", "mac; os_name == 'x'")
    assert (status, wanted) == (0, ["absent>=1"])
    assert f"numpy==={importlib.metadata.version('numpy')}" in pins
    assert said.endswith("The workbench is ready.\n")


def test_an_old_package_is_named_and_kept(run):
    status, asked, said = run("numpy>=99")
    assert (status, asked) == (0, [])
    assert "%pip install 'numpy>=99'" in said


def test_a_failure_is_told(run):
    status, _, said = run("absent", status=1)
    assert status == 1
    assert "not ready" in said
