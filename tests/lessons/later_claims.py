"""What the prose says from lesson 13 on. `check` in claims.py calls these as it does its own."""

import json
import re
import shutil
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from lessons.claims import faults, of_an_h100, per_request, times

import workbench as wb

RECORDINGS = Path(__file__).parents[1] / "agreement"


def recorded(folder):
    return {case["name"]: case for case in json.loads((RECORDINGS / folder / "cases.json").read_bytes())}


def a_whole_program(Out, x, timelines):
    short_copy, late, timed = (each for each in Out.values() if isinstance(each, wb.ProgramRun))
    assert short_copy.stdout.startswith("y[0] = 3\ny[249] = 3\n")
    assert short_copy.stdout.count("= 3\n") == 2
    assert "count of elements" in repr(short_copy)
    reported = [said != "no error" for said in re.findall(r": +(.*)", late.stdout)]
    assert reported == [True, False, False, False, True, True], late.stdout
    assert faults(late) == {"launch", "misaligned"}
    assert (timed.ok, timed.findings) == (True, [])
    copy_in, kernel, copy_out = map(float, re.findall(r"(\d+) us", timed.stdout))
    assert min(copy_in, copy_out) > 2 * kernel > 0
    assert x.tolist() == [256, 512, 3, 4]
    serial, overlapped = timelines.values()
    assert 1.3 < serial.max() / overlapped.max() < 2
    assert overlapped[1, 0, 1] > overlapped[0, 2, 0], "a chunk goes out while the next comes in"
    assert (overlapped[1:, 0, 0] >= overlapped[:-1, 0, 1]).all(), "the copies in take turns"
    assert (overlapped[:, 1:, 0] >= overlapped[:, :-1, 1]).all(), "a chunk's steps keep their order"


def finding_a_wrong_answer(smeared, blurred, image, origin, spread, steps, poisoned):
    wrong = ~np.isclose(smeared.arrays[1], blurred(image))
    assert (wrong.sum(), wrong[1:, 0].all(), wrong[:-1, -1].all()) == (22, True, True)
    assert smeared.explain("y", (4, 0)).missed == []
    assert origin.summary.startswith("c[3, 5] never used b[8:24, 5]")
    assert np.isclose(spread.arrays[1], spread.arrays[0].std(axis=1)).tolist() == [True, False, True]
    assert (steps[-1].variables["total"], list(steps[-1].lanes("mean")[:3])) == (11, [4, 2, 5])
    known = (step for step in poisoned.steps() if "sum" in step.variables)
    lanes = dict.fromkeys(tuple(np.flatnonzero(np.isnan(step.lanes("sum")))) for step in known)
    assert list(lanes)[:2] == [(20,), (4, 20)]
    assert np.isnan(poisoned.arrays[1][0])


def number_formats_and_tensor_cores(narrowed, summed, products, by_length, cures):
    _, as_half, as_bfloat = (each.astype(float).tolist() for each in narrowed.arrays)
    assert as_half == [pytest.approx(1.001, abs=1e-4), 785, np.inf, 0]
    assert as_bfloat == [1, 784, pytest.approx(1e5, rel=2**-8), pytest.approx(1e-8, rel=2**-8)]
    assert [(run.ok, float(run.arrays[1][-1])) for run in summed.values()] == [(False, 256), (True, 1000)]
    assert all(run.ok for run in (*products.values(), *cures.values()))
    by_lanes, by_tiles = (run.counters.warp_instructions for run in products.values())
    assert by_lanes > 20 * by_tiles
    assert [faults(run) for run in by_length.values()] == [set(), {"misaligned"}, {"misaligned"}, set()]
    assert "8 past a multiple of 16" in by_length[788].findings[0].message
    narrow, padded = cures.values()
    assert narrow.arrays[1].tolist() == padded.arrays[1].tolist()
    assert [run.counters.global_load_requests for run in (narrow, padded)] == [4 * 25, 4 * 4]


