import re

import numpy as np
import pytest
from support import SMALL, edited, errors, line_of, request_for, sampled, source_of

import workbench as wb
from workbench.compiler.kernel import compile_kernel
from workbench.core.card import EMULATED
from workbench.ops.catalogue.linear import LINEAR
from workbench.ops.choosing import resolve
from workbench.ops.jobs import program_of, refusal
from workbench.ops.sizes import checked_values

PACKED_LOAD = line_of(source_of("packed"), "reinterpret_cast")
SOUND = [variant.name for variant in LINEAR.variants if not variant.fault]


def test_785_crashes_and_the_next_run_at_788_passes(device):
    crash = wb.run("linear", "packed", batch=16, inputs=785, outputs=6000, pack_size=4, device=device)
    assert (crash.status, crash.device, crash.timing) == ("failed", device, None)
    assert errors(crash) == [("misaligned", PACKED_LOAD)]
    finding = crash.findings[0]
    assert (finding.buffer, finding.block, finding.thread) == ("w", (0, 0, 0), (4, 0, 0))
    assert "w[785] (row 1, column 0), address 0x" in finding.message
    assert finding.count == 6000 * 3 // 4 * 4

    cure = wb.run("linear", "packed", batch=16, inputs=788, outputs=6000, pack_size=4, device=device)
    assert cure.ok, cure
    assert (cure.timing is not None) == (device == "gpu")
    x, w, b = (cure.inputs[name] for name in "xwb")
    np.testing.assert_allclose(cure.outputs["y"], x @ w.T + b, atol=1e-3)


@pytest.mark.parametrize(
    ("inputs", "outputs", "kernel"),
    [
        (13, 50, "tiled"),
        (785, 164, "tiled"),
        (785, 6001, "register_tiled"),
        (785, 168, "packed"),
        (13, 10084, "packed"),
    ],
)
def test_the_buggy_dispatch_fails_where_it_reaches_the_packed_kernel(device, inputs, outputs, kernel):
    run = wb.run("linear", "dispatch_buggy", inputs=inputs, outputs=outputs, device=device)
    assert run.notes[0].startswith(f"dispatch_buggy chose {kernel}: inputs × outputs = {inputs * outputs:,}")
    assert errors(run) == ([("misaligned", PACKED_LOAD)] if kernel == "packed" else [])


@pytest.mark.parametrize(("inputs", "kernel"), [(13, "register_tiled"), (16, "packed")])
def test_the_fixed_dispatch_packs_only_whole_rows(device, inputs, kernel):
    run = wb.run("linear", "dispatch_fixed", inputs=inputs, outputs=10084, device=device)
    assert run.ok, run
    assert f"chose {kernel}:" in run.notes[0]


@pytest.mark.parametrize(
    ("variant", "pack_size"),
    sampled(
        [(v, size) for v in [*SOUND, "auto"] for size in (4, 1, 2, 8)],
        lambda case: case if case[0] == "peeled" else case[0] == "padded_rows",
    ),
)
def test_sound_variants_pass_ragged_sizes(device, variant, pack_size):
    for batch, inputs, outputs in [(1, 1, 1), (3, 7, 5), (17, 33, 63), (65, 18, 129), (2, 47, 65)]:
        sizes = {"batch": batch, "inputs": inputs, "outputs": outputs, "pack_size": pack_size}
        run = wb.run("linear", variant, device=device, **sizes)
        assert run.ok, (sizes, run)
        assert not run.findings


@pytest.mark.parametrize("variant", ["packed", "buffer_rounded"])
@pytest.mark.parametrize("pack_size", [1, 2, 4, 8])
def test_the_faulty_variants_fail_exactly_where_packs_do_not_divide_rows(device, variant, pack_size):
    for inputs in (16, 17, 18, 20):
        run = wb.run("linear", variant, batch=2, inputs=inputs, outputs=5, pack_size=pack_size, device=device)
        assert run.ok == (inputs % pack_size == 0), (inputs, run)


def test_rounding_the_buffers_exposes_the_silent_bug(device):
    sizes = {"batch": 3, "inputs": 20, "outputs": 5, "pack_size": 8, "device": device}
    assert errors(wb.run("linear", "packed", **sizes))[0] == ("out-of-bounds", PACKED_LOAD)
    assert errors(wb.run("linear", "buffer_rounded", **sizes)) == [("mismatch", None)]


@pytest.mark.parametrize("variant", ["packed", "padded_rows", "peeled"])
def test_pack_size_sets_the_width_of_the_loads(variant):
    def vector_loads(pack_size):
        program = program_of(request_for("linear", variant, pack_size=pack_size))
        ptx = compile_kernel(program, "linear", "compute_80").ptx
        return set(re.findall(r"ld\.global\.(v\d)\.[fb]32[^\]]*?(\+16)?\]", ptx))

    assert [vector_loads(size) for size in (1, 2, 4)] == [set(), {("v2", "")}, {("v4", "")}]
    assert vector_loads(8) == {("v4", ""), ("v4", "+16")}


