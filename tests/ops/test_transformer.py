"""Layernorm, RMSNorm and attention, in each number format."""

import json
import subprocess
import sys

import numpy as np
import pytest
from support import edited, errors, sampled

import workbench as wb
from workbench.analysis.peers import _time_library
from workbench.core.comparison import Comparison
from workbench.experiments.crash_map import axes_for
from workbench.ops.catalogue import operation_for
from workbench.ops.number_formats import FORMATS
from workbench.ops.problem import Problem
from workbench.ops.sizes import checked_values
from workbench.runner.workspace import Workspace

NARROW = FORMATS[1:]
NORMS = [(1, 1), (3, 33), (2, 785), (1, 2049)]
# batch, heads, length, depth, causal
HEADS = [(1, 1, 1, 1, 0), (2, 1, 67, 24, 1), (1, 2, 65, 64, 0), (1, 1, 130, 128, 1), (1, 1, 33, 67, 0)]
RUNGS = [
    (name, each.name)
    for name in ("layernorm", "rmsnorm", "attention")
    for each in wb.operations[name].variants
    if each.name != "warpgroups"
]


@pytest.mark.parametrize(
    ("name", "variant", "dtype"),
    sampled([(*rung, dtype) for rung in reversed(RUNGS) for dtype in NARROW], lambda case: case[0]),
)
def test_ragged_shapes_in_16_bits(device, name, variant, dtype):
    for seed, shape in enumerate(HEADS if name == "attention" else NORMS):
        sizes = dict(zip(wb.operations[name].sizes, shape, strict=True))
        run = wb.run(name, variant, dtype=dtype, seed=seed, device=device, inspect=device == "cpu", **sizes)
        assert (run.status, run.findings) == ("passed", []), run
        assert {each.dtype.name for each in (*run.inputs.values(), *run.outputs.values())} == {dtype}


NORM, HEAD = {"rows": 3, "cols": 8192}, {"heads": 1, "length": 512, "depth": 8, "causal": 1}
MISTAKES = {
    "layernorm drops a tile": ("block_per_row", "i < cols; i += BLOCK_SIZE) sum", "i < cols - 256; i += 256) sum"),
    "layernorm writes zeros": ("block_per_row", "y[i] = ", "y[i] = 0.0f, "),
    "layernorm sums in float16": ("thread_per_row", "sum += float(x[i])", "sum = half(sum + float(x[i]))"),
    "attention drops a tile": ("shared_tiles", "int start = 0", "int start = first > 256 ? TILE_ROWS : 0"),
    "attention writes zeros": ("shared_tiles", "sums[r][i] / total", "0.0f"),
    "attention sees one key ahead": ("shared_tiles", "> first + own + r)", "> first + own + r + 1)"),
}


@pytest.mark.parametrize(
    ("mistake", "dtype"), sampled([(each, dtype) for dtype in reversed(FORMATS) for each in MISTAKES], len)
)
def test_mistakes_fail_in_every_format(mistake, dtype):
    name, (variant, old, new) = mistake.split()[0], MISTAKES[mistake]
    source, sizes = "#include <cuda_fp16.h>\n" + edited(variant, old, new, name), HEAD if name == "attention" else NORM
    run = wb.run(name, variant, source=source, dtype=dtype, device="cpu", inspect=False, **sizes)
    assert errors(run) == [("mismatch", None)]


def problem_of(name, **sizes):
    operation, sizes = operation_for(name, sizes)
    return Problem(operation, checked_values(operation, sizes))


@pytest.mark.parametrize("dtype", FORMATS)
def test_attention_fails_with_a_float16_accumulator_and_passes_with_a_float_one(dtype):
    problem = problem_of("attention", heads=1, length=4096, depth=8, dtype=dtype)
    q, k, v = (each[0, 0].astype(np.float32) for each in problem.inputs.values())
    scores = q @ k.T / np.float32(8**0.5)
    shares = np.exp(scores - scores.max(axis=1, keepdims=True))

    def passes(accumulator):
        sums, totals = np.zeros_like(v, accumulator), np.zeros((len(v), 1), accumulator)
        for share, value in zip(shares.T[..., None], v, strict=True):
            sums, totals = (sums + share * value).astype(accumulator), (totals + share).astype(accumulator)
        result = (sums.astype(np.float32) / totals).astype(dtype)[None, None]
        return Comparison.of("o", result, problem.expected["o"]).finding() is None

    assert (passes(np.float32), passes(np.float16)) == (True, False)


