"""The faults that compiling hides, each beside the sound code that looks most like it."""

import numpy as np
import pytest
from support import sampled

import workbench as wb
from workbench.course.exercises.lookup import find_assignment

TILE = "__shared__ float a[9][8]; a[t / 8][t % 8] = t; if (t < 8) a[8][t] = 0; __syncthreads();"
HEAD = (
    "struct Pack { __device__ int size() { return 4; } float v[4], w; }; "
    "struct Padded { char c; short spare; double d; }; struct Pair { float a, b; }; "
    "__device__ void fill(float* p, int n, float* x) { for (int i = 0; i < n; ++i) p[i] = x[i]; } "
)
OVERRUN, UNSET, BARRIER = (("out-of-bounds", "error", 3), ("uninitialized", "error", 3), ("barrier", "error", 3))
SKIPPED = ("barrier", "warning", 3)


def launch(body, head=HEAD, grid=1, **options):
    """The body starts on line 2."""
    source = f"{head}__global__ void k(float* x, float* y, int n) {{ int t = threadIdx.x; __shared__ float s[64];\n"
    args = [np.arange(4096, dtype="f4"), np.zeros(4096, "f4"), 16]
    return wb.launch(f"{source}{body}\n}}", grid=grid, block=64, args=args, device="cpu", **options)


def found(run):
    return [each for each in run.findings if (each.kind, each.severity) != ("compile", "warning")]


def assert_finds(run, expected, thread=None, words=""):
    assert [(each.kind, each.severity, each.line) for each in found(run)] == [expected] * bool(expected), run
    if expected:
        assert found(run)[0].thread == (thread, 0, 0)
        assert words in found(run)[0].message


def cases(*rows):
    """The quick suite takes the first of each verdict."""
    return pytest.mark.parametrize(("body", "expected", "thread", "words"), sampled(rows, lambda row: row[1]))


@cases(
    (f"{TILE}\ny[t] = a[t / 8][t % 8 + 1];", OVERRUN, 7, "where t % 8 + 1 is 8, but a[t / 8] has 8 elements"),
    (f"{TILE}\ny[t] = a[t / 8 + 1][t % 8 - 1];", OVERRUN, 0, "is -1"),
    (f"{TILE} float (*rows)[8] = a;\ny[t] = rows[1][t % 9];", OVERRUN, 8, "rows[1]"),
    (f"{TILE} auto& row = a[1];\ny[t] = row[t % 9];", OVERRUN, 8, "row has 8"),
    (f"#define A(i, j) a[i][j]\n{TILE} y[t] = A(t / 8, t % 8 + 1);", OVERRUN, 7, "a[i][j]"),
    (f"{TILE}\ny[t] = a[0][t];", ("out-of-bounds", "warning", 3), 8, "index a pointer to &a[0][0]"),
    ("float v[4];\nfor (int i = 0; i <= 4; ++i) v[i] = x[i];\ny[t] = v[0] + v[3];", OVERRUN, 0, "v has 4 elements"),
    ("float v[4] = {1, 2, 3, 4};\nfor (int i = 0; i <= 4; ++i) y[t] += v[i];", OVERRUN, 0, "where i is 4"),
    ("float v[4] = {}, w[8] = {}; w[t % 8] = 1;\nv[t % 5] = 2;\ny[t] = v[t % 4] + w[t / 8];", OVERRUN, 4, "v[t % 5]"),
    ("int bins[4] = {};\n++bins[(int)x[t] / 12];\ny[t] = bins[t % 4];", OVERRUN, 48, "bins has 4"),
    ("s[t] = t / 9; __syncthreads(); int b[7] = {};\n++b[(int)s[63 - t]];\ny[t] = b[t % 7];", OVERRUN, 0, "is 7"),
    ("Pack p = {};\np.v[t % 5] = 3;\ny[t] = p.v[t % 4] + p.w;", OVERRUN, 4, "p.v has 4"),
    ("float v[4]; fill(v, 5, x);\ny[t] = v[1];", ("out-of-bounds", "error", 1), 0, "v[4] through the pointer"),
    ("float v[4] = {}, *p = v;\np[t % 6] = 1;\ny[t] = v[1];", OVERRUN, 4, "made on line 2"),
    (f"{TILE}\nif (t % 8 < 7) y[t] = a[t / 8][t % 8 + 1];", None, None, ""),
    (f"{TILE}\ny[t] = (&a[0][0])[t]; for (float* p = a[1]; p < &a[1][n / 2]; ++p) y[t] += *p;", None, None, ""),
    ("float v[4]; fill(v, n / 4, x);\ny[t] = v[t % 4];", None, None, ""),
    (
        f"{TILE} float next = 0;\n#pragma unroll\nfor (int i = 0; i < 8; ++i) {{ y[t] += next; next = a[1][i + 1]; }}",
        None,
        None,
        "",
    ),
)
def test_an_index_that_overruns_a_row_or_a_local_array(body, expected, thread, words):
    assert_finds(launch(body), expected, thread, words)


