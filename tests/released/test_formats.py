"""stored/ holds a file of each format, written by the first release. Every later one must open them whole."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

import workbench as wb
from workbench.analysis.history import entries_with
from workbench.analysis.recorded import Recording
from workbench.cli.main import main
from workbench.experiments.tuning import first_release
from workbench.system.folders import KERNELS, data_folder

STORED = Path(__file__).with_name("stored")
SIZES = {"batch": 2, "inputs": 13, "outputs": 5}


@pytest.fixture
def stored(tmp_path):
    shutil.copytree(STORED / "data", data_folder())
    folder = shutil.copytree(STORED, tmp_path / "stored")
    yield folder
    assert not list(tmp_path.rglob("*.kept"))


def read(name):
    return json.loads((STORED / name).read_bytes())


def assert_holds(new, old):
    """Later releases may add keys. Times are left out, since they are measured or estimated anew."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert key in new
            if not key.endswith(("_us", "_per_s")) and key not in ("reason", "message"):
                assert_holds(new[key], value)
    elif isinstance(old, list):
        for pair in zip(new, old, strict=True):
            assert_holds(*pair)
    else:
        assert new == old


def test_a_draft_and_its_history(stored):
    panel = wb.panel("linear", "naive", device="cpu", **SIZES)
    assert panel._source.editor.text == read("data/drafts/linear/naive.cu.json")["text"]
    entries = read("data/history/linear/naive.cu.json")["entries"]
    assert len(entries) == 3
    # Today's original, which is spelt for every format, comes before them.
    _, *kept = entries_with(panel.run().wait())
    assert [(each.source, each.verdict) for each in kept] == [(each["source"], each["verdict"]) for each in entries]


def test_a_saved_answer(stored):
    assert wb.check("vector_add", folder=stored / "submissions" / "ana") == 1


def test_results_and_tuning_json():
    results = wb.sweep("linear", ["naive", "packed"], device="cpu", **SIZES | {"inputs": [12, 13]})
    assert_holds(json.loads(results.to_json()), read("results.json"))
    tuning = wb.tune("linear", "packed", pack_size=[1, 4], device="cpu", cache=False, **SIZES)
    assert_holds(json.loads(tuning.to_json()), read("tuning.json"))


def test_recorded_times():
    rows = read("recorded.json")["times"]
    assert rows
    assert Recording.read(STORED / "recorded.json").times == {tuple(row[:4]): tuple(row[4:]) for row in rows}


def test_the_tuners_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WORKBENCH_CACHE", str(shutil.copytree(STORED / "cache", tmp_path / "cache")))
    tuning = wb.tune("linear", "packed", pack_size=[1, 4], device="cpu", **SIZES)
    assert tuning.rows == [row | {"cached": True} for row in read("tuning.json")["rows"]]


def test_marks_and_their_journal(stored, monkeypatch):
    for _ in range(2):
        assert main(["grade", str(stored / "submissions"), "--out", str(stored / "marks.csv")]) == 0
        for name in ("marks.csv", "marks-totals.csv"):
            assert (stored / name).read_bytes() == (STORED / name).read_bytes()
        monkeypatch.setattr("workbench.course.marking.marking.mark", lambda *_: 1 / 0)  # all are in the journal now


def test_a_journals_mark_that_was_wrong_is_corrected_aloud(stored, capsys):
    journal = stored / "marks-progress.jsonl"
    journal.write_text(journal.read_text().replace('"score": 1.0', '"score": 0.5'))
    assert main(["grade", str(stored / "submissions"), "--out", str(stored / "marks.csv")]) == 0
    assert "ana's vector_add scored 0.5 with an earlier release, and is now 1." in capsys.readouterr().err


def test_every_respelt_kernel_is_still_as_its_entry_says():
    entries = json.loads(Path(first_release.__file__).with_suffix(".json").read_bytes())
    for digest, entry in entries.items():
        text = (KERNELS / entry["file"]).read_text()
        assert hashlib.sha256(text.encode()).hexdigest().startswith(digest), entry["file"]
