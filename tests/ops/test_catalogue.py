"""Every sound variant of every operation, on ragged shapes."""

import zlib

import numpy as np
import pytest
from support import edited, errors, sampled

import workbench as wb
from workbench.core.card import HOPPER
from workbench.core.result import evidence
from workbench.ops.choosing import find_variant, kernels_of
from workbench.ops.number_formats import every_format
from workbench.runner.pool import card_of
from workbench.system.folders import KERNELS

LENGTHS = [(1,), (3,), (255,), (257,), (1023,), (1025,), (5003,)]
MATRICES = [(1, 1), (1, 67), (67, 1), (31, 33), (33, 31), (3, 257), (257, 3), (2, 1025)]
PRODUCTS = [(1, 1, 1), (3, 7, 5), (15, 17, 33), (33, 31, 15), (129, 127, 17), (4, 132, 68)]
# batch, channels, filters, height, width, size, stride, pad
CONVOLUTIONS = [
    (1, 1, 1, 1, 1, 1, 1, 0),
    (3, 3, 5, 7, 11, 3, 1, 1),
    (2, 2, 3, 9, 6, 2, 2, 0),
    (1, 65, 2, 6, 5, 5, 3, 2),
    (2, 2, 65, 4, 4, 4, 1, 0),
    (1, 2, 2, 17, 19, 1, 1, 0),
    (1, 1, 2, 2, 3, 2, 3, 3),
    (1, 1, 1, 47, 53, 3, 1, 1),
]
# batch, heads, length, depth, causal
HEADS = [(1, 1, 1, 1, 1), (2, 3, 5, 7, 0), (1, 1, 97, 33, 1), (1, 1, 64, 128, 0), (1, 2, 35, 20, 1)]
SHAPES = {1: LENGTHS, 2: MATRICES, 3: PRODUCTS, 5: HEADS, 8: CONVOLUTIONS}
RUNGS = [
    (name, each.name) for name, operation in wb.operations.items() for each in kernels_of(operation) if not each.fault
]


def assert_clean(run, device):
    assert (run.status, run.findings) == ("passed", []), run
    assert run.inspected == "full" if device == "cpu" else run.timing


def kernel_file(rung):
    return find_variant(wb.operations[rung[0]], rung[1]).source


@pytest.mark.parametrize(("name", "variant"), {kernel_file(each): each for each in RUNGS}.values())
def test_each_kernel_file_at_one_ragged_shape(device, name, variant):
    check_shapes(device, name, variant, [4])


@pytest.mark.slow
@pytest.mark.parametrize(("name", "variant"), RUNGS)
def test_ragged_shapes(device, name, variant):
    check_shapes(device, name, variant, range(len(SHAPES[len(wb.operations[name].sizes)])))


def check_shapes(device, name, variant, numbers):
    operation, rng = wb.operations[name], np.random.default_rng(zlib.crc32(f"{name} {variant}".encode()))
    unusual = {key: int(rng.choice(each.choices)) for key, each in operation.parameters.items()}
    for seed in numbers:
        shape = SHAPES[len(operation.sizes)][seed]
        sizes = dict(zip(operation.sizes, shape, strict=True))
        parameters = unusual if seed % 2 else {}
        run = wb.run(name, variant, seed=seed, device=device, inspect=device == "cpu", **sizes, **parameters)
        if variant == "fully_connected" and shape[3:6] + shape[7:] != (shape[5],) * 3 + (0,):
            assert run.status == "refused"
        elif variant == "warpgroups" and device == "gpu" and card_of(device).capability != HOPPER:
            assert run.reason.startswith("warpgroups needs")
        elif (name, variant) == ("attention", "tensor_cores"):
            assert run.reason.endswith("needs dtype bfloat16 or float16.")
        else:
            assert_clean(run, device)


