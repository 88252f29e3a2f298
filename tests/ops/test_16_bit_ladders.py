"""Linear, matmul and softmax in 16 bits, and Hopper's attention."""

from dataclasses import replace

import numpy as np
import pytest
from cards import CARDS
from support import edited, errors, line_of, sampled

import workbench as wb
from workbench.compiler.front_end import front_end
from workbench.compiler.kernel import compile_source
from workbench.compiler.resources import resources_of
from workbench.core.card import H100, HOPPER
from workbench.core.comparison import Comparison
from workbench.ops.choosing import find_variant, resolve, sound_rungs
from workbench.ops.jobs import build_job
from workbench.ops.number_formats import FORMATS, in_format
from workbench.ops.problem import Problem
from workbench.ops.sizes import checked_values
from workbench.ops.sources import text_of
from workbench.runner.pool import card_of

NARROW = {name: in_format(wb.operations[name], "bfloat16") for name in ("linear", "matmul", "softmax", "attention")}
# In the order of each operation's sizes: ragged, aligned, and with more turns than a pipeline has stages.
SHAPES = {
    "linear": [(1, 1, 1), (67, 331, 130), (5, 72, 33)],
    "matmul": [(1, 1, 1), (130, 67, 331), (33, 136, 72)],
    "softmax": [(1, 1), (3, 257)],
    "attention": [(1, 1, 1, 1, 0), (1, 2, 131, 67, 0), (1, 1, 390, 128, 1), (2, 1, 257, 24, 1), (1, 2, 9, 72, 0)],
}
ON_TENSOR_CORES = [
    (name, each.name) for name in ("linear", "matmul") for each in sound_rungs(NARROW[name]) if each.capability
]
AMPERE = replace(H100, capability=(8, 0))
ON_HOPPER = ("overlapped", "tensor_copies", "warpgroups")


def sizes_of(name, shape):
    return dict(zip(NARROW[name].sizes, shape, strict=True))


def cases():
    # Attention's other rungs are tested with the norms.
    yield from (("attention", each, dtype) for each in ON_HOPPER for dtype in FORMATS[1:])
    for name in ("linear", "matmul", "softmax"):
        for each in reversed(sound_rungs(NARROW[name])):
            # Only the tensor cores have other instructions for float16.
            yield from ((name, each.name, dtype) for dtype in FORMATS[1 : 3 if each.capability else 2])
        yield name, "auto", "float16"


def assert_passes(device, name, variant, **keywords):
    run = wb.run(name, variant, device=device, **keywords)
    if run.status == "refused" and device == "gpu" and card_of(device).capability != HOPPER:
        pytest.skip(run.reason)
    assert (run.status, run.findings) == ("passed", []), run
    return run


@pytest.mark.parametrize(("name", "variant", "dtype"), sampled(list(cases()), lambda case: case[0]))
def test_every_sound_rung_at_ragged_shapes(device, name, variant, dtype):
    for seed, shape in enumerate(SHAPES[name]):
        if name == "attention" and variant != "warpgroups" and shape[3] % 8:
            assert "multiple of 8" in wb.run(name, variant, dtype=dtype, device="cpu", **sizes_of(name, shape)).reason
            continue
        run = assert_passes(device, name, variant, dtype=dtype, seed=seed, **sizes_of(name, shape))
        assert {each.dtype.name for each in (*run.inputs.values(), *run.outputs.values())} == {dtype}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "variant"), [each for each in ON_TENSOR_CORES if each[1] not in ("aligned_copies", "realigned")]
)
def test_the_widest_tiles(device, name, variant):
    sizes = {"m": 65, "n": 33_544, "k": 8} if name == "matmul" else {"batch": 65, "inputs": 8, "outputs": 33_541}
    request = resolve(NARROW[name], variant, checked_values(NARROW[name], sizes))
    assert (
        build_job(request)
        .launches[-1]
        .kernel.partition("<")[2]
        .startswith("128, " if variant == "tensor_cores" else "2")
    )
    assert_passes(device, name, variant, dtype="bfloat16", **sizes)


@pytest.mark.parametrize(
    ("name", "variant"), sampled([*ON_TENSOR_CORES[::-1], *(("attention", each) for each in ON_HOPPER)], len)
)
def test_they_assemble_with_no_spill_and_no_wait_between_products(name, variant):
    if not front_end().assembles:
        pytest.skip("needs NVIDIA's assembler")
    large = {"depth": 128} if name == "attention" else dict.fromkeys(NARROW[name].sizes, 4096)
    values = checked_values(NARROW[name], large)
    launch = build_job(resolve(NARROW[name], variant, values, H100)).launches[-1]
    assert resources_of(launch, H100).local_bytes == 0
    assert "serialized" not in compile_source(launch.program, "sm_90", launch.kernel).log


