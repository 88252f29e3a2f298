"""wb.compare, wb.sweep and wb.tune on a user's own kernel."""

import json

import numpy as np
import pytest
from own_kernels import BLOCK_SUMS, NAIVE, SCALE, TILED, block_sums_call, floats, product_call, scale_call

import workbench as wb


def verdicts(found, *names):
    return {tuple(row[name] for name in names): row["verdict"] for row in found.rows}


def test_the_tuner_tries_what_the_rule_allows_and_its_winner_can_be_launched(device):
    call = scale_call(block=[32, 64], defines={"PACK": [2, 8]})
    tuning = wb.tune(SCALE, **call, rule=lambda block, PACK: block * PACK <= 256, device=device)
    right = "timed" if device == "gpu" else "estimated"
    assert verdicts(tuning, "block_size", "PACK") == dict.fromkeys([(32, 2), (32, 8), (64, 2)], right)
    assert "The rule forbids 1 more, which were not tried." in tuning.notes
    assert tuning.launch["block"] == tuning.best["block_size"] == json.loads(tuning.to_json())["best"]["block_size"]
    assert wb.launch(**tuning.launch, args=call["args"], reference=np.multiply, device=device).ok


def test_with_no_reference_a_candidate_must_agree_with_the_call(device):
    source = SCALE.replace("i < first + PACK", "i < first + min(PACK, 2)").replace("out[i] =", "out[i % n] =")
    tuning = wb.tune(source, **scale_call(reference=None), PACK=[2, 4], device=device)
    assert (tuning.best["PACK"], tuning.rows[1]["verdict"]) == (2, "wrong")
    assert "differ from original" in tuning.rows[1]["reason"]


def test_a_crashing_candidate_costs_only_itself(device):
    source = "\n".join(["#define PAD 0", SCALE.replace("in[i]", "in[i + (PAD * 1ll << 36)]")])
    tuning = wb.tune(source, **scale_call(), pad=[1, 0], device=device)
    assert (tuning.best["PAD"], tuning.rows[1]["verdict"]) == (0, "crashed")


@pytest.mark.slow
def test_the_tuners_cache_knows_of_another_reference():
    tunings = [
        wb.tune(SCALE, **scale_call(70, reference=each), PACK=[2], device="cpu").rows[0]
        for each in (np.multiply, np.multiply, np.add)
    ]
    assert [(each["verdict"], each["cached"]) for each in tunings] == [
        ("estimated", False),
        ("estimated", True),
        ("wrong", False),
    ]


def test_compare_takes_further_versions_and_lists(device):
    results = wb.compare(NAIVE, sources={"tiled": TILED}, **product_call(), TILE=[8, 16], K=21, device=device)
    names = "original", "tiled TILE=8", "tiled TILE=16"
    assert verdicts(results, "variant", "K") == {(name, 21): "passed" for name in names}
    assert repr(results).startswith("3 of 3 versions match NumPy")


def test_a_sweep_of_a_run_finds_the_sizes_that_break_it(device):
    source = SCALE.replace("if (i < n) ", "if (first < n) ")
    results = wb.sweep(wb.launch(source, **scale_call(), device=device), n=range(5, 9), device=device)
    assert [row["n"] for row in results.rows if row["status"] == "passed"] == [6, 8]
    assert "inferred formulas" in results.runs["original", 5].notes[-1]


def test_a_reference_may_ask_for_the_block():
    def reference(x, block_size):
        return np.add.reduceat(x, range(0, len(x), block_size))

    results = wb.sweep(BLOCK_SUMS, **block_sums_call(block=[32, 64, 96], reference=reference), device="cpu")
    assert verdicts(results, "block_size") == {(32,): "passed", (64,): "passed", (96,): "mismatch"}


def test_results_that_cannot_be_checked_say_so():
    tuning = wb.tune(BLOCK_SUMS, **block_sums_call(block=[64, 32]), device="cpu")
    assert tuning.notes == ["sums is not checked where its shape is not that of original's."]


@pytest.mark.slow
def test_only_the_listed_blocks_are_tried():
    tuning = wb.tune(NAIVE, **product_call(16, block=[(16, 16), (32, 2)]), device="cpu")
    assert verdicts(tuning, "block_x", "block_y") == {(16, 16): "estimated", (32, 2): "estimated"}


def test_a_file_with_its_header_and_arguments_that_cannot_follow(tmp_path):
    (tmp_path / "pair.h").write_text("struct Pair { int count; const float* terms; };")
    (tmp_path / "add.cu").write_text("""#include "pair.h"
    __constant__ float bias;
    __global__ void add(Pair pair, const float* x, float* y, int n) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) y[i] = x[i] + pair.terms[pair.count - 1] + bias; }""")
    args = [wb.struct(np.int32(3), floats(3)), floats(40), wb.empty(40), 40]
    call = {"args": args, "symbols": {"bias": [5.0]}, "reference": lambda pair, x: x + pair[1][2] + 5}
    assert verdicts(wb.sweep(tmp_path / "add.cu", **call, n=[40, 301], device="cpu"), "n") == {
        (40,): "passed",
        (301,): "passed",
    }


@pytest.mark.parametrize(
    ("function", "more", "said"),
    [
        (wb.tune, {"n": [1, 2]}, "n is a size.*wb.sweep"),
        (wb.compare, {"n": [1, 2]}, "n is a size.*wb.sweep"),
        (wb.tune, {"rule": "PACK > 99"}, "allows none"),
        (wb.tune, {"rule": lambda tile: True}, "rule asks for tile"),
        (wb.tune, {"PACK": range(1, 200), "block": list(range(1, 200))}, "combinations, and the limit"),
    ],
)
def test_wrong_lists_are_refused(function, more, said):
    with pytest.raises(ValueError, match=said):
        function(SCALE, **scale_call() | more, device="cpu")


@pytest.mark.slow
def test_sizes_too_large_to_emulate_are_checked_smaller_and_estimated():
    results = wb.compare(TILED, **product_call(), M=2048, N=2048, K=2048, device="cpu")
    assert "checked smaller sizes" in repr(results)
    assert (results.rows[0]["verdict"], results.rows[0]["estimate_us"] > 500) == ("passed", True)
