import pickle

import numpy as np
import pytest
from support import line_of, sampled
from wrong_kernels import CONVOLUTION, MATMUL, REDUCTION, SCAN, TILED, TRANSPOSE, WRONG, convolved, launched

import workbench as wb
from workbench.analysis.debugger.explaining import first_to_explain
from workbench.core.result import without_arrays


def reads_of(origin):
    return {(each.buffer, each.index) for each in origin.reads}


def dependence(reference, inputs, index):
    """The inputs that change one element of the reference, tried one at a time."""
    inputs = {name: each.astype(float) for name, each in inputs.items()}
    usual, found = np.ravel(reference(*inputs.values()))[index], set()
    for name, array in inputs.items():
        for at in range(array.size):
            array.flat[at] += 64
            found |= {(name, at)} if abs(np.ravel(reference(*inputs.values()))[index] - usual) > 1e-9 else set()
            array.flat[at] -= 64
    return found


@pytest.mark.parametrize("name", WRONG)
def test_the_first_wrong_element_leads_to_the_faulty_line(name):
    run = launched(WRONG[name].source)
    origin = run.explain(*first_to_explain(run, None, None))
    assert WRONG[name].headline in origin.summary.split("\n")[0]
    assert WRONG[name].line in origin.lines
    assert len(origin.lines) <= 4


PADDED = CONVOLUTION.replace("if (r >= 0 && r < n && c >= 0 && c < n)", "").replace(
    "x[r * n + c]", "(r >= 0 && r < n && c >= 0 && c < n ? x[r * n + c] : 0)"
)
SOUND = {
    "matmul": (MATMUL, np.matmul, "abc", [5, 11]),
    "tiled": (TILED, np.matmul, "abc", [8, 16]),
    "convolution": (CONVOLUTION, convolved, "xwy", [3, 10]),
    "padded convolution": (PADDED, convolved, "xwy", [2, 9]),
    "reduction": (REDUCTION, np.sum, "xy", [1, 77, 400]),
    "scan": (SCAN, np.cumsum, "xy", [7, 100]),
    "transpose": (TRANSPOSE, np.transpose, "xy", [8, 24]),
}


@pytest.mark.parametrize("name", SOUND)
def test_the_reads_are_what_the_reference_depends_on(name):
    source, reference, (*inputs, output), sizes = SOUND[name]
    rng = np.random.default_rng(len(name))
    for n in sizes:
        run = launched(source, n, seed=int(rng.integers(100)))
        assert run.ok
        for index in {0, *rng.integers(run.arrays[len(inputs)].size, size=2).tolist()}:
            origin = run.explain(output, index)
            assert reads_of(origin) == dependence(reference, dict(zip(inputs, run.arrays, strict=False)), index)
            assert origin.missed == []
            assert origin.lines == []


RUNGS = [
    (name, each.name)
    for name in ("matmul", "linear", "softmax", "sum", "max", "transpose")
    for each in wb.operations[name].variants
    if isinstance(each, wb.Variant) and not each.fault and tuple(each.capability or ()) < (9, 0)
]
SIZES = {"m": 20, "n": 36, "k": 24, "batch": 3, "inputs": 24, "outputs": 40, "rows": 5, "cols": 44}


@pytest.mark.parametrize(("name", "rung"), sampled(RUNGS[::-1], lambda case: case[0]))
def test_each_rung_uses_just_what_its_reference_does(name, rung):
    """Through vectors, asynchronous copies, tensor cores, branches on data and several launches."""
    operation = wb.operations[name]
    run = wb.run(name, rung, device="cpu", inspect=False, **{each: SIZES.get(each, 300) for each in operation.sizes})
    ((output, array),) = run.outputs.items()
    index = array.size * 2 // 3
    assert reads_of(run.explain(output, index)) == dependence(operation.reference, run.inputs, index)


def test_a_dropped_tail_is_named(device):
    source = wb.operations["linear"].variants[0].source.read_text().replace("< inputs;", "< inputs / 4 * 4;")
    run = wb.run("linear", "naive", source=source, batch=4, inputs=785, outputs=8, device=device)
    origin = run.explain("y", (2, 5))
    assert origin.summary.startswith("y[2, 5] never used x[2, 784] or w[5, 784]")
    assert origin.missed == [("x", 2 * 785 + 784), ("w", 5 * 785 + 784)]
    assert origin.writes[-1].value == pytest.approx(run.outputs["y"][2, 5], abs=1e-3)
    assert ("replayed on the emulator" in origin.summary) == (device == "gpu")
    assert without_arrays(run).explain("y", 21).missed == origin.missed


