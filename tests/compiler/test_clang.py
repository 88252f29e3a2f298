"""What clang would lose by itself. The expected values are NVRTC's, so most of these run under both compilers."""

import subprocess
import sys

import numpy as np
import pytest
from support import errors

import workbench as wb
from workbench.compiler.clang import wheels
from workbench.compiler.front_end import chosen_front_end, front_end
from workbench.compiler.kernel import compile_kernel
from workbench.core.finding import Rejected
from workbench.core.job import Program
from workbench.ui.pages import code

pytestmark = [pytest.mark.clang, pytest.mark.slow]
only_clang = pytest.mark.skipif(chosen_front_end() != "clang", reason="needs WORKBENCH_COMPILER=clang")

HEAD = """#include <cuda_fp16.h>
template <class T, int N> struct alignas(sizeof(T) * N) Pack { T v[N]; };
struct Loose { float x, y, z, w; }; struct Pair { float4 a, b; };
struct __attribute__((packed)) Tight { char c; int i; };
__global__ void k(const float* x, float* y, int n) {
  int t = threadIdx.x; __shared__ __align__(16) float s[256]; s[t] = s[t + 32] = x[t]; __syncthreads();
"""
FIRST = 7
SUM = "y[t] = v.x + v.y + v.z + v.w;"


def launch(body, head="", **options):
    args = [np.arange(2048, dtype="f4"), np.zeros(2048, "f4"), 333]
    return wb.launch(f"{head}{HEAD}{body}\n}}", grid=1, block=32, args=args, device="cpu", inspect=True, **options)


@pytest.mark.parametrize(
    "body",
    [
        f"float4 v = *(float4*)&s[t];\n{SUM}",
        f"float4 v = reinterpret_cast<const float4&>(x[t]);\n{SUM}",
        "*(float4*)&s[t + 64] = *(const float4*)&x[4 * t];\n__syncthreads(); y[t] = s[n % 64];",
        "Pair p; p.b = *(float4*)&s[t]; ((float4*)y)[t] = p.b;",
        "((Pack<float, 4>*)y)[t] = *(Pack<float, 4>*)(s + t);",
        "y[t] = ((float2*)&s[t])->x + ((float2*)&s[t])->y;",
        "y[t] = *(double*)&s[t];",
        "((half2*)y)[t] = *(half2*)((half*)s + t);",
        "float4 v = *(float4*)(y + t); v.x += 1; *(float4*)(y + t) = v;",
    ],
)
def test_a_cast_promises_its_types_alignment(body):
    assert errors(launch(body)) == [("misaligned", FIRST)]


@pytest.mark.parametrize(
    ("body", "last"),
    [
        (f"((float4*)y)[64 + t] = ((float4*)x)[t]; Loose v = *(Loose*)&s[t];\n{SUM}", 34),
        ("float4 v = *(float4*)&s[t]; y[t] = v.y;", 0),
        (f"float4 v; memcpy(&v, (float4*)(x + t), sizeof v); {SUM}", 130),
        ("y[t] = ((Tight*)x)[t].i != 12345;", 1),
    ],
)
def test_what_promises_nothing_raises_no_alarm(body, last):
    run = launch(body)
    assert errors(run) == []
    assert run.arrays[1][31] == last


@pytest.mark.parametrize(
    ("body", "loads", "stores"),
    [
        ("float4 *p = (float4*)y + t, *q = (float4*)x + t; p->x = q->x; p->y = q->y; p->z = q->z; p->w = q->w;", 1, 1),
        ("int g = t + n; if (t < 20) y[g] = x[t + 64]; else y[g] = 0;", 1, 2),
        ("int v = 2; switch (t % 6) { case 0: v = 5; break; case 1: v = 17; break; case 2: v = 3; } y[t] = v;", 0, 1),
        ("for (int i = t; i < 1000; i += 32) y[i] = x[i + 64];", 35, 35),
    ],
)
def test_requests_are_those_of_nvidias_compiler(body, loads, stores):
    counters = launch(f"{body} s[t + 64] = s[31 - t];").counters
    assert (counters.global_load_requests - 1, counters.global_store_requests) == (loads, stores)


def test_neighbouring_loads_from_an_aligned_shared_array_are_one():
    counters = launch("int i = t % 16 * 4; y[t] = s[i] + s[i + 1] + s[i + 2] + s[i + 3];").counters
    assert counters.shared_load_wavefronts == 4


