"""Each slip gets one true sentence, at its own line."""

import pytest
from support import sampled

import workbench as wb

GOOD = """__global__ void twice(const float* a, float* c, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float v = 0;
  if (i < n) {
    v = a[i];
    c[i] = 2 * v;
  }
}
"""
FIRST, STORE = "float v = 0;", "c[i] = 2 * v;"
ERRORS = [
    ("  }\n}", "  }", 1, "never closed"),
    ("  }\n}", "}", 4, "never closed"),
    ("  }\n}", "  }\n}\n}", 9, "closes nothing"),
    ("threadIdx.x;", "threadIdx.x", 2, "A ; is missing at the end"),
    (FIRST, "float v = 0 // none\n", 3, "A ; is missing at the end"),
    ("2 * v;", "2 * v", 6, "A ; is missing at the end"),
    ("__global__", "struct P { float x; }\n__global__", 1, "A ; is missing at the end"),
    (FIRST, "#define SYNC __syncthreads();\nfloat v = 0\nSYNC", 4, "A ; is missing at the end"),
    ("__global__ void twice(const float* a", "#define GLOBAL __global__\nGLOBAL void twice(const flot* a", 2, "float?"),
    ("(i < n)", "(i < n", 4, "brackets, commas"),
    ("if (i < n)", "if i < n", 4, "round brackets"),
    ("__global__", "__global_", 1, "two underscores"),
    ("__global__", 'extern "C" __Global__', 1, "no capitals"),
    ("__global__ ", "", 1, "host function"),
    ("__global__ void", "__global__ float", 1, "returns nothing"),
    ("__global__ void", "__global__", 1, "returns nothing"),
    (STORE, "return 2 * v;", 6, "through a pointer"),
    ("threadIdx.x", "threadidx.x", 2, "Did you mean threadIdx?"),
    ("blockIdx.x", "BlockIdx.x", 2, "Did you mean blockIdx?"),
    ("threadIdx.x", "threadIdx", 2, "write .x"),
    ("threadIdx.x", "threadIdx.X", 2, "write .x"),
    ("threadIdx.x", "threadIdx[0]", 2, "write .x"),
    ("int i =", "i =", 2, "declared, with its type"),
    ("int n", "n", 1, "declared, with its type"),
    ("i < n", "i < len(a)", 4, "another parameter"),
    ("i < n", "i < a.size()", 4, "another parameter"),
    ("a[i]", "a[i][0]", 5, "row * columns"),
    ("a[i]", "a(i)", 5, "indexed with [ ]"),
    ("a[i]", "a[i / 2.0]", 5, "whole number"),
    ("a[i]", "a", 5, "Index it"),
    ("c[i] =", "c =", 6, "Index it"),
    ("c[i] =", "a[i] =", 6, "const"),
    ("2 * v", "v ** 2", 6, "powf"),
    ("2 * v", "v ^ 2", 6, "powf"),
    ("2 * v", "v % 2", 6, "fmodf"),
    ("2 * v", "np.exp(v)", 6, "expf"),
    (STORE, "atomicAdd(c[0], v);", 6, "takes an address"),
    (STORE, "std::cout << v;", 6, "printf"),
    (STORE, 'printf("v\n");', 6, "raw string"),
    (STORE, "printf('hi there');", 6, "double quotes"),
    (FIRST, f"{FIRST} syncthreads();", 3, "Did you mean __syncthreads?"),
    (FIRST, f"{FIRST} shared float s[4];", 3, "Did you mean __shared__?"),
    (FIRST, f"{FIRST} __shared__ float s[n];", 3, "extern __shared__"),
    (FIRST, f"{FIRST} __shared__ float s = 0;", 3, "no first value"),
    (FIRST, f"{FIRST} float own[n];", 3, "constexpr"),
    (FIRST, f"{FIRST} std::vector<float> w;", 3, "fixed size"),
    (FIRST, f"{FIRST} cudaDeviceSynchronize();", 3, "__syncthreads()"),
    (FIRST, f"{FIRST} # the value", 3, "starts with //"),
    (FIRST, f"{FIRST} bool b = True;", 3, "Did you mean true?"),
    (FIRST, f"{FIRST} for (int k = 0, k < n, k++) v++;", 3, "not by commas"),
    ("  }\n}", "  } elif (i == n) {}\n}", 7, "else if"),
    ("const float* a, float* c", "half* a, half* c", 1, "cuda_fp16.h"),
    (FIRST, "#define N 32;\nfloat v = 0, own[N];", 3, "takes no = and no ;"),
    (FIRST, "#define N = 32\nfloat v = 0, own[N];", 3, "takes no = and no ;"),
    ("__global__", 'static_assert(30 % 4 == 0, "whole packs");\n__global__', 1, "whole packs"),
]
WARNINGS = [
    ("(i < n)", "(i < n);", 4, "just runs once"),
    ("(i < n)", "(0 <= i < n)", 4, "joined by &&"),
    ("(i < n)", "(n = 4)", 4, "write =="),
    ("a[i]", "a[i, 0]", 5, "before a comma"),
    (FIRST, f"{FIRST} __syncthreads;", 3, "nothing waits"),
    (STORE, STORE + ' printf("' + "%d" * 33 + '"' + ", i < n" * 33 + ");", 6, "takes 32 values, and this has 33"),
]


