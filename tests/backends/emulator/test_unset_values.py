import numpy as np
import pytest
from support import errors

import workbench as wb


def launch(body, head=""):
    """The body starts on line 2."""
    source = f"{head} __global__ void k(const float* x, float* y, int n) {{ int t = threadIdx.x;\n{body}\n}}"
    return wb.launch(source, grid=1, block=32, args=[np.arange(64, dtype="f4"), wb.empty(32), 4], device="cpu")


@pytest.mark.parametrize(
    "body",
    [
        "float sum;\nfor (int i = 0; i < n; ++i) sum += x[i];\ny[t] = sum;",
        "float most;\nfor (int i = 0; i < n; ++i) if (x[i] > most) most = x[i];\ny[t] = most;",
        "int a;\nfor (int i = 0; i < n; ++i) a += (int)x[i];\ny[t] = __shfl_xor_sync(~0u, a, 1);",
        "int bins[8];\nfor (int i = 0; i < n; ++i) ++bins[(int)x[i]];\ny[t] = 0; if (t < n) ((int*)y)[t] = bins[t];",
    ],
)
def test_a_variable_with_no_first_value_is_found_where_it_is_used(body):
    assert errors(launch(body)) == [("uninitialized", 3)]


@pytest.mark.parametrize(
    "body",
    [
        "float v; if (t < n) v = x[t]; __syncthreads(); if (t < n) y[t] = 2 * v;",
        "float v; if (t == 0) v = x[0]; y[t] = 2 * __shfl_sync(~0u, v, 0);",
        "float last; for (int i = 0; i < n; ++i) { y[t] = i ? x[i] - last : 0; last = x[i]; }",
        "float w[8]; for (int i = 0; i < n; ++i) w[i] = x[i]; y[t] = w[t % n] + (n > 6 ? w[6] + w[5] : 1);",
    ],
)
def test_a_variable_that_is_set_wherever_it_is_used_is_sound(body):
    assert errors(launch(body)) == []


@pytest.mark.parametrize(
    ("members", "expected"), [("v.x + v.y + v.z", []), ("v.x + v.y + v.w", [("uninitialized", 3)])]
)
def test_only_the_used_members_of_a_wide_load_must_be_written(members, expected):
    body = "__shared__ float4 s[32]; s[t].x = s[t].y = s[t].z = t; __syncthreads();\nfloat4 v = s[31 - t];"
    assert errors(launch(f"{body} y[t] = {members};")) == expected


def test_a_structs_padding_may_be_copied():
    body = """__shared__ P s[32], u[32]; s[t].c = t; s[t].v = t; __syncthreads();
    u[t] = s[31 - t]; __syncthreads(); y[t] = u[31 - t].v + u[31 - t].c;"""
    run = launch(body, "struct P { char c; float v; };")
    assert run.ok, run
    assert run.arrays[1].tolist() == list(range(0, 64, 2))


@pytest.mark.parametrize(
    "use", ["if (i < {}) a += s[i];", "if (i < {}) a = fmaxf(a, s[i]);", "if (i < {} && s[i] > a) a = s[i];"]
)
@pytest.mark.parametrize(
    ("barrier", "limit", "kinds"),
    [("__syncthreads();", "n", set()), ("__syncthreads();", "n + 1", {"uninitialized"}), ("", "n", {"race"})],
)
def test_a_load_that_the_compiler_hoists_counts_only_for_threads_that_wanted_it(use, barrier, limit, kinds):
    fill = f"__shared__ float s[8]; if (t < n) s[t] = x[t]; {barrier} float a = 0;"
    run = launch(f"{fill} for (int i = 0; i < 8; ++i) {use.format(limit)} y[t] = a;")
    assert {kind for kind, _ in errors(run)} == kinds


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("s[t].low = t; s[t].high = x[t]; __syncthreads(); y[t] = s[31 - t].low + s[31 - t].high;", []),
        ("s[t].flag = 1; __syncthreads(); s[t].low = 0; __syncthreads(); y[t] = s[31 - t].flag;", []),
        ("s[t].byte = t; __syncthreads(); y[t] = s[31 - t].byte;", []),
        ("((B*)y)[t].high = t;", []),
        ("y[t] = s[t].high;", [("uninitialized", 3)]),
        ("s[t].low += 1; __syncthreads(); y[t] = s[31 - t].low;", [("uninitialized", 3)]),
        ("((int*)y)[t] |= 4;", [("uninitialized", 3)]),
    ],
)
def test_a_bit_field_of_unwritten_memory_may_be_set(steps, expected):
    head = "struct B { __device__ int f() { return low; } unsigned byte : 8, low : 3, flag : 1; int high : 13; };"
    assert errors(launch(f"__shared__ B s[32];\n{steps}", head)) == expected
