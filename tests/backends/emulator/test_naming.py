import pytest

import workbench as wb
from workbench.runner.pool import POOLS

OTHER_KERNEL = "__global__ void other(int* y) { __shared__ int s[8][4]; s[y[0]][y[1]] = 1; *y = s[y[2]][0]; }"


@pytest.mark.parametrize(
    ("outside", "inside", "words"),
    [
        ("", "__shared__ float a[2], s[N][33]; *y = s[n][32];", "reads shared s[3][32], which"),
        ("", "__shared__ short s[2][N][5]; *y = s[1][n][4];", "shared s[1][3][4],"),
        ("", "__shared__ volatile int s; *y = s;", "reads shared s, which"),
        ("", "__shared__ __align__(16) float s[N][4]; *y = s[n + 1][1];", "s[4][1], past its 4 × 4 elements"),
        ("struct P { int a, b; };", "__shared__ P s[N]; *y = s[n].b;", "shared s[3] + 4 bytes"),
        ("static __device__ int f(int n) { __shared__ int s[4][2]; return s[n][1]; }", "*y = f(n);", "s[3][1]"),
        (
            "",
            "{ __shared__ int s[2][8]; s[*y][n] = 1; *y = s[0][n]; } { __shared__ int s[8][2]; *y += s[n][1]; }",
            "s[3][1]",
        ),
        ("typedef int Row[8];", "__shared__ Row s[N]; *y = s[n][7];", "shared s[3][7]"),
        (OTHER_KERNEL, "__shared__ int s[N][8]; *y = s[n][7];", "shared s[3][7]"),
        ("", "extern __shared__ double s[]; *y = s[n];", "shared s[3], but the launch has no dynamic"),
        ("__constant__ int c[3][2] = {{1, 2}, {3, 4}};", "*y = c[n][1];", "constant c[3][1], past its 3 × 2"),
        ("namespace a { static __device__ int d[3]; }", "a::d[n] = 1; *y = a::d[*y];", "at d[3], past its 3 elements"),
        ("namespace a { __constant__ int c2x[3] = {1, 2, 3}; }", "*y = a::c2x[n];", "constant c2x[3], past its 3"),
        ("", "__shared__ float s[N][5]; *y = ((float2*)s[n])->x * ((float2*)s[n])->y;", "A row of s is 5 × 4"),
        ("", "__shared__ int s[N]; *y = s[threadIdx.x - n];", "That index is -3 as an unsigned number"),
        ("", "y[threadIdx.x - n] = 1;", "That index is -3 as an unsigned number"),
        ("#define SHARED(name) __shared__ int name[4][4]", "SHARED(s); *y = s[n][1];", "byte 52 of shared s"),
    ],
)
def test_a_finding_indexes_a_variable_as_it_was_declared(outside, inside, words):
    source = f"{outside}\ntemplate <int N> __global__ void k(int* y, int n) {{ {inside} }}"
    run = wb.launch(source, "k<4>", grid=1, block=1, args=[[0], 3], device="cpu")
    assert words in run.findings[0].message


def test_a_shape_is_found_for_code_that_another_worker_compiled():
    source = """static __device__ int f(int n) { __shared__ int s[4][2]; return s[n][1]; }
template <int N> __global__ void k(int* y, int n) { *y = n < 0 ? f(-n) : N; }"""
    assert wb.launch(source, "k<4>", grid=1, block=1, args=[[0], 3], device="cpu").ok
    POOLS["cpu"].close()
    run = wb.launch(source, "k<4>", grid=1, block=1, args=[[0], -3], device="cpu")
    assert "shared s[3][1]" in run.findings[0].message