@pytest.mark.slow
@pytest.mark.parametrize("variant", ["persistent", "clusters"])
def test_a_block_stays_for_tiles_of_several_bands(device, variant):
    sizes = {"batch": 4500, "inputs": 70, "outputs": 515}
    launch = build_job(resolve(NARROW["linear"], variant, checked_values(NARROW["linear"], sizes))).launches[-1]
    assert launch.blocks < 36 * 5
    assert_passes(device, "linear", variant, dtype="float16", inspect=False, **sizes)


@pytest.mark.parametrize(
    ("batch", "inputs", "outputs"), [(9, 70, 15), (16, 259, 72), pytest.param(250, 130, 4300, marks=pytest.mark.slow)]
)
def test_realigned_rows_take_nothing_from_their_neighbours(hopper, batch, inputs, outputs):
    rng = np.random.default_rng(0)
    x, w = rng.integers(-2, 3, (batch, inputs)).astype("f2"), rng.integers(-2, 3, (outputs, inputs)).astype("f2")
    x[2] = w[5] = np.nan
    run = wb.run("linear", "realigned", arrays={"x": x, "w": w, "b": np.ones(outputs)}, dtype="float16", device=hopper)
    np.testing.assert_array_equal(run.outputs["y"], x.astype(float) @ w.T.astype(float) + 1)


def test_the_debugger_follows_each_half_of_a_shifted_word():
    run = wb.run("linear", "realigned", batch=9, inputs=71, outputs=10, dtype="bfloat16", device="cpu")
    rows = {"x": range(71, 142), "w": range(213, 284), "b": [3]}
    reads = run.explain("y", (1, 3)).reads
    assert {(each.buffer, each.index) for each in reads} == {(name, at) for name, row in rows.items() for at in row}
    rung = find_variant(in_format(wb.operations["linear"], "bfloat16"), "realigned")
    copy = line_of(text_of(rung), '"r"(full.address())')
    assert {each.line for each in reads if each.buffer != "b"} == {copy}


def test_a_copy_of_as_many_pieces_as_the_launch_has_threads_raises_no_alarm():
    assert_passes(
        "cpu", "attention", "overlapped", dtype="bfloat16", heads=2, length=400, depth=128, causal=1, inspect=True
    )


LONG = {"m": 8, "n": 8, "k": 4096}
MISTAKES = {
    "drops a tile": ("int i = 0", "int i = 16"),
    "writes zeros": ("= sum;", "= 0.0f;"),
    "sums in float16": ("sum += float(a[row * k + i])", "sum = half(sum), sum += float(a[row * k + i])"),
}


@pytest.mark.parametrize(("mistake", "dtype"), sampled([(e, dtype) for dtype in FORMATS[1:] for e in MISTAKES], len))
def test_mistakes_fail_in_a_product(mistake, dtype):
    source = "#include <cuda_fp16.h>\n" + edited("coalesced", *MISTAKES[mistake], "matmul")
    run = wb.run("matmul", "coalesced", source=source, dtype=dtype, device="cpu", inspect=False, tile=8, **LONG)
    assert errors(run) == [("mismatch", None)]


@pytest.mark.parametrize("dtype", FORMATS)
def test_softmax_fails_with_a_dropped_tile_zeros_or_a_float16_sum(dtype):
    operation = in_format(wb.operations["softmax"], dtype)
    problem = Problem(operation, checked_values(operation, {"rows": 3, "cols": 16384}))
    x = problem.inputs["x"].astype(np.float32)
    powers = np.exp(x - x.max(axis=1, keepdims=True))

    def passes(sums):
        result = (powers / sums.astype(np.float32)[:, None]).astype(dtype)
        return Comparison.of("y", result, problem.expected["y"]).finding() is None

    assert passes(powers.sum(axis=1))
    assert not passes(powers[:, 256:].sum(axis=1))
    assert not passes(np.full(3, np.inf))
    assert not passes(powers.astype(np.float16).cumsum(axis=1)[:, -1])


def test_a_long_sum_that_is_truncated_as_tensor_cores_do_passes():
    values = checked_values(NARROW["matmul"], {"m": 96, "n": 96, "k": 25_088})
    problem = Problem(in_format(NARROW["matmul"], "float16"), values)
    (a, b), sums = (each.astype(float) for each in problem.inputs.values()), np.zeros((96, 96))
    for start in range(0, 25_088, 16):
        sums += a[:, start : start + 16] @ b[start : start + 16]
        sums.view(np.uint64)[:] &= ~np.uint64((1 << 29) - 1)
    assert Comparison.of("c", sums.astype(np.float16), problem.expected["c"]).finding() is None


