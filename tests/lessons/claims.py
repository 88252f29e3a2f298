"""What each lesson's prose says, checked in its kernel once its last cell has run.

A function is named after its notebook, and is given that notebook's variables by name.
"""

import inspect
import re
from itertools import pairwise

import ipywidgets
import numpy as np
import pytest

import workbench as wb
from workbench.compiler.front_end import front_end

OUR_FAILURES = ("The workbench itself failed", "Check the view", "This run has nothing to show")


def check(lesson, variables, device):
    assert wb.device() == device
    claims = globals()[lesson]
    claims(*(variables[name] for name in inspect.signature(claims).parameters))
    used = {each.device for each in variables.values() if isinstance(each, wb.Run)}
    assert used <= {"cpu" if lesson == "hopper" else device}  # some of its mistakes would hang a card
    # A panel draws in the background, so what it shows need not be in any output.
    shown = repr(ipywidgets.Widget.get_manager_state())
    assert not [each for each in OUR_FAILURES if each in shown]


def faults(run):
    """On a GPU a cause may come with its symptom, which the emulator does not show."""
    return {finding.kind for finding in run.findings if finding.severity == "error"}


def estimated(guesses):
    assert all("H100" in each.card and each.us for each in guesses.values()), guesses
    return {name: each.us for name, each in guesses.items()}


def times(results):
    """Each kernel was right and timed on a GPU, or else has a recorded time."""
    for row in results.rows:
        assert row["time_us"], row
        assert row["recorded"] == (wb.device() == "cpu"), row
        assert row["status"] != "failed", row
    return {row["variant"]: row["time_us"] for row in results.rows}


def of_an_h100(results):
    """The prose ranks close times only for this card."""
    return all("H100" in row["card"] for row in results.rows)


def per_request(run, kind, unit):
    return getattr(run.counters, f"{kind}_{unit}") / getattr(run.counters, f"{kind}_requests")


def occupancy(run):
    return int(re.search(r"(\d+)%", wb.plots.occupancy(run).headline)[1])


def start(panel):
    first = panel.run().wait()
    assert first.ok
    assert (first.device, first.timing is not None) == (wb.device(), wb.device() == "gpu")
    panel._controls.variant.value = "packed"
    assert panel.run().wait().findings[0].kind == "misaligned"
    panel._controls.sizes["inputs"].value = "788"
    assert panel.run().wait().ok
    assert 'alt="packed takes' in panel._explorer._html


def threads_and_guards(called, rounded_down, rounded_up, surplus, printed, table, striding):
    assert [each.tolist() for each in called.arrays] == [[0, 1, 2, 3] * 3, list(range(12))]
    assert np.flatnonzero(np.isnan(rounded_down.arrays[1])).tolist() == [96, 97, 98, 99]
    assert faults(rounded_down) == {"mismatch"}
    assert (rounded_up.findings[0].kind, rounded_up.findings[0].block) == ("out-of-bounds", (3, 0, 0))
    assert (rounded_up.findings[0].thread, surplus[-1].variables["i"]) == ((4, 0, 0), 100)
    assert "The last three squares: [9409. 9604. 9801.]" in printed, printed
    assert np.isnan(table.arrays[0]).tolist() == [[col >= 24 for col in range(44)]] * 20
    assert striding.ok
    assert wb.plots.threads(striding, "c").headline.startswith("64 of 64 threads")


def the_785_crash(witnesses, starts, rounded, lengths, origin, fixes, larger):
    failed = {shape: run for shape, run in witnesses.items() if not run.ok}
    assert list(failed) == [(785, 6000), (13, 10084), (785, 168)]
    assert all("chose packed" in run.notes[0] and "misaligned" in faults(run) for run in failed.values())
    assert not any("chose packed" in witnesses[shape].notes[0] for shape in [(13, 50), (785, 164), (785, 6001)])
    assert all(faults(run) == ({"misaligned"} if first % 4 else set()) for first, run in starts.items())
    assert rounded.findings[0].kind == "misaligned"
    for row in lengths.rows:
        quiet = (row["inputs"], row["pack_size"]) == (788, 8)
        assert row["verdict"] == (
            "mismatch" if quiet else "misaligned" if row["inputs"] % row["pack_size"] else "passed"
        )
    assert {(each.buffer, each.index) for each in origin.reads if each.index >= 788} == {
        (name, 788 + past) for name in "xw" for past in range(4)
    }
    assert max(took := estimated(larger), key=took.get) == "tiled"
    assert all(larger["padded_rows"].overlaps(larger[name]) for name in ("peeled", "dispatch_fixed"))
    took = times(fixes)
    if of_an_h100(fixes):
        assert all(took["tiled"] < took[fix] < took["dispatch_fixed"] for fix in ("padded_rows", "peeled"))