@pytest.mark.parametrize("name", wb.operations)
def test_auto_passes_at_the_first_preset_that_suits_a_laptop(device, name):
    sizes = {"outputs": 168} if name == "linear" else next(iter(wb.operations[name].presets.values()))
    run = wb.run(name, device=device, **sizes)
    assert run.ok, run
    assert run.notes[0].startswith("auto chose")


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("linear", {"batch": 33, "inputs": 1021, "outputs": 70}),
        ("matmul", {"m": 70, "n": 33, "k": 1021}),
        ("conv2d", {"batch": 1, "channels": 101, "height": 5, "width": 7}),
    ],
)
def test_tensor_cores_split_long_sums_between_blocks(device, name, sizes):
    run = wb.run(name, "tensor_cores", device=device, inspect=device == "cpu", **sizes)
    assert_clean(run, device)
    assert evidence(run).launches[0].grid[2] > 1


@pytest.mark.parametrize("name", ["sum", "dot", "argmax"])
def test_the_last_of_several_blocks_joins_them(device, name):
    run = wb.run(name, "last_block", n=50_003, device=device, inspect=device == "cpu")
    assert_clean(run, device)
    assert [each.grid for each in evidence(run).launches] == [(4, 1, 1)]


@pytest.mark.parametrize("depth", [8, 16])
def test_inner_blocks_take_the_unguarded_loop(device, depth):
    assert_clean(
        wb.run("matmul", "unguarded", m=130, n=132, k=32, depth=depth, device=device, inspect=device == "cpu"), device
    )


@pytest.mark.parametrize("inputs", [785, 786, 787, 788])
def test_skinny_blocks_of_several_tiles_at_every_row_offset(device, inputs):
    assert_clean(
        wb.run("linear", "skinny", batch=3, inputs=inputs, outputs=2203, device=device, inspect=device == "cpu"), device
    )


def test_every_kernel_file_is_a_rung_that_opens_with_its_idea():
    operations = [each for operation in wb.operations.values() for each in every_format(operation)]
    used = {each.source for operation in operations for each in kernels_of(operation)}
    others = "common", "bugs", "ceilings", "calibration"
    assert used == {path for path in KERNELS.glob("*/*.cu") if path.parent.name not in others}
    assert all(line.startswith("// ") for path in used for line in path.read_text().splitlines()[:2])


@pytest.mark.parametrize("variant", [each.name for each in wb.operations["softmax"].variants])
def test_softmax_of_large_and_masked_inputs(device, variant):
    x = np.random.default_rng(0).normal(100, 5, (2, 257))
    x[1, :200] = -np.inf
    run = wb.run("softmax", variant, arrays={"x": x}, block_size=32, device=device, inspect=True)
    assert (run.status, run.findings) == ("passed", [])
    np.testing.assert_allclose(run.outputs["y"].sum(axis=1), 1, rtol=1e-5)
    assert not run.outputs["y"][1, :200].any()


@pytest.mark.parametrize(
    "variant", sampled([each.name for each in wb.operations["argmax"].variants], lambda name: name == "atomic")
)
@pytest.mark.parametrize(
    ("x", "first"), [([1, 7, -9, 7], 1), ([-3, np.nan, -2], 2), ([-0.0, 0.0], 0), ([-np.inf] * 2, 0)]
)
def test_maxima_with_ties_and_nan(device, variant, x, first):
    assert wb.run("argmax", variant, arrays={"x": x}, device=device).outputs["result"] == first
    assert wb.run("max", variant, arrays={"x": x}, device=device).outputs["result"] == x[first]


@pytest.mark.parametrize("variant", ["naive", "work_efficient", "coarsened", "single_pass"])
def test_a_scan_of_several_levels(device, variant):
    run = wb.run("scan", variant, n=70_001, block_size=32, device=device, inspect=device == "cpu")
    assert_clean(run, device)
    np.testing.assert_array_equal(run.outputs["y"], run.inputs["x"].cumsum())


@pytest.mark.parametrize("variant", ["naive", "privatised"])
def test_a_histogram_ignores_what_has_no_bin(device, variant):
    run = wb.run("histogram", variant, arrays={"x": [2, -1, 0, 2, 3]}, bins=3, device=device)
    assert run.outputs["counts"].tolist() == [1, 0, 2]


