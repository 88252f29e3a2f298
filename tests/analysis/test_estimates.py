import itertools
import json
from dataclasses import replace

import numpy as np
import pytest
from timed_cases import cases_in, launch_of

import workbench as wb
from workbench.cli.main import main
from workbench.experiments.leaderboard import leaderboard_of
from workbench.system.cards import find_profile, save_profile, saved_path

CASES = {each["name"]: each for each in cases_in("developed_on")}
ADD = "__global__ void k(const float* x, float* y, int n) {{ int i = blockIdx.x * 256 + threadIdx.x; {} }}"


def estimate_of(name, **settings):
    source, keywords = launch_of(CASES[name])
    return wb.estimate(source, **keywords, **settings)


def estimate_body(body, blocks=64, n=64 * 256, **settings):
    return wb.estimate(ADD.format(body), grid=blocks, block=256, args=[wb.empty(n), wb.empty(n), n], **settings)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["developed_on", "held_out"])
def test_estimates_agree_with_an_h100(name):
    cases = cases_in(name)
    pairs = [(case, wb.estimate(source, **keywords)) for case in cases for source, keywords in [launch_of(case)]]
    factors = np.array([max(guess.us / case["us"], case["us"] / guess.us) for case, guess in pairs])
    ordered = [
        slow.us > fast.us
        for (a, slow), (b, fast) in itertools.permutations(pairs, 2)
        if a["family"] == b["family"] and a["us"] > 1.2 * b["us"]
    ]
    assert np.median(factors) <= 1.2
    assert np.mean(factors <= 2) >= 0.95
    assert np.mean(ordered) >= 0.95
    assert np.mean([guess.low_us <= case["us"] <= guess.high_us for case, guess in pairs]) >= 0.8
    assert np.median([guess.high_us / guess.low_us for _, guess in pairs]) <= 2


@pytest.mark.parametrize(
    ("name", "limit", "line"),
    [
        ("banks/stride32", "bank conflicts", 6),
        ("matmul256/by_row", "uncoalesced access", 5),
        ("histogram/global256", "atomics", 3),
        ("arithmetic/double_fma", "double arithmetic", 4),
        ("arithmetic/fast_sinf", "special functions", 4),
        ("one_warp/fma", "dependent instructions", 4),
        ("small_copy/n1024", "launch", None),
    ],
)
def test_the_limit_is_named_with_the_line_that_pays(name, limit, line):
    guess = estimate_of(name)
    assert guess.limit == limit
    assert sum(guess.parts.values()) == pytest.approx(guess.us)
    assert line is None or max(guess.lines, key=lambda each: guess.lines[each].get(limit, 0)) == line
    assert limit in wb.plots.where_time_goes(guess).headline


def test_a_loop_of_a_billion_rounds_is_leapt_over_and_counted():
    body = "float v = x[i]; for (int r = 0; r < {}; ++r) v = v * v + 1; y[i] = v;"
    short, long = (estimate_body(body.format(rounds)).us for rounds in ("n * 64", "n * 65536"))
    assert long / short == pytest.approx(1024, rel=0.01)


def test_a_triangle_of_loops_takes_half_a_square():
    body = "float v = 0; for (int a = 0; a < n; ++a) for (int b = 0; b < {}; ++b) v = v * v + x[0]; y[i] = v;"
    triangle, square = (estimate_body(body.format(end)).us for end in ("a", "n"))
    assert triangle / square == pytest.approx(0.5, rel=0.1)


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("y[i + 1] = 0;", "out-of-bounds"),
        ("for (int r = 0; r <= n; ++r) y[i] += x[r];", "out-of-bounds"),
        ("oops;", "compile"),
    ],
)
def test_a_kernel_that_faults_has_no_estimate_and_says_why(body, kind):
    guess = estimate_body(body)
    assert (guess.us, guess.low_us, guess.findings[0].kind) == (None, None, kind)
    assert kind in repr(guess)


