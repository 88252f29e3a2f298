import math
import re

import numpy as np
import pytest
from support import line_of
from wrong_kernels import REDUCTION, TILED, launched

import workbench as wb
from workbench.analysis.debugger import stepping
from workbench.analysis.debugger.seeking import position_for
from workbench.core.steps import Step

LOOP = """__global__ void k(const float* x, float* y, int n) {
  int i = threadIdx.x;
  float sum = 0;
  for (int j = 0; j < n; j++) {
    float v = x[j % 4];
    if (j % 2 == i % 2)
      sum += v;
    else
      sum -= 1 / v - 1 / v;
  }
  y[i] = sum;
}
"""


def looped(n=3, x=(1, 2, 4, 8), source=LOOP, device="cpu"):
    return wb.launch(source, grid=1, block=4, args=[list(x), wb.empty(4), n], device=device, inspect=False)


def step_at(run, **view):
    at = position_for(run, view)
    return at, Step(at.recording.records[at.step - at.recording.first], at.recording.memory, at.place[2] % 32)


def test_each_line_comes_with_its_variables_afterwards(device):
    steps = looped(device=device).steps(block=0, thread=2)
    assert [each.line for each in steps] == [2, 3, 4, 5, 6, 7, 4, 5, 6, 9, 4, 5, 6, 7, 4, 11]
    given = {"x": "&x[0]", "y": "&y[0]", "n": 3, "i": 2}
    assert steps[0].variables == given
    assert steps[5].variables == {**given, "sum": 1, "j": 0, "v": 1}
    assert steps[7].variables == {**given, "sum": 1, "j": 1, "v": 2}
    assert steps[-1].variables == {**given, "sum": 5}
    assert (steps[7].rounds, steps[7].accesses, steps[-1].accesses) == ({4: 1}, ["reads x[1] = 2"], ["writes y[2] = 5"])
    assert steps.complete
    assert steps.notes == ["The run was replayed on the emulator."] * (device == "gpu")


def test_a_variable_is_shown_across_the_warp():
    steps = looped().steps(thread=1)
    assert steps[-1].lanes("sum")[:5] == [5, 2, 5, 2, None]
    with pytest.raises(ValueError, match="no variable 'v'"):
        steps[-1].lanes("v")


def test_every_kind_of_variable_is_read():
    source = """#include <cuda_fp16.h>
    struct Pair { float a; int b; };
    __device__ float twice(float v, int& calls) { calls++;
      return 2 * v; }
    __global__ void k(const float* x, float* y, Pair p) {
      int i = threadIdx.x, calls = 0, unset;
      bool is_odd = i & 1;
      unsigned char byte = 250 + i; short small = -i; long long wide = -5LL << 40; double fine = 0.1;
      const int size = 3;
      float part[size];
      part[1] = twice(x[i], calls);
      float4 v = ((const float4*)x)[0];
      half h = __float2half(v.y);
      const float* next = x + i + 1;
      y[i] = is_odd ? part[1] + p.a + byte + small + wide + fine : __half2float(h) + *next + calls;
    }"""
    pair = np.array((1.5, -2), np.dtype([("a", "f4"), ("b", "i4")], align=True))[()]
    steps = wb.launch(source, grid=1, block=2, args=[[1, 2, 3, 4], wb.empty(2), pair], device="cpu").steps(0, 1)
    assert steps[-1].variables == {
        "x": "&x[0]", "y": "&y[0]", "p": {"a": 1.5, "b": -2}, "i": 1, "calls": 1, "is_odd": True, "byte": 251,
        "small": -1, "wide": -5 << 40, "fine": 0.1, "size": 3, "part": [None, 4, None],
        "v": {"x": 1, "y": 2, "z": 3, "w": 4}, "h": 2, "next": "&x[2]",
    }  # fmt: skip
    inside = [each for each in steps if each.function == "twice"]
    assert [(each.line, each.variables) for each in inside] == [(3, {"v": 2, "calls": 1}), (4, {"v": 2, "calls": 1})]