@pytest.mark.parametrize(
    ("name", "variant", "old", "new", "sizes"),
    [
        ("add", "packed", "if (i < n) c[i]", "if (false) c[i]", {}),
        ("sum", "packed", "packs * PACK_SIZE + thread, n)", "n, n)", {"n": (1 << 21) + 1}),
        ("dot", "warp_shuffle", "+ t, n)", "+ t, n - 1)", {}),
        ("max", "sequential_tree", "= values[0];", "= fmaxf(values[0], 0.0f);", {}),
        ("softmax", "serial_scan", "peak = fmaxf(peak, x[i])", "peak = 0.0f", {"rows": 1, "cols": 9}),
        ("softmax", "serial_scan", "i < cols; ++i) sum", "i < 256; ++i) sum", {"rows": 1, "cols": 257}),
        ("conv2d", "thread_per_output", "int channel = 0", "int channel = 1", {}),
        ("linear_moments", "fused", "(mw * mw + vw) * vx", "mw * mw * vx", {"inputs": 20}),
        ("tanh", "scalar", "ACTIVATION(x[i])", "fminf(1, ACTIVATION(x[i]) * 1.0001f)", {}),
    ],
)
def test_the_usual_mistakes_fail(name, variant, old, new, sizes):
    run = wb.run(name, variant, source=edited(variant, old, new, name), device="cpu", inspect=False, **sizes)
    assert errors(run) == [("mismatch", None)]


@pytest.mark.parametrize(
    ("name", "variant", "sizes", "reason"),
    [
        ("conv2d", "fully_connected", {}, "fully_connected needs padding 0."),
        ("conv2d", "atomics", {"size": 33, "height": 33, "width": 33}, "needs 1,089 threads in a block"),
        ("conv2d", "cached_filter", {"channels": 8192}, "needs 294,912 bytes of shared memory"),
        ("histogram", "privatised", {"bins": 100_000}, "needs 400,000 bytes of shared memory"),
        ("transpose", "naive", {"rows": 3_000_000, "cols": 1}, "blocks along the grid's y axis"),
        ("matmul", "coalesced", dict.fromkeys("mnk", 30_000), "needs 10.8 GB of arrays"),
    ],
)
def test_a_refusal_comes_before_the_launch(device, name, variant, sizes, reason):
    run = wb.run(name, variant, device=device, **sizes)
    assert (run.status, run.findings) == ("refused", [])
    assert reason in run.reason


def test_auto_steps_down_from_a_rung_that_refuses():
    run = wb.run("histogram", bins=100_000, device="cpu")
    assert run.ok
    assert run.notes[0].startswith("auto chose naive: privatised needs")


def test_a_filter_larger_than_its_image_is_a_wrong_call():
    with pytest.raises(ValueError, match="out_height would be 0"):
        wb.run("conv2d", height=2, size=3, pad=0)


@pytest.mark.parametrize("value", [np.finfo("float32").min, 1.2345e-38])
@pytest.mark.parametrize(("operation", "rows"), sampled([("linear", 8), ("matmul", 128), ("linear", 64)], type))
def test_auto_avoids_tensor_cores_for_values_that_they_would_spoil(operation, rows, value, device):
    first, second, *_ = wb.operations[operation].inputs
    arrays = {first: np.eye(rows, 256), second: np.triu(np.full((256, 256), value), 1)}
    run = wb.run(operation, arrays=arrays, device=device)
    assert run.ok
    assert f"is accurate only for magnitudes from 1e-30 to 1e+38, and {second} holds" in run.notes[0]
    assert wb.compare(operation, "auto", arrays=arrays, device=device).runs["auto"].ok


def test_a_tensor_rung_that_is_asked_for_says_why_it_fails(device):
    run = wb.run("matmul", "tensor_cores", arrays={"a": np.full((2, 2), np.inf), "b": np.ones((2, 2))}, device=device)
    assert (run.findings[0].kind, run.notes[-1].endswith("a holds inf.")) == ("mismatch", True)