@pytest.mark.slow
def test_the_crash_moves_with_two_byte_elements(device):
    def verdicts(dtype):
        sizes = {"batch": 2, "outputs": 2, "inputs": [16, 18, 20], "pack_size": [2, 4, 8]}
        rows = wb.sweep("linear", "packed", dtype=dtype, device=device, **sizes).rows
        return {(row["inputs"], row["pack_size"]) for row in rows if row["verdict"] == "misaligned"}

    assert verdicts("float32") == {(18, 4), (18, 8)}
    assert verdicts("bfloat16") == {(18, 4), (18, 8), (20, 8)}


def test_a_crash_is_explained_in_the_formats_own_bytes():
    run = wb.run("linear", "packed", dtype="bfloat16", batch=2, outputs=2, inputs=788, pack_size=8, device="cpu")
    assert "788 × 2 = 1,576 bytes" in run.findings[0].message


@pytest.mark.parametrize(
    ("card", "shape", "chosen"),
    [
        (H100, (256, 785, 6000), "realigned"),
        (H100, (4096, 792, 6000), "clusters"),
        (H100, (16, 785, 6000), "realigned"),
        (H100, (512, 785, 6000), "persistent"),
        (H100, (16, 785, 168), "streaming"),
        (H100, (16, 13, 10084), "tiled"),
        (H100, (256, 72, 256), "tensor_cores"),
        (AMPERE, (256, 785, 6000), "aligned_copies"),
        (AMPERE, (256, 792, 6000), "tensor_cores"),
        (AMPERE, (16, 785, 6000), "aligned_copies"),
        (H100, (1, 785, 6000), "streaming"),
        (CARDS["T4"], (256, 785, 6000), "padded_rows"),
    ],
)
def test_auto(card, shape, chosen):
    values = checked_values(NARROW["linear"], sizes_of("linear", shape))
    assert resolve(NARROW["linear"], "auto", values, card).variant.name == chosen


def test_float32_leaves_a_users_own_names_alone():
    source = "typedef float DTYPE; enum { FLOAT16, BFLOAT16 };\n" + edited("packed", "floatX* y", "DTYPE* y")
    run = wb.run("linear", "packed", source=source, batch=2, inputs=8, outputs=2, device="cpu")
    assert (run.status, run.findings) == ("passed", [])


def test_wrong_calls_name_the_format():
    with pytest.raises(ValueError, match="a holds 100000, which is too large for float16"):
        wb.run("matmul", arrays={"a": [[1e5]], "b": [[1e-3]]}, dtype="float16")
    with pytest.raises(ValueError, match="bulk_copies only with dtype bfloat16 or float16"):
        wb.run("matmul", "bulk_copies")
    source = edited("coalesced", "floatX* c", "float* c", "matmul")
    (finding,) = wb.run("matmul", "coalesced", source=source, dtype="bfloat16", m=1, n=1, k=1, device="cpu").findings
    assert finding.message.endswith("Declare the arrays floatX*, from common/float_x.cuh, or choose float32.")


@pytest.mark.slow
def test_an_exported_template_runs_as_a_script(tmp_path):
    arrays = {"a": [[2.0]], "b": [[3.0]]}
    wb.run("matmul", "aligned_copies", arrays=arrays, dtype="float16", device="cpu").export(tmp_path / "repeat.py")
    run = wb.execute(tmp_path / "repeat.py", device="cpu", quiet=True)
    assert "c = [[6.]]" in run.stdout, run


def test_a_panel_changes_format_and_ladder():
    panel = wb.panel("linear", "skinny", batch=3, inputs=24, outputs=5, device="cpu", drafts=False)
    controls = panel._controls
    controls.dtype.value = "bfloat16"
    assert controls.variant.value == "auto"
    controls.variant.value = "tensor_cores"
    run = panel.run().wait()
    assert (run.ok, run.outputs["y"].dtype.name) == (True, "bfloat16")
    assert "dtype=&#x27;bfloat16&#x27;" in panel._line.value
    controls.dtype.value = "float32"
    assert "kw-stale" in panel._widget._dom_classes
    run = panel.run().wait()
    assert (run.ok, run.outputs["y"].dtype.name, controls.variant.value) == (True, "float32", "tensor_cores")