def coalescing(strided, guesses, sectors_of_x, by_thread, by_warp, matvec_times, reds):
    sectors = {stride: per_request(run, "global_load", "sectors") for stride, run in strided.items()}
    assert sectors == {1: 4, 2: 8, 4: 16, 8: 32, 32: 32}
    took = estimated(guesses)
    assert took[1] < took[2] < took[4] < took[8] < 5 * took[1]
    assert guesses[8].limit == "uncoalesced access"
    *tidy, anywhere = sectors_of_x.values()
    assert tidy == [4, 4, 5]
    assert anywhere > 28
    assert wb.plots.coalescing(by_thread, buffer="a").headline.startswith("32 sectors")
    assert wb.plots.coalescing(by_warp, buffer="a").headline.startswith("4 sectors")
    took = times(matvec_times)
    assert took["warp_per_output"] < took["thread_per_output"]
    assert reds.arrays[1].tolist() == reds.arrays[0][:, 0].tolist()
    assert per_request(reds, "global_load", "sectors") == 12


def shared_memory_and_banks(ranked, naive, tiled, strided, transposes, conflicted):
    assert all(run.ok for run in [*ranked.values(), naive, tiled, *strided.values()])
    assert [run.counters.global_load_requests for run in ranked.values()] == [4 + 4 * 128, 4]
    assert per_request(ranked["shared"], "shared_load", "wavefronts") == 1
    assert [per_request(run, "global_store", "sectors") for run in (naive, tiled)] == [32, 4]
    for stride, run in strided.items():
        assert run.counters.shared_load_wavefronts == (np.gcd(stride, 32) if stride else 1)
    assert [per_request(tiled, kind, "wavefronts") for kind in ("shared_store", "shared_load")] == [1, 32]
    assert conflicted.limit == "bank conflicts"
    direct, staged, padded = times(transposes).values()
    if of_an_h100(transposes):
        assert direct - staged > staged - padded > 0


def races_and_barriers(once, passed, plain, atomic, writes, reordered, branched, spread):
    assert all("race" in faults(run) for run in (once, passed[2], plain, spread[2]))
    assert all(run.ok for run in (passed[1], atomic, spread[1]))
    assert plain.arrays[1][0] < 100
    assert atomic.arrays[1][0] == 1000
    assert (len(writes), {each.value for each in writes}) == (1000, {1})
    totals = [run.arrays[1][0] for run in reordered if run.ok]
    assert totals == pytest.approx([totals[0]] * 5, rel=1e-5)
    assert len(set(totals)) > 1
    assert "barrier" in faults(branched)
    assert wb.plots.race(spread[2]).headline.startswith("Two blocks")


def reductions_and_softmax(trees, shuffled, sums, waiting, by_length, short_sighted, confident):
    divergent, sequential = (run.counters for run in trees.values())
    assert all(run.ok for run in trees.values())
    assert divergent.flops == sequential.flops
    assert divergent.warp_instructions > sequential.warp_instructions
    assert divergent.active_lanes < sequential.active_lanes
    assert shuffled.arrays[1][:8].tolist() == [sum(range(lane, 32, 8)) for lane in range(8)]
    took = times(sums)
    assert took["atomic"] > 10 * took["divergent_tree"]
    if of_an_h100(sums):
        assert took["sequential_tree"] == pytest.approx(took["divergent_tree"], rel=0.1)
    assert waiting.limit == "latency"
    assert list(short_sighted.missed) == [("x", 256)]
    assert [run.arrays[1].sum() for run in by_length.values()] == pytest.approx([1, 1, 2, 4], rel=1e-4)
    assert [run.ok for run in by_length.values()] == [True, True, False, False]
    assert set(np.nan_to_num(confident.arrays[1], nan=-1).tolist()) == {-1, 0}


def scan_and_histogram(values, counted, scans, totals, filtered, direct, private, merging, timed):
    assert values.tolist() == list(range(1, 17))
    assert min(counted.runs, key=lambda name: counted.runs[name].counters.flops) == "work_efficient"
    took = times(scans)
    if of_an_h100(scans):
        assert took["coarsened"] < took["naive"] < took["work_efficient"]
    assert totals.tolist() == [1, 1, 2, 3, 3, 3, 4, 5]
    assert (filtered.findings[0].kind, filtered.findings[0].buffer) == ("out-of-bounds", "kept")
    assert (direct, private, merging) == (16384, 16384, 4 * 16)
    assert all(row["status"] == "passed" for row in timed.rows)
    took = {(row["variant"], row["n"]): row["time_us"] or row["estimate_us"] for row in timed.rows}
    assert 1 / 3 < took["naive", 10_007] / took["privatised", 10_007] < 3
    assert took["naive", 2**24] > 3 * took["privatised", 2**24]


