"""The wheel is built in a checkout that a learner has used."""

import zipfile
from pathlib import PurePosixPath

import pytest

pytestmark = pytest.mark.package


@pytest.fixture
def held(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name for name in archive.namelist() if ".dist-info/" not in name}


@pytest.fixture
def needed(tracked):
    shipped = {name for name in tracked if name.startswith(("exercises/", "kernels/", "notebooks/"))}
    return {name for name in tracked if name.startswith("workbench/")} | {
        f"workbench/_shipped/{name}" for name in shipped
    }


def test_it_holds_the_code_and_all_that_the_code_reads(held, needed):
    assert sorted(needed - held) == []
    assert {PurePosixPath(name).suffix for name in held} >= {".css", ".cu", ".cuh", ".h", ".ipynb", ".js", ".json"}


def test_it_holds_nothing_else(held, needed):
    assert sorted(held - needed) == []
