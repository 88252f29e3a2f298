import csv
import json
import subprocess
import sys
import threading
import zipfile

import numpy as np
import pytest
from support import SMALL, source_of, type_source

import workbench as wb
from workbench.course.exercises.lookup import find_assignment
from workbench.ops.sources import make_program
from workbench.system.scratch import ScratchFolder
from workbench.ui.drafts import discard_draft, load_draft, save_draft

SOLUTION = find_assignment("vector_add").files["solution.cu"]


def test_a_draft_outlives_its_panel():
    text = f"// Größe ✓ 李\n{source_of('naive')}"
    type_source(wb.panel("linear", "naive", device="cpu", **SMALL), text)
    panel = wb.panel("linear", "naive", device="cpu", **SMALL)
    assert panel._source.editor.text == text
    assert panel.run().wait().ok


@pytest.mark.parametrize(("change", "left"), [(lambda name: save_draft(name, "new"), "new"), (discard_draft, None)])
def test_a_draft_waits_for_a_virus_scanner(tmp_path, change, left):
    save_draft("linear/naive.cu", "old")
    threading.Timer(0.2, (tmp_path / "data/drafts/linear/naive.cu.json").open().close).start()
    change("linear/naive.cu")
    assert load_draft("linear/naive.cu") == left


def test_an_operation_may_have_a_devices_name():
    save_draft("own/aux/con.cu", "mine")
    assert load_draft("own/aux/con.cu") == "mine"


def test_a_folder_with_a_mapped_file_goes_once_it_can():
    folder = ScratchFolder()
    np.save(folder.path / "kept.npy", np.ones(8))
    mapped = np.load(folder.path / "kept.npy", mmap_mode="r")
    folder.remove()
    assert (folder.path / "owner.lock").exists()
    del mapped
    ScratchFolder().remove()
    assert not folder.path.exists()


def test_options_keep_a_paths_backslashes(tmp_path):
    program = make_program("", {}, options=f'-I"{tmp_path}" -DA=1')
    assert (program.include_folders, program.options) == ((tmp_path.resolve(),), ("-DA=1",))


def test_a_class_is_marked_and_an_open_sheet_loses_nothing(tmp_path):
    wrong = SOLUTION.replace("a[i] + b[i]", "a[i] - b[i]")
    answers = {"José 李": f"// Größe\n{SOLUTION}", "AUX": wrong, 'a:b?"c': SOLUTION}
    with zipfile.ZipFile(tmp_path / "class.zip", "w") as archive:
        for student, source in answers.items():
            archive.writestr(f"{student}/vector_add.cu", source.replace("\n", "\r\n").encode("cp1252"))
    command = [sys.executable, "-m", "workbench", "grade", "class.zip"]

    first = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert (first.returncode, b"Jos" in first.stdout) == (0, True), first.stderr
    with (tmp_path / "marks.csv").open(encoding="utf-8-sig") as sheet:
        marks = {row["student"]: float(row["score"]) for row in csv.DictReader(sheet)}
        assert marks == {"José 李": 1, "AUX": 0, 'a:b?"c': 1}
        second = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert (second.returncode, b"open in another program" in second.stderr) == (2, True), second.stderr
    assert len(list((tmp_path / "marks-feedback").glob("*.html"))) == 3
    assert not list(tmp_path.glob(".*"))
    journal = map(json.loads, (tmp_path / "marks-progress.jsonl").read_bytes().splitlines())
    assert sum("mark" in each for each in journal) == 3
