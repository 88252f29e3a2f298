"""The examples of the first release's manual. They never change: what was written against it must keep working."""

import runpy
from pathlib import Path

import pytest
from IPython.core.interactiveshell import InteractiveShell

import workbench as wb

MANUAL = Path(__file__).with_name("manual")


@pytest.mark.parametrize("path", sorted(MANUAL.glob("*.py")), ids=lambda path: path.stem)
def test_a_page_runs_unchanged(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert runpy.run_path(path)["wb"] is wb


def test_the_cells_run_unchanged():
    cells, shell = (MANUAL / "api.ipy").read_text().split("\n\n"), InteractiveShell.instance()
    try:
        run = [shell.run_cell(each) for each in ("%load_ext workbench", *cells)][-1].result
    finally:
        InteractiveShell.clear_instance()
    assert run.arrays[0].tolist() == [2, 4, 6, 8]
