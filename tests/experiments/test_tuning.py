import csv
import io
import json
import os
import signal

import psutil
import pytest
from support import SMALL, edited, rogue_convolutions, source_of

import workbench as wb
from workbench.core.card import HOPPER
from workbench.experiments.tuning.search import Search
from workbench.experiments.tuning.tuning import _ties
from workbench.experiments.tuning.verdicts import CandidateResult
from workbench.ops.choosing import kernels_of
from workbench.runner.pool import card_of
from workbench.runner.workspace import Workspace
from workbench.system.folders import cache_folder
from workbench.system.progress import ProgressMonitor, Stopped

XOR = {"batch": 4, "channels": 2, "filters": 2, "height": 1, "width": 1, "size": 1, "stride": 1, "pad": 0}
FEW = ["naive", "tiled", "streaming"]


@pytest.fixture(autouse=True)
def nothing_tuned_yet():
    for path in cache_folder().glob("tuning/*"):
        path.unlink()


def working(device):
    return "timed" if device == "gpu" else "estimated"


def verdicts(tuning, variant):
    return {row["verdict"] for row in tuning.rows if row["variant"] == variant} - {"skipped"}


def test_each_rogue_gets_its_own_verdict_and_every_good_one_is_measured(device):
    sources = rogue_convolutions() | {"unfinished": source_of("thread_per_output", "conv2d") + "{"}
    hanging, options = {"hanging": sources.pop("hanging")}, {"device": device, "block_tile": 32, **XOR}
    # Only the hang meets a short limit, so that no verdict depends on how fast this machine is.
    assert verdicts(wb.tune("conv2d", [], sources=hanging, timeout=0.2, block_size=32, **options), "hanging") == {
        "timed out"
    }
    tuning = wb.tune("conv2d", sources=sources, timeout=600, **options)
    assert [verdicts(tuning, name) for name in sources] == [{"crashed"}, {"wrong"}, {"does not compile"}]
    for variant in kernels_of(wb.operations["conv2d"]):
        expected = {working(device)}
        if variant.capability == HOPPER and device == "cpu":
            expected = set()
            assert all("no estimate" in row["reason"] for row in tuning.rows if row["variant"] == variant.name)
        elif variant.capability == HOPPER != card_of(device).capability:
            expected = {"refused"}
        assert verdicts(tuning, variant.name) == expected, variant.name
    assert tuning.complete
    assert wb.run("conv2d", **tuning.best, **XOR, device=device).ok
    assert all(row["reason"] and "\n" not in row["reason"] for row in tuning.rows)
    assert all((row["time_us"] is None) == (row["verdict"] != "timed") for row in tuning.rows)


def test_pack_sizes_are_tried_only_where_they_matter(device):
    tuning = wb.tune("linear", ["naive", "packed"], batch=2, inputs=18, outputs=5, device=device)
    found = {(row["variant"], row["pack_size"]): row["verdict"] for row in tuning.rows}
    good = working(device)
    assert found == {
        ("naive", None): good,
        ("packed", 1): good,
        ("packed", 2): good,
        ("packed", 4): "crashed",
        ("packed", 8): "crashed",
    }
    assert [row["pack_size"] for row in wb.tune("linear", "peeled", pack_size=[2], **SMALL, device=device).rows] == [2]


def test_refusals_and_implausible_launches_are_never_compiled():
    rows = wb.tune("conv2d", ["fully_connected", "thread_per_output"], **XOR | {"pad": 1}, device="cpu").rows
    assert {row["reason"] for row in rows if row["variant"] == "fully_connected"} == {"needs padding 0."}
    assert {row["block_size"] for row in rows if row["verdict"] == "skipped"} == {512, 1024}
    search = Search(
        wb.operations["matmul"], ["thread_per_row", "coalesced"], None, {"m": 16, "n": 4096, "k": 4096}, "cpu"
    )
    ((candidate, result),) = search._ruled_out()
    assert (candidate.variant.name, result.verdict) == ("thread_per_row", "skipped")


def test_when_nothing_works_it_says_so(device):
    tuning = wb.tune("linear", "packed", pack_size=[4, 8], inputs=13, outputs=5, device=device)
    assert tuning.best is None
    assert repr(tuning).startswith("No candidate works")
    assert repr(tuning).count("misaligned, line") == 2


def test_an_estimate_says_that_it_is_one_and_prefers_coalescing():
    tuning = wb.tune("matmul", ["thread_per_element", "coalesced"], tile=32, device="cpu")
    assert [row["variant"] for row in tuning.rows] == ["coalesced", "thread_per_element"]
    assert "is estimated to be fastest" in repr(tuning)


def test_clear_losers_are_dropped_early(gpu):
    rows = wb.tune("linear", ["naive", "skinny", "streaming"], device="gpu", cache=False).rows
    assert rows[0]["variant"] == "skinny"
    assert any("dropped after 3 repeats" in row["reason"] for row in rows)


@pytest.mark.parametrize(
    ("us", "spread", "tie"), [(100.5, 0, True), (103, 1, False), (103, 6, True), (150, 200, False)]
)
def test_a_difference_within_the_noise_is_a_tie(us, spread, tie):
    assert _ties(CandidateResult("timed", "", us, spread), CandidateResult("timed", "", 100, 1)) == tie