def layernorm_and_attention(errors, norms, origin, orders, rounds, ladder):
    assert errors[0] < 1e-5 < errors[2] < 0.01 < errors[3], errors
    assert not errors[4] < 0.5  # it may be NaN
    by_thread, by_block, in_registers = times(norms).values()
    if of_an_h100(norms):
        assert by_thread / by_block > 3 > by_block / in_registers > 1
        assert int(re.search(r"(\d+)%", wb.plots.roofline(norms).headline)[1]) > 75
    read = {name: sorted(each.index for each in origin.reads if each.buffer == name) for name in "qkv"}
    assert read == {"q": list(range(72, 80)), "k": list(range(80)), "v": list(range(3, 80, 8))}
    assert [run.ok for run in orders.values()] == [True, False]
    assert [(each["peak"], each["share"]) for each in rounds] == [(1, 1), (2, 1), (3, 1)]
    if all("H100" in (row["card"] or "") for row in ladder.rows):  # an older card refuses the last rung
        online, tiles, tensor_cores = (slower / faster for slower, faster in pairwise(times(ladder).values()))
        assert 1 < online < min(tiles, tensor_cores)
        assert tiles * tensor_cores > 20


def irregular_work(in_place, loads, stencils, sparse, lengths, passes, scattered, sorts):
    assert [faults(run) for run in in_place.values()] == [set(), {"race"}]
    assert re.search(r"Two blocks race for .*\[6[34]\]", wb.plots.race(in_place[128]).headline)
    assert loads["naive"] > loads["shared_tile"] > loads["in_registers"]
    if of_an_h100(stencils):
        taken = times(stencils)
        assert taken["shared_tile"] > taken["naive"] > taken["in_registers"]
    assert (lengths.mean(), np.median(lengths) < 8, lengths.max() > 160) == (16, True, True)
    by_thread, by_warp, balanced = (run.counters for run in sparse.values())
    assert by_thread.active_lanes < 10 < by_warp.active_lanes < balanced.active_lanes
    assert by_thread.global_load_requests > by_warp.global_load_requests > balanced.global_load_requests
    assert all((np.diff(keys >> bit & 1) >= 0).all() for bit, keys in enumerate(passes))
    assert all((np.diff(passes[-1][passes[-1] >> 2 == half]) < 0).any() for half in (0, 1))
    digits, staged = (run.counters.global_store_sectors for run in scattered.runs.values())
    assert digits > 2 * staged
    if of_an_h100(sorts):
        assert times(sorts)["digits"] > times(sorts)["staged"]


def hopper(copied, origin, miscounted, pitched, rungs, columns, staged):
    assert copied["right"].findings == []
    assert [each.index for each in origin.reads] == [37, 101, 165, 229]
    said = ["expects only 64 more", "for ever", "still on its way"]
    assert all(words in run.findings[0].message for words, run in zip(said, miscounted.values(), strict=True))
    assert [faults(run) for run in pitched.values()] == [set(), {"misaligned"}, set()]
    assert "3,140 bytes" in pitched[785].findings[0].message
    assert all(run.ok for run in rungs.values())
    assert rungs["tensor_cores"].counters.warp_instructions > 2 * rungs["warpgroups"].counters.warp_instructions
    counted = [(run.counters.shared_load_wavefronts, run.counters.shared_store_wavefronts) for run in columns.values()]
    assert counted == [(8, 8), (1, 8)]
    assert [faults(run) for run in staged.values()] == [set(), {"race"}]


def leaving_the_workbench(program, broken, counted, metrics, fooled, x, checks):
    assert (program.ok, program.stdout, program.findings) == (True, "no error, 0 wrong\n", [])
    assert bool(shutil.which("./lesson19")) == bool(shutil.which("nvcc"))
    found = [(run.findings[0].kind, run.findings[0].buffer == "tile") for run in broken.values()]
    assert found == [("out-of-bounds", False), ("race", True), ("uninitialized", False), ("race", False)]

    basics, breadth = recorded("basics"), recorded("breadth")
    caught = ("missing_guard", "missing_barrier", "accumulate_into_unwritten")
    assert [basics[name]["fault"]["from"] for name in caught] == ["memcheck", "racecheck", "initcheck"]
    missed = ("shift_in_place", "barrier_between_blocks", "shared_tail_unwritten", "local_index_past_end")
    assert [breadth[name]["sanitizer"] for name in (*missed, "barrier_skipped_by_a_warp")] == [{}] * 5
    assert {name: getattr(counted.counters, name) for name in metrics} == basics["transpose32_pad0"]["counters"]
    assert all(f'"{theirs}": "{ours}"' in (RECORDINGS / "record.py").read_text() for ours, theirs in metrics.items())
    assert (per_request(counted, "global_load", "sectors"), per_request(counted, "shared_load", "wavefronts")) == (
        4,
        32,
    )

    assert (faults(fooled), fooled.arrays[1].tolist()) == ({"mismatch"}, x.T.tolist())
    assert ["is_contiguous" in each for each in checks] == [False, True, False]