@cases(
    ("float v; if (t < n) v = 3;\ny[t] = v;", UNSET, 16, "give v a first value where it is declared, on line 2"),
    ("float v;\nfor (int i = 0; i < 4; ++i) v += x[i];\ny[t] = v;", UNSET, 0, "reaches y[0] on line 4"),
    ("bool is_large; if (x[t] > 5) is_large = true;\nif (is_large) y[t] = 1;", UNSET, 0, "uses is_large"),
    ("float m; if (t) m = 0;\nfor (int i = 0; i < n; ++i) if (x[i] > m) m = x[i];\ny[t] = m;", UNSET, 0, ""),
    ("int j; if (t < n) j = t;\ny[t] = x[j];", UNSET, 16, "index"),
    ("float a = 0;\nfor (int i; i < n; ++i) a += x[i];\ny[t] = a;", UNSET, 0, "uses i,"),
    ("int m; switch (t % 4) { case 0: m = 5; break; case 1: case 2: m = n; }\ny[t] = 2 * m;", UNSET, 3, "uses m"),
    ("float v; if (t < n) v = x[t];\ns[t] = 2 * v; __syncthreads();\ny[t] = s[63 - t];", UNSET, 0, "y[0] on line 4"),
    ("float v; if (t < n) v = x[t];\nv += __shfl_down_sync(~0u, v, 16);\nif (!t) *y = v;", UNSET, 0, "uses v"),
    ("float a[4]; fill(a, 3, x);\ny[t] = a[0] + a[3];", UNSET, 0, "uses a"),
    ("Pair p; p.a = t; if (t < n) p.b = 1;\ny[t] = p.b;", UNSET, 16, "uses p"),
    ("float4 v; if (t < n) v = ((float4*)x)[t];\n((float4*)y)[t] = v;", UNSET, 16, "y[64]"),
    ("float v; if (t < n) v = x[t]; s[t] = 2 * v; __syncthreads(); if (t < n) y[t] = s[n - 1 - t];", None, None, ""),
    ("float v; if (t < n) v = x[t]; v = sinf(v) + 1 / v; __syncthreads(); if (t < n) y[t] = v;", None, None, ""),
    ("float v; if (t < n) v = x[t]; __syncthreads(); if (t < n && v > 3) y[t] = 1;", None, None, ""),
    ("Padded p; p.c = t; p.d = t; ((Padded*)y)[p.c] = p;", None, None, ""),
    ("float4 v; v.x = v.y = v.z = t; ((float4*)y)[t] = v;", None, None, ""),
)
def test_a_variable_that_only_some_paths_set(body, expected, thread, words):
    assert_finds(launch(body), expected, thread, words)