def test_data_that_steers_a_kernel_is_used_and_widens_the_range():
    source = "__global__ void k(const int* at, float* y) { y[at[blockIdx.x * 256 + threadIdx.x]] = 1; }"
    in_order = np.arange(n := 1 << 20, dtype=np.int32)
    ordered, shuffled = (
        wb.estimate(source, grid=n // 256, block=256, args=[each, wb.empty(n)])
        for each in (in_order, np.random.default_rng(0).permutation(in_order))
    )
    assert shuffled.us > 2 * ordered.us
    assert "depends on what at holds" in shuffled.notes[0]
    assert shuffled.high_us / shuffled.low_us > (plain := estimate_of("banks/stride4")).high_us / plain.low_us


def test_an_operation_is_estimated_at_a_size_that_cannot_be_emulated():
    guess = wb.estimate("matmul", "shared_tiles", m=4096, n=4096, k=4096)
    assert guess.low_us < 15_245 < guess.high_us  # as recorded
    assert "time model does not know" in wb.estimate("matmul", "warpgroups", m=4096, n=4096, k=4096).reason


def test_other_cards_are_slower_and_marked_as_unchecked():
    h100, *others = (estimate_of("arithmetic/double_fma", card=each) for each in ("h100", "A100", "RTX 4090", "t4"))
    times = [each.us for each in (h100, *others)]
    assert times == sorted(times)
    assert ["never been checked" in "".join(each.notes) for each in (h100, *others)] == [False, True, True, True]


def test_a_saved_profile_is_found_by_its_name_or_its_file(monkeypatch):
    h100 = find_profile()
    slow = replace(h100, card=replace(h100.card, name="Lab card"), rates=replace(h100.rates, launch_us=100))
    save_profile(slow, path := saved_path("Lab card"))
    assert estimate_body("", card="lab card").us == estimate_body("", card=path).us > 100
    monkeypatch.setenv("WORKBENCH_CARD", str(path))
    assert estimate_body("").card == "a Lab card"
    stored = json.loads(path.read_text())
    for change, cause in (({"version": 2}, "newer"), ({"rates": stored["rates"] | {"dram_bytes": 0}}, "dram_bytes")):
        path.write_text(json.dumps(stored | change))
        with pytest.raises(ValueError, match=cause):
            estimate_body("")


@pytest.mark.parametrize(("settings", "words"), [({"card": "V9"}, "no card 'V9'"), ({"device": "cpu"}, "device")])
def test_a_wrong_call_is_refused_by_name(settings, words):
    with pytest.raises(ValueError, match=words):
        estimate_body("", **settings)


@pytest.mark.slow
def test_a_calibration_is_saved_and_its_range_holds_a_measured_time(gpu, tmp_path):
    assert main(["calibrate", "--out", str(tmp_path / "card.json")]) == 0
    assert find_profile(tmp_path / "card.json").card == gpu
    source, keywords = launch_of(CASES["banks/stride4"])
    guess, run = wb.estimate(source, **keywords, card=tmp_path / "card.json"), wb.launch(source, **keywords)
    assert guess.low_us < run.timing.median_us < guess.high_us
    said = " ".join(each.get_text() for each in wb.plots.where_time_goes(run).texts)
    assert f"Measured on {gpu.name}" in " ".join(said.split())


@pytest.mark.slow
def test_sizes_too_large_to_emulate_are_checked_smaller_and_keep_their_bugs():
    sizes = {"batch": 4096, "outputs": 6000, "device": "cpu"}
    results = wb.sweep("linear", "packed", inputs=[785, 788], **sizes)
    crashing, sound = results.rows
    assert (crashing["verdict"], crashing["estimate_us"], sound["verdict"]) == ("misaligned", None, "passed")
    assert (sound["time_us"], sound["counts_sampled"]) == (None, True)
    assert sound["estimate_low_us"] < sound["estimate_us"] < sound["estimate_high_us"]
    assert sound["warp_instructions"] > 4096 * 6000 * 788 / 32
    assert "checked smaller sizes" in repr(results)
    tuning = wb.tune("linear", ["naive", "tiled"], inputs=788, **sizes)
    assert (tuning.best["variant"], tuning.rows[-1]["tie"]) == ("tiled", False)


def test_a_run_that_was_not_inspected_still_has_its_place_on_the_roofline():
    source = "__global__ void k(float* x) { x[threadIdx.x] = x[threadIdx.x] * x[threadIdx.x] + 1; }"
    run = wb.launch(source, grid=1, block=32, args=[np.ones(32, np.float32)], inspect=False, device="cpu")
    assert "would reach about" in wb.plots.roofline(run).headline


@pytest.mark.parametrize(("condition", "rounds"), [("r < 400", 400), ("r % 64 == 0", 64), ("r % 256 == 255", 16)])
def test_a_branch_on_a_loop_s_counter_is_taken_as_often_as_it_would_be(condition, rounds):
    body = """float v = x[i];
    #pragma unroll 1
    for (int r = 0; r < {}; ++r) if ({}) for (int j = 0; j < 32; ++j) v = __sinf(v);
    y[i] = v;"""
    branching, plain = (
        estimate_body(body.format(*each), blocks=1024, n=1 << 18) for each in ((4096, condition), (rounds, "n"))
    )
    assert branching.lines[3]["special functions"] < 1.4 * plain.us
    assert branching.us > 0.85 * plain.us


def test_idle_blocks_do_not_hide_the_busy_ones():
    source = "__global__ void k(float* x) { if (blockIdx.x < 1024) for (int r = 0; r < 2000; ++r) *x = *x * *x + 1; }"
    fitting, oversized = (wb.estimate(source, grid=each, block=1024, args=[wb.empty(1)]) for each in (1024, 8192))
    assert oversized.overlaps(fitting)


def test_a_fence_does_not_keep_the_last_block_out_of_the_sample():
    assert estimate_body("y[i] = 1; __threadfence();", blocks=65).findings[0].kind == "out-of-bounds"


def test_a_fault_that_only_the_real_sizes_have_fails_the_run():
    naive = wb.operations["transpose"].variants[0].source.read_text()
    trapping = naive.replace(") {", ") { if (blockIdx.x > 200) __trap();", 1)
    results = wb.compare("transpose", "naive", sources={"naive": trapping}, rows=8000, cols=8000, device="cpu")
    assert (results.rows[0]["status"], results.rows[0]["estimate_us"]) == ("failed", None)
    assert leaderboard_of(results, measure=False).nbytes == 2 * 8000 * 8000 * 4
    assert "sizes that you asked for, in a sample" in wb.explore(results.runs["naive"])._html


def test_another_card_s_estimates_never_stand_beside_the_h100_s_recordings(monkeypatch):
    monkeypatch.setenv("WORKBENCH_CARD", "T4")
    results = wb.compare("matmul", "coalesced", device="cpu")
    assert (results.rows[0]["time_us"], results.rows[0]["estimate_card"]) == (None, "a T4")
    assert "profile of a T4" in "".join(each.get_text() for each in wb.plots.roofline(results).texts)