def test_the_source_that_runs_is_the_source_given(device):
    run = wb.run("linear", "naive", source=edited("naive", "sum + float(b[output])", "2.5f"), device=device, **SMALL)
    assert errors(run) == [("mismatch", None)]
    assert (run.outputs["y"] == 2.5).all()
    assert run.timing is None


def test_given_arrays_set_the_sizes_and_do_not_change(device):
    arrays = {"x": np.array([[1.0, 2, 3]]), "w": [[1, 0, 0], [1, 1, 1]], "b": np.array([10, 20], np.float32)}
    run = wb.run("linear", arrays=arrays, device=device)
    assert run.outputs["y"].tolist() == [[11, 26]]
    assert arrays["x"].dtype == np.float64


def test_the_seed_decides_the_inputs():
    first, again, other = (wb.run("linear", seed=seed, device="cpu", **SMALL).inputs["x"] for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()
    assert ((np.abs(first) >= 0.5) & (np.abs(first) < 1)).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"operation": "lineer"}, "choices are: linear"),
        ({"variant": "fast"}, r"packed \(faulty\)"),
        ({"inputs": -1}, "inputs must be from 1"),
        ({"inputs": 7.5}, "whole number"),
        ({"pack_size": 3}, "one of 1, 2, 4, 8"),
        ({"width": 3}, "batch, inputs, outputs, pack_size"),
        ({"device": "tpu"}, "auto, gpu, cpu"),
        ({"timeout": 0}, "positive"),
        ({"seed": -1}, "seed"),
        ({"arrays": [1]}, "dict of inputs"),
        ({"arrays": {"b": [1j]}}, "real numbers"),
        ({"arrays": {"x": np.ones((2, 3)), "w": np.ones((3, 5))}}, r"w\[outputs, inputs\] has shape"),
        ({"arrays": {"q": [1]}}, "x, w, b"),
        ({"arrays": {"x": np.ones((2, 3))}, "inputs": 4}, r"needs \(2, 4\)"),
    ],
)
def test_a_wrong_call_names_the_choices(arguments, message):
    with pytest.raises(ValueError, match=message):
        wb.run(**{"operation": "linear"} | arguments)


@pytest.mark.slow
def test_a_job_too_large_for_the_emulator_is_refused_before_it_starts():
    run = wb.run("linear", batch=256, inputs=25088, outputs=4096, device="cpu")
    assert (run.status, run.ok, run.findings) == ("refused", False, [])
    assert "GFLOP" in run.reason


def test_a_right_kernel_passes_inputs_whose_errors_all_fall_one_way(device):
    arrays = {"x": np.full((1, 25088), 0.1), "w": np.full((2, 25088), 0.7), "b": np.zeros(2)}
    assert wb.run("linear", "naive", arrays=arrays, device=device, inspect=False).ok


@pytest.mark.parametrize("line_end", ["\n", "\r", "\r\n"])
def test_a_source_with_no_variant_is_launched_like_the_one_it_resembles(line_end):
    source = edited("naive", "sum + float(b[output])", "b[output] + sum").replace("\n", line_end)
    run = wb.run("linear", source=source, device="cpu", **SMALL)
    assert run.ok, run
    assert "most like naive" in run.notes[0]


def test_a_failing_edit_is_told_how_it_was_launched():
    run = wb.run("linear", "tiled", source=source_of("naive"), device="cpu", **SMALL)
    assert "launched as tiled is: grid (3, 1, 1), block (16, 16, 1)" in run.notes[-1]


@pytest.mark.parametrize("batch", [1, 33, 2_000_000, 5_000_000])
def test_auto_chooses_a_grid_that_can_launch(batch):
    values = checked_values(LINEAR, {"batch": batch, "inputs": 1, "outputs": 1})
    assert refusal(resolve(LINEAR, "auto", values), EMULATED) is None


@pytest.mark.parametrize("members", ["float a, b;", "float a, b, c;", "double a, b, c;"])
def test_load_once_refuses_what_one_wide_load_would_overrun_or_misplace(members):
    source = f"""#include "common/load_once.cuh"
    struct Some {{ {members} }};
    __global__ void k(Some* x) {{ x[0] = load_once(x + 1); }}"""
    run = wb.launch(source, grid=1, block=1, args=[np.zeros(48, np.uint8)], device="cpu")
    assert "load_once takes up to 4 bytes" in run.findings[0].message
