import numpy as np
import pytest

import workbench as wb
from workbench.analysis.debugger.explaining import first_to_explain

COPY = """__global__ void copy(const float* x, float* y, int rows, int cols) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, r = i / cols, c = i % cols, n = rows * cols;
  if (i < n) { BODY }
}"""
LAYERNORM = """__global__ void layernorm(const float* x, float* y, int n) {
  x += threadIdx.x * n, y += threadIdx.x * n;
  float mean = 0, variance = 0;
  for (int i = 0; i < n; i++) mean += x[i];
  mean /= n;
  for (int i = 0; i < n; i++) variance += (x[i] - mean) * (x[i] - mean);
  for (int i = 0; i < n; i++) y[i] = (x[i] - mean) * rsqrtf(variance / n + 1e-5f) + 1;
}"""


@pytest.mark.parametrize(
    ("body", "pattern"),
    [
        ("y[i] = x[i] + (r >= rows - 3) * x[0] * i;", "Only the last 3 rows are wrong."),
        ("y[i] = x[i] + (r >= 4) * x[0] * i;", ". The last 8 rows are wrong."),
        ("y[i] = c == cols - 1 ? x[0] * i : x[i];", "Only the last column is wrong."),
        ("y[i] = r == rows - 1 || c >= cols - 2 ? x[0] * i : x[i];", "Only the last row and the last 2 columns"),
        ("y[i] = x[threadIdx.x];", "Only the first block's share is right"),
        ("y[i] = x[min(i + 1, n - 1)];", "shifted by one: each holds what belongs one further on."),
        ("y[i] = x[max(i - cols, 0)];", "shifted by one row: each holds what belongs one row earlier."),
        ("y[c * rows + r] = x[i];", "transposed"),
        ("y[i] = x[c * rows + r];", "transposed"),
        ("y[i] = x[n - 1 - i];", "reverse order"),
        ("y[i] = x[i] * 0.5f;", "Each is 0.5 times what it should be"),
        ("y[i] = x[i] + 2;", "Each is 2 too large."),
        ("if (c % 4) y[i] = x[i];", "Only one column in 4, from column 0 on, is wrong."),
        ("if (i < 200) y[i] = x[i];", "(40 never written)"),
        ("y[i] = x[i * 7 % n];", "e-05.$"),
    ],
)
def test_a_mismatch_says_its_pattern(body, pattern):
    x = np.random.default_rng(1).normal(size=(12, 20)).astype("f4")
    args = [x, wb.empty(x.shape), *x.shape]
    run = wb.launch(COPY.replace("BODY", body), grid=8, block=32, args=args, reference=lambda x: x, inspect=False)
    assert pattern in run.findings[0].message + "$"


def normalised(source, seed, shape=(8, 768)):
    x = (300 + np.random.default_rng(seed).normal(size=shape)).astype("f4")

    def reference(x):
        x = x.reshape(8, -1)
        return (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5) + 1

    return wb.launch(source, grid=1, block=8, args=[x, wb.empty(shape), 768], reference=reference, inspect=False)


@pytest.mark.parametrize("shape", [(8, 768), 8 * 768])
def test_a_right_kernel_on_hard_inputs_is_told_that_it_is_rounding(shape):
    assert all(
        "the difference is rounding" in normalised(LAYERNORM, seed, shape).findings[0].message for seed in (0, 1)
    )


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("i < n; i++) mean", "i < n - 1; i++) mean"), ("i < n; i++) variance", "i < n - 4; i++) variance"),
     ("1e-5f", "1e-2f"), ("variance / n", "variance / (n - 8)")],
)  # fmt: skip
def test_a_small_mistake_is_not_put_down_to_rounding(right, wrong):
    assert "rounding" not in normalised(LAYERNORM.replace(right, wrong), 0).findings[0].message


def test_its_origin_says_so_too():
    run = normalised(LAYERNORM, 0)
    origin = run.explain(*first_to_explain(run, None, None))
    assert "is most likely right" in origin.summary
    assert origin.lines == []


def summed(kind, x, first=0):
    source = f"""#include <cuda_fp16.h>
    __global__ void k(const {kind}* x, float* y, int n) {{
      float sum = 0;
      for (int i = {first}; i < n; i++) sum += (float)x[i];
      y[0] = sum;
    }}"""
    run = wb.launch(source, grid=1, block=1, args=[x, wb.empty(1), len(x)], reference=lambda x: x.sum(dtype=float))
    return run.findings[0].message


def test_a_dropped_term_is_not_put_down_to_rounding():
    assert "rounding" not in summed("half", np.full(256, 0.75, "f2"), first=1)
    assert "rounding" not in summed("float", np.ones(8000, "f4"), first=1)


def test_roundings_that_all_fall_one_way_are_rounding():
    assert "the difference is rounding" in summed("float", np.full(8000, 0.1, "f4"))


def test_doubles_summed_in_a_float_are_told_apart():
    source = "__global__ void k(const double* x, double* y) { float sum = x[0] + x[1]; y[0] = sum; }"
    run = wb.launch(source, grid=1, block=1, args=[[0.1, 0.2], wb.empty(1, "f8")], reference=lambda x: x.sum())
    assert "is 0.30000001192092896 and should be 0.30000000000000004" in run.findings[0].message
    assert "single precision" in run.findings[0].message


def test_an_exact_zero_is_named_without_a_sign_or_a_tolerance():
    source = "__global__ void k(const float* x, float* y) { *y = 1; }"
    run = wb.launch(source, grid=1, block=1, args=[np.zeros(1, "f4"), wb.empty(1)], reference=lambda x: -x)
    assert run.findings[0].message.endswith("y[0] is 1 and should be 0.")
