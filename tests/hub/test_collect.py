import os
import runpy
import subprocess
import sys

import pytest
from support import ROOT

SCRIPT = ROOT / "hub" / "collect.py"
collect = runpy.run_path(str(SCRIPT))["collect"]


@pytest.fixture
def lessons(tmp_path):
    (folder := tmp_path / "lessons").mkdir()
    (folder / "vector_add.cu").write_bytes(b"// mine \xff")
    return folder


def test_only_plain_answers_are_collected(lessons, tmp_path):
    (tmp_path / "solution.cu").write_text("// the instructor's")
    (lessons / "link.cu").symlink_to(tmp_path / "solution.cu")
    (lessons / "folder.cu").mkdir()
    (lessons / "huge.cu").write_bytes(bytes(2 << 20))
    (lessons / "notes.txt").touch()
    os.mkfifo(lessons / "pipe.cu")
    assert collect(lessons, os.getuid(), tmp_path / "ada") == [
        "'folder.cu': Is a directory",
        "'huge.cu': it is over 1 MiB",
        "'link.cu': it is a symbolic link",
        "'pipe.cu': it is not a plain file of the student's own",
    ]
    assert {each.name: each.read_bytes() for each in (tmp_path / "ada").iterdir()} == {"vector_add.cu": b"// mine \xff"}


@pytest.mark.parametrize(
    ("folder", "stranger", "cause"), [("link", 0, "symbolic link"), ("absent", 0, "No such"), ("lessons", 1, "own")]
)
def test_a_folder_that_is_not_the_students_gives_nothing(lessons, tmp_path, folder, stranger, cause):
    (tmp_path / "link").symlink_to(lessons)
    [left_out] = collect(tmp_path / folder, os.getuid() + stranger, tmp_path / "ada")
    assert cause in left_out
    assert not list((tmp_path / "ada").iterdir())


def test_an_earlier_collection_is_never_overwritten(lessons, tmp_path):
    (tmp_path / "roster.txt").touch()
    result = subprocess.run([sys.executable, SCRIPT, tmp_path / "roster.txt", lessons], capture_output=True, text=True)
    assert result.returncode == 1
    assert "File exists" in result.stderr