def test_writes_come_in_order_each_with_what_it_left():
    source = """__global__ void count(int* total) {
      if (threadIdx.x == 0 && blockIdx.x == 0) *total = 100;
      __syncthreads();
      atomicAdd(total, threadIdx.x + 1);
    }"""
    origin = wb.launch(source, grid=1, block=(3, 1), args=[wb.empty(1, "int32")], device="cpu").explain("total", 0)
    assert [(each.kernel, each.line, each.block, each.thread, each.value) for each in origin.writes] == [
        ("count", line, (0, 0, 0), (thread, 0, 0), value)
        for line, thread, value in [(2, 0, 100), (4, 0, 101), (4, 1, 103), (4, 2, 106)]
    ]
    assert origin.missed is None
    assert origin.reads == []
    assert origin.nearest is None


def test_an_unwritten_element_names_the_thread_that_came_nearest():
    run = launched(MATMUL, 12, grid=(1, 2))
    origin = run.explain("c", (9, 10))
    assert origin.writes == []
    assert (origin.nearest.block, origin.nearest.thread) == ((0, 1, 0), (7, 1, 0))
    assert "last of the grid's 8 threads along x" in origin.summary
    assert len(origin.missed) == 24


def test_rival_writers_are_counted():
    run = launched(MATMUL.replace("c[row * n + col]", "c[row * n]"), 4)
    assert run.explain("c", 0).summary.startswith("c[0, 0] was written by 4 threads")


FLOWS = {
    "a gather's index": ("y[i] = x[at[i]];", {("at", 2), ("x", 5)}),
    "a branch": ("float v = 0; if (x[i] > 100) v = sinf(x[0]); y[i] = v;", {("x", 2)}),
    "a call": ("y[i] = apart(x[i], x[7]);", {("x", 2)}),
    "a local array": ("float a[8]; for (int k = 0; k < 8; k++) a[k] = x[k]; y[i] = a[at[i]];", {("at", 2), ("x", 5)}),
    "a vote": ("y[i] = __popc(__ballot_sync(0xff, x[i] > 0));", {("x", at) for at in range(8)}),
    "a block's count": ("y[i] = __syncthreads_count(i < 2 && x[i] > 0);", {("x", 0), ("x", 1)}),
    "a shuffle": ("y[i] = __shfl_xor_sync(0xff, x[i], 4);", {("x", 6)}),
    "a vector": ("float4 v = ((float4*)x)[1]; y[i] = i == 2 ? v.y : 0; if (i > 8) y[0] = v.x + v.z + v.w;", {("x", 5)}),
    "constant memory": ("y[i] = table[i + 1];", {("table", 3)}),
    "a ticket": ("__shared__ int n; n = 0; __syncthreads(); y[i] = atomicAdd(&n, at[i]);", {("at", 0), ("at", 1)}),
}  # fmt: skip


@pytest.mark.parametrize("name", FLOWS)
def test_a_value_is_followed_through(name):
    body, expected = FLOWS[name]
    source = f"""__constant__ float table[16];
    __device__ __noinline__ float apart(float a, float b) {{ return a * a; }}
    __global__ void k(float* x, const int* at, float* y) {{ int i = threadIdx.x; {body} }}"""
    args = [np.arange(8, dtype="f4"), np.arange(8, dtype="i4")[::-1], wb.empty(8)]
    run = wb.launch(source, grid=1, block=8, args=args, symbols={"table": np.ones(16, "f4")}, device="cpu")
    assert reads_of(run.explain("y", 2)) == expected


def test_packed_halves_stay_apart():
    source = """#include <cuda_fp16.h>
    __global__ void k(const half2* x, half2* y) {
      y[threadIdx.x] = __hadd2(x[threadIdx.x], __lowhigh2highlow(x[0]));
    }"""
    run = wb.launch(source, grid=1, block=4, args=[np.ones(8, "f2"), wb.empty(8, "float16")], device="cpu")
    assert reads_of(run.explain("y", 5)) == {("x", 5), ("x", 0)}


def test_a_histograms_bin_misses_only_what_belongs_in_it():
    source = "__global__ void k(const int* x, int* bins) { if (threadIdx.x < 9) atomicAdd(&bins[x[threadIdx.x]], 1); }"
    args = [np.arange(12, dtype="i4") % 4, np.zeros(4, "i4")]
    run = wb.launch(source, grid=1, block=12, args=args, reference=lambda x: {"bins": np.bincount(x, minlength=4)})
    assert [run.explain("bins", at).missed for at in range(4)] == [[], [("x", 9)], [("x", 10)], [("x", 11)]]