def test_the_references_are_the_formulas():
    x = np.array([[1.0, 3.0]])
    run = wb.run("layernorm", arrays={"x": x, "weight": [2, 3], "bias": [10, 20]}, device="cpu")
    assert (run.ok, run.outputs["y"].round(3).tolist()) == (True, [[8, 23]])
    run = wb.run("rmsnorm", arrays={"x": [[3, -3]], "weight": [2, 3]}, device="cpu")
    assert (run.ok, run.outputs["y"].round(3).tolist()) == (True, [[2, -3]])
    arrays = {"q": np.ones((1, 1, 2, 4)), "k": np.log([[[[1] * 4, [3**0.5] * 4]]]), "v": 4 * np.eye(2, 4)[None, None]}
    for causal, first in ((False, [1, 3]), (True, [4, 0])):
        run = wb.run("attention", arrays=arrays, causal=causal, device="cpu")
        assert (run.ok, run.outputs["o"][0, 0, :, :2].round(3).tolist()) == (True, [first, [1, 3]])


@pytest.mark.parametrize("variant", sampled([each.name for each in wb.operations["attention"].variants], type))
def test_scores_that_would_overflow_an_exponential(device, variant):
    q = np.random.default_rng(0).normal(0, 100, (1, 1, 70, 16))
    assert wb.run("attention", variant, arrays={"q": q}, dtype="bfloat16", device=device).ok


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize("dtype", FORMATS)
def test_the_library_passes(dtype):
    pytest.importorskip("torch")
    shapes = {"layernorm": {"cols": 785}, "rmsnorm": {"cols": 785}, "attention": {"length": 1000, "causal": 1}}
    shapes |= {"linear": {"inputs": 25088, "outputs": 512}, "matmul": {"k": 4097}, "softmax": {}}
    with Workspace("gpu") as workspace:
        for name, sizes in shapes.items():
            problem = problem_of(name, dtype=dtype, **sizes)
            _, output = workspace.call(60, _time_library, name, {"dtype": dtype}, problem.known | problem.inputs)
            ((key, expected),) = problem.expected.items()
            assert Comparison.of(key, output, expected).finding() is None


def test_auto_takes_the_tensor_cores_only_for_16_bits(device):
    small = {"heads": 1, "length": 9, "device": device}
    assert "shared_tiles" in wb.run("attention", **small).notes[0]
    assert "tensor_cores" in wb.run("attention", dtype=np.float16, **small).notes[0]
    assert "online" in wb.run("attention", depth=200, dtype="bfloat16", **small).notes[0]
    assert wb.run("attention", "tensor_cores", **small).reason == "tensor_cores needs dtype bfloat16 or float16."


@pytest.mark.parametrize(
    ("name", "keywords", "words"),
    [
        ("layernorm", {"dtype": "float64"}, "dtype must be one of float32, bfloat16, float16, not 'float64'"),
        ("layernorm", {"dtype": "bf16"}, "dtype must be one of"),
        ("layernorm", {"dtype": None}, "dtype must be one of"),
        ("layernorm", {"dtype": ["float16", "float32"]}, "dtype must be one of"),
        ("layernorm", {"type": "float16"}, "It takes rows, cols, block_size, dtype"),
        ("add", {"dtype": "float16"}, "add has no 'dtype'"),
        ("attention", {"causal": 2}, "causal must be 0 or 1"),
    ],
)
def test_wrong_calls(name, keywords, words):
    with pytest.raises(ValueError, match=words):
        wb.run(name, **keywords)


@pytest.mark.slow
def test_experiments_keep_the_format():
    sizes = {"rows": 2, "dtype": "bfloat16", "device": "cpu"}
    results = wb.sweep("rmsnorm", "in_registers", cols=[5, 9], **sizes)
    assert [(row["dtype"], row["status"]) for row in results.rows] == [("bfloat16", "passed")] * 2
    assert "bfloat16" in repr(wb.compare("rmsnorm", "in_registers", cols=5, **sizes)).splitlines()[0]
    tuning = wb.tune("rmsnorm", "in_registers", cols=5, **sizes)
    assert json.loads(tuning.to_json())["sizes"] == {"rows": 2, "cols": 5, "dtype": "bfloat16"}
    wide, narrow = (wb.estimate("rmsnorm", rows=16384, cols=4096, dtype=each).us for each in ("float32", "float16"))
    assert narrow < 0.9 * wide


@pytest.mark.slow
def test_the_command_line_takes_a_format():
    command = [sys.executable, "-m", "workbench", "run", "layernorm", "cols=9", "DTYPE=BFloat16", "--json"]
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert report["sizes"]["dtype"] == "bfloat16"


def test_the_crash_map_has_no_axis_for_a_switch():
    assert {name for pair in axes_for(wb.operations["attention"]) for name in pair} == {
        "batch",
        "heads",
        "length",
        "depth",
    }
