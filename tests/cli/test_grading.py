import codecs
import csv
import json
import os
import signal
import subprocess
import sys
import threading
import time

import pytest
from bs4 import BeautifulSoup

from workbench.cli.main import main
from workbench.course.exercises.lookup import find_assignment

SOLUTION = find_assignment("vector_add").files["solution.cu"]
SUM = "if (i < n) c[i] = a[i] + b[i];"
CLASS = {
    "right": SOLUTION,
    "slow": SOLUTION.replace(SUM, "if (i == 0) for (int j = 0; j < n; ++j) c[j] = a[j] + b[j];"),
    "crashes": SOLUTION.replace("if (i < n) ", ""),
    "hangs": SOLUTION.replace(SUM, "while (*(volatile float*)a) {}"),
    "prints": SOLUTION.replace(SUM, 'for (;;) printf("<script>alert(%d)</script>", i);'),
    "=SUM(A1)": '#error <b>=cmd|" /C calc"!A0\n',
    "textures": SOLUTION.replace("a[i]", "tex2Dgather<float4>(n, i, 0).x"),
}


def hand_in(folder, answers):
    for student, source in answers.items():
        (folder / "in" / student).mkdir(parents=True, exist_ok=True)
        (folder / "in" / student / "vector_add.cu").write_text(source)
    return ["grade", str(folder / "in"), "--out", str(folder / "marks.csv")]