INTEGERS, FLOATS = np.array([3, 0, 9, 1], "i4"), np.array([90, 91, 92, 93], "f4")
HEADLINES = {
    "zeros among integers": ("s = 1; EACH s += x[i] * x[3 - i];", INTEGERS, lambda x: x @ x[::-1], "the right inputs"),
    "an integer maximum": ("EACH if (i != 2) s = max(s, x[i]);", INTEGERS, np.max, "never used x[2]"),
    "a meant repeat": ("EACH s += x[max(i, 1)] / 2;", FLOATS, lambda x: x[[1, 1, 2, 3]].sum(), "the right inputs"),
    "overflow": ("EACH s += expf(x[i]); s = expf(x[0]) / s;", FLOATS, lambda x: 1 / np.exp(x - x[0]).sum(), "is nan"),
    "a reference that ignores its input": ("s = 3 * x[0];", FLOATS, lambda x: 2 * FLOATS[0], "the right inputs"),
}  # fmt: skip


@pytest.mark.parametrize("name", HEADLINES)
def test_a_headline_accuses_no_sound_read(name):
    body, x, reference, headline = HEADLINES[name]
    kind, body = "int" if x.dtype.kind == "i" else "float", body.replace("EACH", "for (int i = 0; i < 4; i++)")
    source = f"__global__ void k({kind}* x, {kind}* y) {{ {kind} s = 0; {body} y[0] = s; }}"
    run = wb.launch(source, grid=1, block=1, args=[x, wb.empty(1, x.dtype)], reference=lambda x: reference(x))
    assert headline in run.explain("y").summary.split("\n")[0]


def test_a_right_scatter_misses_nothing():
    source = "__global__ void k(const int* to, const float* x, float* y) { y[to[threadIdx.x]] = x[threadIdx.x]; }"
    args = [np.array([2, 0, 3, 1], "i4"), FLOATS, wb.empty(4)]
    run = wb.launch(source, grid=1, block=4, args=args, reference=lambda to, x: x[np.argsort(to)])
    assert run.explain("y", 2).missed == []


def test_zeros_in_the_inputs_hide_nothing():
    args = [np.eye(4, dtype="f4"), np.eye(4, dtype="f4"), wb.empty((4, 4)), 4]
    run = wb.launch(WRONG["dropped tail"].source, grid=1, block=(4, 4), args=args, reference=np.matmul)
    assert run.explain("c", (1, 2)).missed == [("a", 7), ("b", 14)]


def test_half_of_a_long_sum_is_found_missing():
    run = launched(REDUCTION.replace("i < n;", "i < n / 2;"), 40_000)
    assert run.explain("y").missed == [("x", at) for at in range(20_000, 40_000)]


def test_a_crashed_run_is_explained_up_to_its_fault():
    source = "__global__ void k(float* x, float* y) { y[threadIdx.x] = x[1];\n __syncthreads(); x[1 << 20] = 0; }"
    origin = wb.launch(source, grid=1, block=2, args=[[1, 2], wb.empty(2)], device="cpu").explain("y", -1)
    assert reads_of(origin) == {("x", 1)}
    assert "ends at a fault: out-of-bounds, line 2" in origin.summary


def test_past_the_limit_the_writes_are_still_known(monkeypatch):
    monkeypatch.setattr(wb.limits, "followed_values", 50)
    origin = launched(TILED).explain("c", 3)
    assert origin.writes[0].line == line_of(TILED, "c[row")
    assert origin.missed is None
    with pytest.raises(ValueError, match=r"wb\.limits\.followed_values"):
        _ = origin.reads


@pytest.mark.parametrize(
    ("name", "index", "said"),
    [("z", 0, "Its arrays are a, b, c"), ("c", (16, 0), "no element"), ("c", 256, "no element"),
     ("c", (1, 2, 3), r"shape \(16, 16\)"), ("c", 1.5, "whole number"), (2, 0, "no array 2")],
)  # fmt: skip
def test_a_wrong_question_is_refused(name, index, said):
    with pytest.raises(ValueError, match=said):
        launched(MATMUL).explain(name, index)


def test_a_run_that_never_launched_cannot_be_explained():
    with pytest.raises(ValueError, match="never reached a launch"):
        launched(MATMUL.replace("sum = 0", "sum = ")).explain("c", 0)


def test_a_run_that_was_pickled_is_explained_without_its_reference():
    origin = pickle.loads(pickle.dumps(launched(WRONG["dropped tail"].source))).explain("c", 0)
    assert len(origin.reads) == 30
    assert origin.missed is None