def test_a_loop_on_one_line_has_a_step_for_each_round():
    steps = launched(REDUCTION).steps(0, 0)
    assert [each.rounds for each in steps if each.line == 12][:3] == [{12: 0}, {12: 1}, {12: 2}]


def test_shared_arrays_are_kept_at_each_barrier():
    run = launched(TILED)
    steps = run.steps(block=(1, 0), thread=(2, 3))
    assert steps[0].shared == {}
    assert (steps[1].variables["row"], steps[1].variables["col"]) == (3, 10)
    first, second = (each.shared for each in steps if each.line == 10)
    assert (first["as"] == run.arrays[0][:8, :8]).all()
    assert (second["bs"] == run.arrays[1][8:, 8:]).all()


def test_a_later_launch_is_stepped_on_what_the_earlier_left():
    run = wb.run("scan", "naive", device="cpu", inspect=False, **dict.fromkeys(wb.operations["scan"].sizes, 3000))
    steps = run.steps(block=1, thread=0, launch=-1)
    assert steps.complete
    assert not steps.notes
    assert steps[-1].header
    written = [each for step in steps for each in step.accesses if each.startswith("writes y[")]
    index, value = re.fullmatch(r"writes y\[(\d+)\] = (.*)", written[-1]).groups()
    assert float(value) == pytest.approx(run.outputs["y"][int(index)], rel=1e-4)


def test_headers_are_stepped_over_unless_asked_for(tmp_path):
    (tmp_path / "mine.cuh").write_text(
        "__device__ float cube(float v) {\n  float square = v * v;\n  return square * v;\n}"
    )
    source = '#include "mine.cuh"\n__global__ void k(float* y) {\n  y[0] = cube(3);\n}'
    run = wb.launch(source, grid=1, block=1, args=[wb.empty(1)], include_dirs=[tmp_path], device="cpu")
    assert [(each.header, each.line) for each in run.steps()] == [(None, 3)]
    inside = run.steps(headers=True)[1]
    assert (inside.header, inside.line, inside.variables) == ("mine.cuh", 2, {"v": 3, "square": 9})


def test_bfloat16_is_shown_as_numbers():
    source = "#include <cuda_bf16.h>\n__global__ void k(__nv_bfloat16* x) {\n auto v = x[1];\n x[0] = v; }"
    last = wb.launch(source, grid=1, block=1, args=[[1, 2.5]], device="cpu").steps()[-1]
    assert (last.variables["v"], last.accesses) == (2.5, ["writes x[0] = 2.5"])


@pytest.mark.slow
def test_a_programs_launch_is_explained_and_stepped():
    source = """__global__ void mirror(const int* x, int* y) {
      int i = 3 - threadIdx.x;
      y[threadIdx.x] = x[i];
    }
    int main() {
      int *x, *y;
      cudaMalloc(&x, 16), cudaMalloc(&y, 16), cudaMemset(x, 0, 16);
      mirror<<<1, 4>>>(x, y);
      cudaFree(x), cudaFree(y);
    }"""
    (launch,) = wb.execute(source=source, device="cpu").launches
    assert [(each.buffer, each.index, each.line) for each in launch.run.explain("y", 1).reads] == [("x", 2, 3)]
    assert launch.run.steps(thread=1)[0].variables["i"] == 2


def test_a_long_thread_comes_in_windows(monkeypatch):
    run = looped(n=30)
    whole = run.steps()
    monkeypatch.setattr(wb.limits, "steps", 50)
    first, second, beyond = (run.steps(start=each) for each in (0, 50, 1000))
    assert (len(first), first.complete, second.start, len(beyond)) == (50, False, 50, 0)
    assert "start=50" in first.notes[0]
    assert [repr(each) for each in (*first, *second)] == [repr(each) for each in whole[:100]]


def test_a_line_a_round_and_the_end_are_found_beyond_the_first_window(monkeypatch):
    monkeypatch.setattr(stepping, "_WINDOW", 100)
    run = looped(n=120)
    at, step = step_at(run, rounds=[[4, 0]], round=100)
    assert (step.line, step.variables["j"]) == (4, 100)
    assert len(at.recording.records) <= 100
    assert step_at(run, step=at.step, line=9)[1].variables["j"] == 101
    assert step_at(run, end=True)[1].line == 11
    assert step_at(run, step=3, rounds=[[4, 5000]])[0].remark == "The loop on line 4 has no round 5,000."