def sheet(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def many(count):
    """No two alike, and a third of them wrong."""
    return {f"s{n:02}": CLASS["right" if n % 3 else "crashes"] + f"// {n} {os.urandom(4).hex()}" for n in range(count)}


def journal_lines(folder):
    path = folder / "marks-progress.jsonl"
    return path.read_text().count('"mark"') if path.exists() else 0


def test_each_answer_costs_only_its_own_mark(tmp_path):
    (tmp_path / "roster.txt").write_text("\n".join([*CLASS, "absent"]))
    assert main([*hand_in(tmp_path, CLASS), "--roster", str(tmp_path / "roster.txt")]) == 0
    rows = sheet(tmp_path / "marks.csv")
    assert list(rows[0]) == ["student", "exercise", "score", "reason"]
    assert {row["student"]: row["score"] for row in rows} == {
        **dict.fromkeys(["crashes", "hangs", "prints", "'=SUM(A1)", "absent"], "0.0"),
        **{"right": "1.0", "slow": "0.5", "textures": ""},
    }
    assert [rows[-2]["reason"][:7], rows[-1]["reason"]] == ["review:", "missing"]
    totals = {
        row["student"]: (row["total"], row["missing"], row["to_review"]) for row in sheet(tmp_path / "marks-totals.csv")
    }
    assert [totals[each] for each in ("right", "absent", "textures")] == [
        ("1.0", "0", "0"),
        ("0.0", "1", "0"),
        ("0.0", "0", "1"),
    ]
    pages = {path.stem: path.read_text() for path in (tmp_path / "marks-feedback").iterdir()}
    assert len(pages) == 8
    assert "data:image/png" in pages["crashes"]
    assert "data:image/png" in pages["slow"]
    assert "&lt;script&gt;alert(0)" in pages["prints"]
    assert not any("<script" in page or "<b>=" in page for page in pages.values())


@pytest.mark.slow
def test_marking_resumes_after_a_kill_and_repeats_with_its_seed(tmp_path, capsys):
    command = hand_in(tmp_path, answers := many(8))
    with subprocess.Popen([sys.executable, "-m", "workbench", *command], stderr=subprocess.PIPE, text=True) as first:
        while journal_lines(tmp_path) < 2:
            assert first.poll() is None
            time.sleep(0.01)
        first.kill()
        assert "0 of 8 marked" in first.stderr.read()
    with (tmp_path / "marks-progress.jsonl").open("a") as journal:
        journal.write('\n{"key": "torn", "ma')
    assert main([*command, "--json"]) == 0
    resumed = json.loads(capsys.readouterr().out)
    assert journal_lines(tmp_path) == 8
    assert main([*hand_in(tmp_path / "again", answers), "--seed", str(resumed["seed"])]) == 0
    assert (tmp_path / "again" / "marks.csv").read_text() == (tmp_path / "marks.csv").read_text()


def test_a_changed_answer_is_marked_again_and_an_edited_sheet_is_kept(tmp_path):
    assert main(hand_in(tmp_path, {"ana": CLASS["crashes"]})) == 0
    assert main(hand_in(tmp_path, {"ana": CLASS["slow"]})) == 0
    assert not list(tmp_path.glob("*.kept"))
    (tmp_path / "marks.csv").write_text("reviewed")
    assert main(hand_in(tmp_path, {"ana": SOLUTION})) == 0
    assert sheet(tmp_path / "marks.csv")[0]["score"] == "1.0"
    assert [path.read_text() for path in tmp_path.glob("marks.csv.*.kept")] == ["reviewed"]
    assert main([*hand_in(tmp_path / "late", {"bo": SOLUTION})[:2], "--out", str(tmp_path / "marks.csv")]) == 0
    assert any("ana" in path.read_text() for path in tmp_path.glob("marks.csv.*.kept"))


def test_speed_counts_only_for_a_right_answer(gpu, tmp_path):
    dawdles = SOLUTION.replace(SUM, f"{SUM} if (n > 100000) __nanosleep(20000);")
    assert main([*hand_in(tmp_path, {"a": SOLUTION, "b": dawdles, "c": CLASS["crashes"]}), "--speed"]) == 0
    right, dawdling, wrong = sheet(tmp_path / "marks.csv")
    assert 0.8 < float(dawdling["score"]) < float(right["score"]) <= 1
    assert (gpu.name in right["reason"], wrong["score"], gpu.name in wrong["reason"]) == (True, "0.0", False)


def test_wrong_calls(tmp_path, capsys):
    (tmp_path / "empty").mkdir()
    for arguments, message in (
        (["grade", str(tmp_path / "nowhere")], "is not there"),
        (["grade", str(tmp_path / "empty")], "holds no answers"),
        ([*hand_in(tmp_path, {"ana": SOLUTION}), "--exercise=nothing"], "There is no exercise 'nothing'"),
    ):
        assert main(arguments) == 2
        assert message in capsys.readouterr().err


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as local:
        yield local


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_same_marks(cluster, tmp_path):
    answers, victim, killed_at = many(12), next(iter(cluster.workers.values())).pid, []

    def kill_midway():
        while journal_lines(tmp_path / "cluster") < 3:
            time.sleep(0.01)
        os.kill(victim, signal.SIGKILL)
        killed_at.append(journal_lines(tmp_path / "cluster"))

    threading.Thread(target=kill_midway, daemon=True).start()
    assert main([*hand_in(tmp_path / "cluster", answers), "--seed=5", "--scheduler", cluster.scheduler_address]) == 0
    assert main([*hand_in(tmp_path / "alone", answers), "--seed=5"]) == 0
    assert 3 <= killed_at[0] < 12
    assert (tmp_path / "cluster" / "marks.csv").read_text() == (tmp_path / "alone" / "marks.csv").read_text()


@pytest.mark.slow
def test_a_sweep_on_a_cluster_equals_one_here(cluster, capsys):
    command = [
        "sweep",
        "linear",
        "--variant=naive,packed",
        "batch=2",
        "outputs=5",
        "inputs=15..17",
        "pack_size=1,4",
        "--device=cpu",
        "--json",
    ]
    assert main(command) == 0
    alone = json.loads(capsys.readouterr().out)
    assert main([*command, "--scheduler", cluster.scheduler_address]) == 0
    assert json.loads(capsys.readouterr().out) == alone


def test_names_stay_whole_and_inert_in_excel(tmp_path):
    assert main(hand_in(tmp_path, {"Zoë 李": SOLUTION, "a\r=1+1": SOLUTION})) == 0
    for name in ("marks.csv", "marks-totals.csv", "marks-files.csv"):
        assert (tmp_path / name).read_bytes().startswith(codecs.BOM_UTF8)
        assert [row["student"] for row in sheet(tmp_path / name)] == ["Zoë 李", "a =1+1"]


def test_the_pages_point_at_the_line_and_count_each_fault(tmp_path):
    odd = "// a\x0cb \u2028 c\n" + CLASS["crashes"]
    answers = {"<ana>": odd, "bo": CLASS["crashes"], "cy": CLASS["slow"], "di": "#include <stdio.h>\n" + SOLUTION}
    assert main(hand_in(tmp_path, answers)) == 0
    page = BeautifulSoup((tmp_path / "marks-feedback" / "_ana_.html").read_bytes(), "html.parser")
    assert ["c[i] =" in each.text for each in page.select(".kw-removed")] == [True]
    report = BeautifulSoup((tmp_path / "marks-report.html").read_bytes(), "html.parser")
    assert [each.text for each in report.select("tr")[1].select("td")][:7] == ["vector_add", "38%", *"11200"]
    commonest = report.select_one(".kw-failed")
    assert (commonest.b.text, commonest.a.text) == ("vector_add: out-of-bounds, in 2 answers", "<ana>")
    assert (tmp_path / commonest.a["href"]).is_file()
    assert "c[i] =" in commonest.pre.text