@cases(
    (
        "for (int i = 0; i < 4; ++i) if (i % 2 == t / 32)\n__syncthreads();",
        BARRIER,
        32,
        "round 2 of the loop on line 2",
    ),
    ("for (int i = 0; i < n; ++i) { if (i % 2 == t / 32) continue;\n__syncthreads(); }", BARRIER, 32, "in round 2"),
    ("for (int i = 0; i < 4; ++i) { if (i < 3 || t < 32)\n__syncthreads(); y[t] += i; }", BARRIER, 32, "skips"),
    ("if (t < n) { s[t] = x[t];\n__syncthreads();\ny[t] = s[n - 1 - t]; }", SKIPPED, 16, "undefined"),
    ("if (t > 60) return; if (t < n) { s[t] = x[t];\n__syncthreads();\ny[t] = s[0]; }", SKIPPED, 16, "undefined"),
    ("for (int i = t; i < 30 * n; i += 64) { x[i] = 1;\n__syncthreads();\ny[i] = 2; }", SKIPPED, 32, "in round 8"),
    ("for (int d = 32; d; d /= 2) if (t < d) { y[t] += 1;\n__syncthreads(); }", SKIPPED, 32, "in round 1"),
    ("if (t >= n) return; for (int i = 0; i < n; ++i) { y[t] += i; __syncthreads(); }", None, None, ""),
    ("for (int d = 32; d; d /= 2) { if (t >= d) return; y[t] += 1; __syncthreads(); }", None, None, ""),
    ("for (;; ++t) { while ((int)x[t] % 5) ++t; if (__syncthreads_or(t > 99)) break; }", None, None, ""),
    ("if (x[t] >= 0) { s[t] = t; __syncthreads(); y[t] = s[63 - t]; }", None, None, ""),
)
def test_a_barrier_that_threads_disagree_on(body, expected, thread, words):
    assert_finds(launch(body), expected, thread, words)


@pytest.mark.parametrize("qualifier", ["", "__noinline__"])
def test_a_barrier_in_a_function_that_is_called_in_a_branch(qualifier):
    head = f"__device__ {qualifier} float swap(float* s, int t) {{ s[t] = t; __syncthreads(); return s[t ^ 1]; }} "
    assert_finds(launch("if (t < n) y[t] = swap(s, t);", head), ("barrier", "warning", 1), 16)


def test_the_marked_run_leaves_no_trace():
    body = """float v; int i = blockIdx.x * 64 + t; if (t < n) v = atomicAdd(x + i, 1); __syncthreads();
    if (t < n) y[i] += v; if (i == 0) printf("once");"""
    marked, plain = launch(body, grid=3), launch(body, grid=3, inspect=False)
    assert (found(marked), marked.stdout) == ([], "once")
    np.testing.assert_array_equal(marked.arrays[:2], plain.arrays[:2])


def test_the_last_block_of_a_large_launch_is_checked():
    run = launch("float v; if (blockIdx.x < 499) v = 1;\nif (blockIdx.x > 498) y[t] = v;", grid=500)
    assert_finds(run, UNSET, 0)
    assert found(run)[0].block == (499, 0, 0)


def test_a_mark_that_does_not_compile_costs_only_its_line():
    body = "float v[4] = {}; auto at = [&v](int i) { return v[i]; }; using Grid = Pair[2][2];\ny[t] = v[t % 5] + at(0);"
    assert_finds(launch(body), OVERRUN, 4)


def test_marks_follow_into_a_header_and_keep_the_values_of_variables(tmp_path):
    (tmp_path / "pick.cuh").write_text(
        "namespace { __constant__ int shift = 2; }\n"
        "template <int N> __device__ float pick(float (&v)[N], int i) { return v[i + shift]; }"
    )
    source = '#include "pick.cuh"\n__global__ void k(float* y) { float v[4] = {1, 2};\n*y = pick(v, threadIdx.x + 2); }'
    run = wb.launch(source, include_dirs=[tmp_path], grid=1, block=1, args=[wb.empty(1)], device="cpu")
    assert_finds(run, OVERRUN, 0, "where i + shift is 4")


def test_a_barrier_inside_an_if_does_not_score_full_marks():
    solution = find_assignment("reverse_block").files["solution.cu"]
    inside = solution.replace("if (t < count) tile[t]", "if (t < count) { tile[t]").replace("- t];", "- t]; }")
    with pytest.raises(AssertionError, match=r"not on every card.*skips this barrier"):
        wb.check("reverse_block", inside, seed=1)