def test_the_first_nan_is_found():
    _at, step = step_at(looped(n=4, x=(1, 2, 0, 8)), thread=1, nan="")
    assert (step.line, step.variables["j"]) == (9, 2)
    assert math.isnan(step.variables["sum"])
    assert "never NaN" in step_at(looped(), nan="sum")[0].remark


def test_a_finding_leads_to_its_thread_at_the_fault():
    run = looped(n=9, source=LOOP.replace("j % 4", "j + i / 3"))
    at, step = step_at(run, finding=0)
    assert at.place == (0, 0, 3)
    assert (step.line, step.variables["j"]) == (5, 3)
    assert at.recording.fault.kind == "out-of-bounds"
    assert not at.recording.notes


def test_the_785_crash_leads_to_the_load_that_is_misaligned():
    run = wb.run("linear", "packed", batch=1, inputs=785, outputs=8, pack_size=4, device="cpu")
    at, _ = step_at(run, finding=0)
    is_met = at.recording.fault and at.recording.fault.kind == "misaligned"
    _, faulting = step_at(run, block=at.place[1], thread=at.place[2], step=at.step + (not is_met))
    assert faulting.line == run.findings[0].line
    assert is_met or any(each.startswith("reads w[1, 0]") for each in faulting.accesses)


def test_an_atomic_shows_what_this_thread_found():
    source = "__global__ void k(int* count, int* y) {\n int old = atomicAdd(count, 1);\n y[threadIdx.x] = old; }"
    first = wb.launch(source, grid=1, block=8, args=[[0], wb.empty(8, "int32")], device="cpu").steps(thread=5)[0]
    assert (first.variables["old"], first.accesses) == (5, ["updates count[0], which held 5"])


def test_unwritten_shared_memory_is_masked_and_a_stored_nan_is_found():
    source = """__global__ void k(float* x) {
      __shared__ int t[3];
      float4 v = make_float4(1, 2, 3, 4);
      t[0] = -1;
      float m[4] = {1, 2, 3, 4};
      __syncthreads();
      x[0] = x[0] / (t[0] + m[0] * v.x);
    }"""
    run = wb.launch(source, grid=1, block=1, args=[[0]], device="cpu")
    assert [each.line for each in run.steps()] == [3, 4, 5, 6, 7]
    assert run.steps()[-1].shared["t"].tolist() == [-1, None, None]
    assert step_at(run, nan="")[1].line == 7


def test_a_race_leads_to_the_step_before_it():
    source = TILED.replace("    __syncthreads();\n    for", "    for")
    at, step = step_at(run := launched(source))
    assert f"next step is line {run.findings[0].line}" in at.remark
    assert step.line != run.findings[0].line


def test_a_debug_build_that_behaves_otherwise_says_so():
    source = "__global__ void k(const float* x, float* y) {\n float unused = x[1 << 20];\n y[0] = 1; }"
    run = wb.launch(source, grid=1, block=1, args=[[1], wb.empty(1)], device="cpu")
    assert run.ok
    assert f"out-of-bounds on line {line_of(source, 'unused')} here, and no fault there" in run.steps().notes[0]


@pytest.mark.parametrize(
    ("asked", "said"),
    [({"thread": 4}, "has 4 threads"), ({"block": (0, 1)}, "no block"), ({"thread": "a"}, "whole number"),
     ({"launch": "other"}, "no launch"), ({"start": -1}, "zero or more"), ({"timeout": 0}, "positive")],
)  # fmt: skip
def test_a_wrong_question_is_refused(asked, said):
    with pytest.raises(ValueError, match=said):
        looped().steps(**asked)


def test_a_pointer_is_named_for_its_own_shared_variable_where_they_lie_side_by_side():
    run = wb.run("linear", "realigned", batch=1, inputs=9, outputs=1, dtype="float16", device="cpu")
    assert next(each.variables["panels"] for each in run.steps() if "panels" in each.variables) == "&space[0]"