def test_a_tile_of_sums_stays_in_registers():
    body = """float sums[8][8] = {};
    for (int k = 0; k < n; ++k) for (int i = 0; i < 8; ++i) for (int j = 0; j < 8; ++j) sums[i][j] += s[k + i] * x[j];
    for (int i = 0; i < 8; ++i) for (int j = 0; j < 8; ++j) if (i * n + j < t) y[i * n + j] += sums[i][j];"""
    ptx = compile_kernel(Program(f"{HEAD}{body}}}"), "k", "compute_80").ptx
    assert "fma" in ptx
    assert ".local" not in ptx


@pytest.mark.parametrize("options", [(), ("--use_fast_math",), ("-G",), ("--fmad=false", "-D", "UNUSED")])
def test_libdevice_and_calls_serve_under_each_option(options):
    head = "struct P { float a[9]; }; __device__ __noinline__ float at(P p, int i) { return ++p.a[i]; }\n"
    body = "P p = {}; y[t] = expf(s[t] / 9) + sqrt((double)t) + __popc(t) + at(p, t % 9) + at(p, t % 9);"
    t = np.arange(32)
    want = np.exp(t / 9) + np.sqrt(t) + np.bitwise_count(t) + 2
    np.testing.assert_allclose(launch(body, head, options=options).arrays[1][:32], want, rtol=1e-5)


def test_a_shared_variables_constructor_is_skipped():
    body = """__shared__ cuda::barrier<cuda::thread_scope_block> gate; if (!t) init(&gate, 32); __syncthreads();
    s[t + 64] = t; gate.arrive_and_wait(); y[t] = s[95 - t];"""
    run = launch(body, "#include <cuda/barrier>\n")
    assert (errors(run), run.arrays[1][0]) == ([], 31)


@pytest.mark.parametrize(
    ("body", "last"),
    [
        ('unsigned lane; asm("mov.u32 %0, %laneid;" : "=r"(lane)); y[t] = lane;', 31),
        ("float a = 2;\n#pragma unroll\na *= t; y[t] = a;", 62),
        ("int least = INFINITY; y[t] = min(least, t) + (unsigned char)(x[t] * 10);", 31 + 310 % 256),
    ],
)
def test_what_nvidias_compiler_lets_pass_means_the_same(body, last):
    run = launch(body)
    assert (errors(run), run.arrays[1][31]) == ([], last)


def test_a_long_lambda_in_a_loop_is_inlined_so_that_its_sums_stay_in_registers():
    run = wb.run("attention", "warpgroups", batch=1, heads=1, length=70, depth=64, device="cpu", inspect=True)
    assert (run.status, run.findings) == ("passed", [])


def test_a_function_with_no_body_is_a_compile_error():
    assert errors(launch("y[t] = missing();", "__device__ float missing();")) == [("compile", None)]


def test_too_much_shared_memory_is_refused():
    (finding,) = launch("__shared__ float big[13000]; big[t] = t; __syncthreads(); y[t] = big[n] + s[n];").findings
    assert "53,024 bytes of __shared__ memory" in finding.message


@only_clang
def test_what_takes_an_assembler_says_that_it_is_missing():
    run = wb.run("linear", "naive", batch=2, inputs=8, outputs=8, device="cpu")
    page = str(code.assembly(run, {}))
    assert "Clang gives no SASS" in page
    assert "ld.global" in page
    figure = wb.plots.occupancy(run)
    assert "not known with clang" in [each.get_text() for each in figure.axes[0].texts]
    guess = wb.estimate("linear", "naive", batch=2, inputs=8, outputs=8)
    assert "clang counts no registers" in repr(guess)
    assert not front_end().assembles


def test_another_compilers_name_is_refused(monkeypatch):
    monkeypatch.setenv("WORKBENCH_COMPILER", "gcc")
    with pytest.raises(ValueError, match="nvrtc or clang, not 'gcc'"):
        chosen_front_end()


def test_a_wheel_that_cannot_be_fetched_names_the_remedy_and_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    wheel = wheels.Wheel("nvidia-nvvm", "0.0", "libdevice")
    with pytest.raises(Rejected) as rejection:
        wheels.path_of(wheel)
    assert "No matching distribution" in rejection.value.findings[0].message
    assert "workbench setup" in rejection.value.findings[0].message
    assert wheels.find(wheel) is None


@only_clang
def test_nothing_of_nvidias_is_imported():
    script = "import sys, workbench.ui.notebook, workbench.cli.doctor, workbench.cli.grading; print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert [each for each in imported if each.partition(".")[0] == "cuda"] == []