def test_the_cache_follows_source_and_shape(device):
    def cached(**changes):
        rows = wb.tune("linear", ["naive", "tiled"], device=device, **SMALL | changes).rows
        return {row["variant"] for row in rows if row["cached"]}

    assert [cached(), cached(), cached(outputs=41), cached(cache=False)] == [set(), {"naive", "tiled"}, set(), set()]
    assert cached(sources={"naive": edited("naive", "sum + float(b[output])", "b[output] + sum")}) == {"tiled"}


def test_an_own_operation_whose_reference_changes_is_verified_again():
    source = "__global__ void k(const float* x, float* y) { y[threadIdx.x] = 2 * x[threadIdx.x]; }"

    def verdict(reference):
        variants = [wb.Variant("only", source, lambda n: wb.Launch(grid=1, block=n))]
        own = wb.Operation(
            "own", sizes={"n": 8}, inputs={"x": "n"}, outputs={"y": "n"}, reference=reference, variants=variants
        )
        return wb.tune(own, device="cpu").rows[0]["verdict"]

    assert [verdict(lambda x: 2 * x), verdict(lambda x: 3 * x)] == ["estimated", "wrong"]


def test_an_interrupted_search_resumes(device):
    search, monitor = Search(wb.operations["linear"], FEW, None, SMALL, device), ProgressMonitor()
    entries = search.run(monitor)
    next(entries)
    monitor.stop.set()
    with pytest.raises(Stopped):
        list(entries)
    again = wb.tune("linear", FEW, device=device, **SMALL)
    assert (search.tuning.complete, again.complete) == (False, True)
    assert sum(row["cached"] for row in again.rows) == len(search.tuning.rows) == 1


def test_a_budget_ends_a_hang_and_charges_nobody():
    sources = {"hanging": rogue_convolutions()["hanging"]}
    tuning = wb.tune("conv2d", [], sources=sources, budget=0.5, timeout=600, device="cpu", **XOR)
    assert not tuning.complete
    assert {row["verdict"] for row in tuning.rows} == {"skipped"}
    assert "ran out" in tuning.notes[0]


def test_a_worker_that_is_killed_from_outside_is_not_the_candidates_fault(device):
    killed = []

    def kill_once(progress):
        if progress.stage == "Compiling" and not killed:
            killed.append(psutil.Process(workspace._worker._process.pid))
            os.kill(killed[0].pid, signal.SIGKILL)

    with Workspace(device, ProgressMonitor(kill_once)) as workspace:
        slow_to_compile = {"naive": source_of("naive") + f"// {os.urandom(8).hex()}"}
        search = Search(wb.operations["linear"], "naive", slow_to_compile, SMALL, device)
        assert search._confirmed(search._candidates[0], workspace).ok
    assert killed


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[: len(text) // 2],
        lambda text: "[]",
        lambda text: text.replace('"version": 1', '"version": 99'),
        lambda text: text.replace('"us": ', '"us": -'),
        lambda text: text.replace('"estimated"', '"great"'),
    ],
)
def test_a_damaged_cache_is_set_aside(damage):
    wb.tune("linear", "naive", device="cpu", **SMALL)
    (path,) = cache_folder().glob("tuning/*")
    path.write_text(damaged := damage(path.read_text()))
    tuning = wb.tune("linear", "naive", device="cpu", **SMALL)
    (kept,) = cache_folder().glob("tuning/*.kept")
    assert (kept.read_text(), tuning.rows[0]["cached"]) == (damaged, False)
    assert str(kept) in tuning.notes[0]
    assert json.loads(path.read_text())["version"] == 1


def test_names_stay_text():
    tuning = wb.tune("linear", [], sources={"=SUM(A1)": source_of("naive")}, device="cpu", **SMALL)
    assert next(csv.DictReader(io.StringIO(tuning.to_csv())))["variant"] == "'=SUM(A1)"
    assert json.loads(tuning.to_json())["rows"][0]["variant"] == "=SUM(A1)"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"variants": "dispatch_buggy"}, "is a rule"),
        ({"variants": []}, "variants is empty"),
        ({"sources": ["x"]}, "sources must be a dict"),
        ({"budget": 0}, "budget must be"),
        ({"pack_size": [3]}, "pack_size must be one of"),
        ({"inputs": [3, 4]}, "inputs must be a whole number"),
    ],
)
def test_a_wrong_call(options, message):
    with pytest.raises(ValueError, match=message):
        wb.tune("linear", device="cpu", **options)


@pytest.mark.parametrize("name", ["mine", "packed"])
def test_best_runs_the_source_that_won(name):
    sizes, fixed = {"batch": 2, "inputs": 13, "outputs": 5}, source_of("register_tiled")
    best = wb.tune("linear", [], sources={name: fixed}, device="cpu", **sizes).best
    assert best["source"] == fixed
    assert wb.run("linear", **best, **sizes).ok


def test_a_candidate_that_changes_an_input_is_wrong(device):
    source = edited(
        "naive", "sum + float(b[output]);", "sum + float(b[output]); if (output == 0 && sample == 0) *(float*)x = 77;"
    )
    (row,) = wb.tune("linear", [], sources={"spoils": source}, batch=1, inputs=3, outputs=1, device=device).rows
    assert (row["verdict"], "changed x" in row["reason"]) == ("wrong", True)


def test_a_shipped_kernel_that_the_emulator_cannot_wait_for_is_not_called_a_hang():
    (row,) = wb.tune("softmax", "serial_scan", rows=1, cols=300_000, block_size=256, timeout=0.2, device="cpu").rows
    assert (row["verdict"], row["reason"][:19]) == ("skipped", "too slow to emulate")
