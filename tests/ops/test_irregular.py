"""The ladders whose data decides what threads do, on inputs that random ones would not show."""

import numpy as np
import pytest
from support import edited, request_for, sampled

import workbench as wb
from workbench.ops.jobs import build_job
from workbench.ops.problem import Problem
from workbench.runner.replay import inspect_sample


def rungs(name):
    return sampled([each.name for each in reversed(wb.operations[name].variants)], type)


def output_of(name, variant, device, **keywords):
    run = wb.run(name, variant, device=device, inspect=device == "cpu", **keywords)
    assert (run.status, run.findings) == ("passed", []), run
    return run.outputs["y"].tolist()


@pytest.mark.parametrize("variant", rungs("sort"))
def test_a_sort_of_extremes_and_repeats(device, variant):
    x = np.random.default_rng(0).choice([-(2**31), -1, 0, 255, 256, 2**31 - 1], 2100)
    assert output_of("sort", variant, device, arrays={"x": x}) == sorted(x)


@pytest.mark.parametrize("variant", rungs("spmv"))
def test_a_sparse_matrix_with_empty_rows_at_both_ends_and_a_long_one(device, variant):
    arrays = {"starts": [0, 0, 2, 2, 602, 602], "columns": [0, 2] + [1] * 600, "values": [1] * 602, "x": [1, 2, 4]}
    assert output_of("spmv", variant, device, arrays=arrays, rows=5) == [0, 5, 0, 1200, 0]


@pytest.mark.parametrize("variant", rungs("spmv"))
def test_a_long_row_of_equal_terms_may_round_one_way(device, variant):
    arrays = {"starts": [0, 4000], "columns": [0] * 4000, "values": [0.1] * 4000, "x": [1]}
    assert output_of("spmv", variant, device, arrays=arrays, rows=1) == [pytest.approx(400, rel=1e-3)]


def test_starts_that_describe_no_matrix_are_a_wrong_call():
    with pytest.raises(ValueError, match="starts must rise from 0 to the number of nonzeros, 2"):
        wb.run("spmv", "thread_per_row", arrays={"starts": [0, 1], "values": [1, 2]}, rows=1, device="cpu")


@pytest.mark.parametrize("variant", rungs("matvec_int4"))
def test_weights_are_packed_lowest_first(device, variant):
    arrays = {"w": [[0xFFFFF90F]], "scales": [[0.5]], "x": [1, 10, 100]}
    assert output_of("matvec_int4", variant, device, arrays=arrays) == [0.5 * (7 - 80 + 100)]


@pytest.mark.parametrize("variant", rungs("stencil"))
def test_a_stencil_is_not_flipped(device, variant):
    arrays = {"x": [[1, 2], [3, 4]], "w": [[0, 0, 0], [0, 0, 1], [0, 10, 0]]}
    assert output_of("stencil", variant, device, arrays=arrays) == [[32, 40], [4, 0]]


@pytest.mark.slow
def test_a_sample_does_not_blame_a_launch_for_what_earlier_blocks_never_wrote():
    guess = wb.estimate("sort", "digits", n=1 << 20)
    assert (guess.us, [each.kind for each in guess.findings]) == (None, ["unsupported"])
    assert "scatter depends on what an earlier launch puts in counts" in guess.reason
    request = request_for("sort", "one_bit", n=1 << 22)
    assert not inspect_sample(build_job(request, Problem(request.operation, request.values).contents)).findings


@pytest.mark.slow
def test_a_sample_still_finds_a_later_launchs_own_fault():
    source = edited("balanced", "atomicAdd(&y[row]", "atomicAdd(&y[row + rows]", "spmv")
    guess = wb.estimate("spmv", "balanced", source=source, rows=1 << 16, nonzeros=1 << 18)
    assert [each.kind for each in guess.findings] == ["out-of-bounds"]


@pytest.mark.slow
def test_a_small_job_whose_launches_steer_each_other_is_run_whole_for_its_estimate():
    guess = wb.estimate("sort", "digits", n=300)
    assert (guess.reason, guess.us > 0) == (None, True)


def test_a_value_that_a_selection_passes_over_does_not_reach_an_element():
    origin = wb.run("scan", "single_pass", n=1100, block_size=64, device="cpu").explain("y", 3)
    assert sorted(each.index for each in origin.reads) == [0, 1, 2, 3]
