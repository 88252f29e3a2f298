"""Answers that choose their launch, and are scored by their time against a ladder's."""

import json
from dataclasses import replace

import pytest

import workbench as wb
from workbench.core.finding import Rejected
from workbench.course.exercises.bests import bests_of, offer
from workbench.course.exercises.checker import check_answer
from workbench.course.exercises.exercise import Assignment
from workbench.course.exercises.launches import chosen_launch
from workbench.course.exercises.lookup import find_assignment
from workbench.system.folders import data_file

FILES = find_assignment("fastest_transpose").files
SMALLER = FILES["exercise.py"].replace('"rows": 2048, "cols": 2048', '"rows": 1024, "cols": 768')
TRANSPOSE = Assignment("fastest_transpose", {**FILES, "exercise.py": SMALLER})
USUAL = wb.Launch(threads=1000, block=256)


@pytest.fixture(scope="module")
def naive():
    return check_answer(TRANSPOSE, FILES["stub.cu"], seed=1)


@pytest.mark.parametrize(
    ("answer", "grid", "block", "shared"),
    [
        ("// grid = ceil(n / block.x)", (4, 1, 1), 256, 0),
        ("  //Grid=ceil(n / block.x), 2  // why\r\n// BLOCK = 32, 4\r\n", (32, 2, 1), (32, 4, 1), 0),
        ("#define W 32\nconstexpr int A = 2, T = A * W;\n// block = T\n// grid = 1\n// shared = 4 * T", 1, 64, 256),
    ],
)
def test_comments_set_the_launch(answer, grid, block, shared):
    launch = chosen_launch(answer, USUAL, {"n": 1000})
    padded = [each if isinstance(each, tuple) else (each, 1, 1) for each in (launch.grid, launch.block, grid, block)]
    assert (padded[:2], launch.shared, launch.threads) == (padded[2:], shared, None)


def test_without_comments_the_launch_is_the_usual_one():
    assert chosen_launch("int block = 3;  // block = 4", USUAL, {"n": 1000}) == USUAL


@pytest.mark.parametrize(
    ("comments", "line", "words"),
    [
        ("// block = 32\n// block = 64", 2, "set twice, first on line 1"),
        ("\n// grid = size / 4", 2, "size"),
        ("// grid = n // 2000\n// shared = half of it", 2, "shared"),
        ("// grid = floor(n / 2000)", 1, "Round up"),
    ],
)
def test_a_comment_that_gives_no_launch_is_pointed_at(comments, line, words):
    with pytest.raises(Rejected) as caught:
        chosen_launch(comments, USUAL, {"n": 1000})
    assert [(each.kind, each.line, words in each.message) for each in caught.value.findings] == [("launch", line, True)]


@pytest.mark.parametrize(
    "block",
    ["64, 32", "32, eight", "32, 8 - 8 * floor(min(rows, cols) / 700)", "32, 8 + 32 * floor(min(rows, cols) / 700)"],
)
def test_a_launch_that_cannot_be_made_scores_nothing_even_if_only_where_it_is_timed(block):
    found = check_answer(TRANSPOSE, FILES["stub.cu"].replace("block = 32, 8", f"block = {block}"), seed=1)
    assert (found.score, found.run.findings[0].kind) == (0, "launch")


def test_the_score_follows_the_time_whatever_the_seed_or_the_usual_card(naive, monkeypatch):
    rungs = {name: wb.estimate("transpose", name, rows=1024, cols=768).us for name in TRANSPOSE.terms.rungs}
    assert naive.speed.peers == pytest.approx(rungs)
    assert naive.speed.us == pytest.approx(rungs["naive"], rel=0.1)
    assert naive.score == pytest.approx(0.5 + 0.5 * 1.1 * min(rungs.values()) / naive.speed.us, abs=0.001)
    assert "estimated for an H100" in naive.reason
    monkeypatch.setenv("WORKBENCH_CARD", "T4")
    assert check_answer(TRANSPOSE, FILES["stub.cu"], seed=2).reason == naive.reason


def test_an_answer_that_skips_its_work_only_where_it_is_timed_scores_nothing():
    shirks = FILES["stub.cu"].replace("if (row < rows &&", "if ((rows < 1000 || cols < 500) && row < rows &&")
    found = check_answer(TRANSPOSE, shirks, seed=1)
    assert (found.score, found.shape, found.run.findings[0].kind) == (0, "rows = 1,024, cols = 768", "mismatch")


def test_work_that_the_estimates_sample_misses_is_not_taken_for_speed():
    one_block_does_all = """// block = 1024
    // grid = 97
    __global__ void k(const float* x, float* y, int rows, int cols) {
      if (blockIdx.x == 61)
        for (int i = threadIdx.x; i < rows * cols; i += 1024) y[i] = x[i % rows * cols + i / rows];
    }"""
    found = check_answer(TRANSPOSE, one_block_does_all, seed=1)
    assert (found.score, "sample missed" in found.reason) == (None, True)


def test_only_a_faster_answer_replaces_the_best_of_its_kind(naive):
    speed = naive.speed
    assert offer("c", speed, "first") is None
    assert offer("c", replace(speed, us=2 * speed.us), "slower").source == "first"
    assert offer("c", replace(speed, us=speed.us / 2), "faster").source == "first"
    assert offer("c", replace(speed, us=9 * speed.us, estimate=None), "measured") is None
    assert [(each.source, bool(each.model)) for each in bests_of("c")] == [("faster", True), ("measured", False)]
    assert json.loads(data_file("bests/c.json").read_bytes())["version"] == 1


@pytest.mark.parametrize("stored", ['{"version": 2, "bests": []}', '{"version": 1, "bests": [{"us": 1}]}', "[", ""])
def test_bests_that_cannot_be_read_are_kept(naive, stored):
    offer("c", naive.speed, "first")
    (path := data_file("bests/c.json")).write_text(stored)
    assert offer("c", naive.speed, "second") is None
    assert [each.read_text() for each in path.parent.glob("*.kept")] == [stored]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('ladder="transpose"', 'ladder="transposition"', "transposition"),
        ('"wide_tile"', '"widest"', "widest"),
        ('speed_at={"rows": 2048, "cols": 2048},', "", "needs ladder= and speed_at="),
    ],
)
def test_a_lecturers_mistake_in_a_challenge_is_named(tmp_path, old, new, words):
    (tmp_path / "own").mkdir()
    for name, text in FILES.items():
        (tmp_path / "own" / name).write_text(text.replace(old, new))
    with pytest.raises(ValueError, match=f"own/exercise.py.*{words}"):
        wb.check("own", FILES["stub.cu"], exercises=tmp_path)