def launched(source):
    return wb.launch(source, grid=1, block=4, args=[[1, 2, 3, 4], wb.empty(4), 4], device="cpu")


@pytest.mark.parametrize(("old", "new", "line", "words"), sampled(ERRORS, lambda case: case[2]))
def test_an_error_is_said_once_and_its_line_is_quoted(old, new, line, words):
    run = launched(source := GOOD.replace(old, new, 1))
    (finding,) = run.findings
    assert (finding.kind, finding.severity, finding.line) == ("compile", "error", line)
    assert words in finding.message
    assert f"{line} │ {source.splitlines()[line - 1].strip()}" in repr(run)


@pytest.mark.parametrize(("old", "new", "line", "words"), WARNINGS)
def test_a_slip_that_compiles_is_a_warning(old, new, line, words):
    run = launched(GOOD.replace(old, new, 1))
    assert run.ok
    assert any(each.line == line and words in each.message for each in run.findings)


def test_independent_errors_are_all_given():
    source = GOOD.replace("threadIdx", "threadidx").replace("a[i]", "a[i][0]").replace("2 * v;", "2 * v")
    assert [each.line for each in launched(source).findings] == [2, 5, 6]


def test_a_static_assert_about_host_code_goes_with_it():
    assert launched(f"struct Host {{ std::string name; }};\nstatic_assert(sizeof(Host) > 1);\n{GOOD}").ok


def test_a_template_that_fails_with_its_arguments_is_not_blamed_on_its_name():
    source = "template <class T> __global__ void k(T* y) {\n*y = y->first; }"
    (finding,) = wb.launch(source, "k<float>", grid=1, block=1, args=[[1.0]], device="cpu").findings
    assert finding.line == 2


@pytest.mark.parametrize(
    ("declarations", "symbols", "words"),
    [
        ("__constant__ float a[2], b[2] = {1};", {}, "a is __constant__ and was never set"),
        ("__constant__ float a[2], b[2] = {0}, unused;", {"a": [1, 2]}, None),
        ("extern __shared__ float a[];\nextern __shared__ float b[];", {}, "a and b start at the same address"),
        ("extern __shared__ float a[], unused[]; __device__ float b[2];", {}, None),
    ],
)
def test_a_variable_that_cannot_hold_what_it_seems_to(declarations, symbols, words):
    source = f"{declarations}\n__global__ void k(float* y) {{ y[0] = a[threadIdx.x] + b[threadIdx.x]; }}"
    run = wb.launch(source, grid=1, block=1, shared=8, args=[wb.empty(1)], symbols=symbols, device="cpu")
    said = [each.message for each in run.findings if each.kind == "compile"]
    assert [words in each for each in said] == [True] * bool(words)


def test_a_grid_that_is_no_whole_number_is_told_to_round_up():
    with pytest.raises(ValueError, match=r"round up: \(n \+ block - 1\) // block"):
        wb.launch(GOOD, grid=100 / 32, block=32)
