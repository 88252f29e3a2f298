import json

import pytest
from support import edited

from workbench.cli.main import main

SMALL = ["batch=16", "inputs=13", "outputs=50"]


def test_run_exits_by_the_verdict(device, capsys):
    assert main(["run", "linear", "--variant", "packed", *SMALL, "--device", device, "--json"]) == 1
    result = json.loads(capsys.readouterr().out)
    assert (result["status"], result["device"], result["findings"][0]["kind"]) == ("failed", device, "misaligned")
    assert main(["run", "linear", "variant=packed", *SMALL, "PACK_SIZE=1", "--device", device]) == 0
    assert "packed (faulty)" in capsys.readouterr().out


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_run_takes_a_source_file(tmp_path, capsys, encoding):
    path = tmp_path / "mine.cu"
    (tmp_path / "beside.h").write_text("#define NO_BIAS 0")
    source = '#include "beside.h"\n' + edited("naive", "b[output]", "NO_BIAS")
    path.write_text(source, encoding, newline="\r\n")
    assert main(["run", "linear", *SMALL, "--variant=naive", "--source", str(path), "--device=cpu"]) == 1
    assert "mismatch: 800 of 800" in capsys.readouterr().out


def test_compare_marks_faulty_variants_and_labels_recorded_times(device, capsys):
    assert main(["compare", "linear", *SMALL, "--device", device]) == 0
    rows = {line.split()[0]: line for line in capsys.readouterr().out.splitlines()[1:]}
    assert rows["packed"].split() == ["packed", "(faulty)", "misaligned"]
    assert ("(recorded)" in rows["tiled"]) == (device == "cpu")
    assert "CPU" in rows["NumPy,"]

    assert main(["compare", "linear", *SMALL, "--device", device, "--json"]) == 0
    tiled = json.loads(capsys.readouterr().out)["rows"][1]
    assert tiled["time_us"] > 0
    assert tiled["recorded"] == (device == "cpu")


def test_sweep_takes_lists_and_ranges(tmp_path, capsys):
    arguments = ["sweep", "relu", "n=3..7..2", "pack_size=1,4", "--variant=packed", "--device=cpu"]
    assert main([*arguments, "--json", "--csv", str(tmp_path / "r.csv")]) == 0
    rows = json.loads(capsys.readouterr().out)["rows"]
    assert [(row["n"], row["pack_size"]) for row in rows] == [(n, size) for n in (3, 5, 7) for size in (1, 4)]
    assert len((tmp_path / "r.csv").read_text().splitlines()) == 7


def test_bugs_reports_what_each_form_gave(device, capsys):
    assert main(["bugs", "carved_double", "--json", "--device", device]) == 0
    assert json.loads(capsys.readouterr().out) == [{"name": "carved_double", "broken": ["misaligned"], "fixed": []}]


def test_list_marks_faulty_variants(capsys):
    assert main(["list"]) == 0
    assert "packed (faulty)" in capsys.readouterr().out.splitlines()[0]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "conv"], "choices are: linear"),
        (["run", "linear", "device=cpu"], "write --device"),
        (["sweep", "linear", "outputs=6,00o"], "must be a whole number"),
        (["sweep", "linear", "outputs=9..1"], "going up"),
        (["run", "linear", "785"], "name=value"),
        (["run", "linear", "inputs=7,85"], "whole number"),
        (["run", "linear", "--source", "missing.cu"], "missing.cu"),
        (["compare", "linear", "batch=0"], "batch must be"),
    ],
)
def test_a_wrong_call_exits_2(capsys, arguments, words):
    assert main(arguments) == 2
    assert words in capsys.readouterr().err


@pytest.mark.usefixtures("no_gpu")
def test_bench_needs_a_gpu(capsys):
    assert main(["bench"]) == 1
    assert "needs a GPU" in capsys.readouterr().err


def test_doctor_has_a_remedy_for_everything_missing(capsys):
    assert main(["--json", "doctor"]) == 0
    checks = {check["name"]: check for check in json.loads(capsys.readouterr().out)["checks"]}
    assert {"driver", "card", "nvcc", "PyCUDA", "NVRTC"} <= checks.keys()
    assert checks["NVRTC"]["ok"]
    assert all(check["ok"] != bool(check["remedy"]) for check in checks.values())


def test_tune_takes_sources_and_fails_if_nothing_works(device, tmp_path, capsys):
    (tmp_path / "mine.cu").write_text(edited("naive", "b[output]", "0"))
    common = ["tune", "linear", *SMALL, "--variant=packed", "--device", device, "--source", str(tmp_path / "mine.cu")]
    assert main([*common, "pack_size=1,4", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["best"] == {"variant": "packed", "pack_size": 1}
    assert [row["verdict"] for row in found["rows"][1:]] == ["wrong", "crashed"]
    assert main([*common, "pack_size=4"]) == 1
    assert capsys.readouterr().out.startswith("No candidate works")


@pytest.mark.slow
def test_train(device, capsys):
    assert main(["train", "xor", "--json", "--device", device]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["accuracy"] == 1
    assert found["losses"][-1] < 0.5 * found["losses"][0]
    assert main(["train", "785", "--device", device]) == 1
    assert capsys.readouterr().out.startswith("Layer 0, Linear(785, 6000), fails: misaligned")
    assert main(["train", "mnist"]) == 2