def the_matmul_ladder(by_row, by_column, tiled, squared, loads_per_term, guesses, ladder, little):
    assert all(run.ok for run in [by_row, by_column, *tiled.values(), *squared.values()])
    assert [2 * per_request(run, "global_load", "sectors") for run in (by_row, by_column)] == [32 + 1, 1 + 4]
    for tile, run in tiled.items():
        assert run.counters.global_load_requests * tile == by_column.counters.global_load_requests
        assert run.counters.shared_load_requests == 2 * 64**3 / 32
    assert loads_per_term == {side: 2 / side for side in (1, 2, 4, 8)}
    assert all(1.3 < before / after < 2.5 for before, after in pairwise(estimated(guesses).values()))
    if ladder.runs["tensor_cores"].status != "refused" or wb.device() == "cpu":
        first, tiles, *later = (before / after for before, after in pairwise(times(ladder).values()))
        assert tiles < 32 / 4
        assert not of_an_h100(ladder) or first > max(tiles, *later)
    took = times(little)
    assert max(took, key=took.get) == "register_tiles"


def convolution(smoothed, last, padded, times_over, strided, counted, per_product, real):
    assert (smoothed.findings[0].kind, smoothed.findings[0].buffer) == ("out-of-bounds", "x")
    assert (last.line, last.variables["i"], last.variables["j"]) == (smoothed.findings[0].line, 0, 0)
    assert all(run.ok for run in [padded, strided, *counted.runs.values()])
    assert 7 < times_over <= (4 + 6 * 5) / 4
    assert strided.outputs["y"].shape == (1, 1, 5, 7)
    assert all(run.inspected == "full" for run in counted.runs.values())
    assert per_product["atomics"] > per_product["thread_per_output"] > per_product["implicit_gemm"]
    took = times(real)
    assert took["atomics"] > took["thread_per_output"] > max(took["implicit_gemm"], took["im2col"])


def timing_occupancy_and_the_roofline(
    stopwatch_us, small, large, adding, bytes_each, fusion, narrow, wide, light, heavy, products, guesses
):
    assert stopwatch_us > 100 * small["time_us"]
    assert large["gb_per_s"] > 3 * small["gb_per_s"]
    times(adding)
    share = re.fullmatch(r"Memory allows .* reaches (\d+)%", wb.plots.roofline(adding).headline)
    assert int(share[1]) > 80
    assert bytes_each == {"separate": 20, "fused": 16}
    took = times(fusion)
    assert took["fused"] < took["separate"]
    assert all(run.ok for run in (narrow, wide, light, heavy))
    assert "limited by shared memory" in wb.plots.occupancy(narrow).headline
    assert occupancy(narrow) < occupancy(wide)
    assert occupancy(heavy) < occupancy(light) or not front_end().assembles  # the prose says that clang cannot show it
    took = times(products)
    assert took["warp_tiles"] < took["coalesced"]
    assert wb.plots.roofline(products).headline.startswith("Plain arithmetic")
    assert estimated(guesses)["warp_tiles"] < guesses["coalesced"].us
    assert guesses["coalesced"].limit == "L1 cache"
    if wb.device() == "cpu":
        assert all(guess.low_us < took[name] < guess.high_us for name, guess in guesses.items())


def tuning_and_training(tuning, honest, searches, gradient, training, answers, labels, crashed):
    working = dict.fromkeys(honest, "timed" if wb.device() == "gpu" else "estimated")
    verdicts = {row["variant"]: row["verdict"] for row in tuning.rows}
    assert verdicts == working | {"alpha": "crashed", "beta": "timed out", "gamma": "wrong"}
    assert [search.best["variant"] for search in searches.values()] == ["streaming", "tiled"]
    assert faults(gradient) == {"mismatch"}
    assert gradient.arrays[2].min() < 0
    assert training.ok
    assert answers.tolist() == labels.tolist()
    assert training.losses[20] == pytest.approx(np.log(2), abs=0.02)
    assert np.log(1 + 1 / np.e) < training.losses[-1] < 0.4
    assert (crashed.layer, crashed.findings[0].kind) == (0, "misaligned")


def the_bug_gallery(gallery, photograph, odd_length, product, stretched, tested):
    exhibits = [gallery.names[number - 1] for number in (10, 22, 25, 27)]
    assert exhibits == ["square_only", "carved_double", "missing_second_barrier", "index_overflow"]
    kinds = [run.findings[0].kind for run in (photograph, odd_length, product, stretched, gallery.wait())]
    assert kinds == ["mismatch", "misaligned", "race", "out-of-bounds", "misaligned"]
    assert "x[-" in stretched.findings[0].message
    assert [name for name, run in tested.items() if not run.ok] == ["random"]
