"""The verdicts are an H100's, and a GPU that runs these checks them again."""

import numpy as np
import pytest

import workbench as wb

SOURCE = """#include <mma.h>
using namespace nvcuda::wmma;
__global__ void k(const half* a, float* c, int from, int to, int stride) {
  __shared__ __align__(128) half tile[512];
  for (int i = threadIdx.x; i < 512; i += 32) tile[i] = a[i];
  __syncthreads();
  fragment<matrix_a, 16, 16, 16, half, row_major> left;
  fragment<matrix_b, 16, 16, 16, half, row_major> right;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(sum, 0.f);
  load_matrix_sync(left, FROM + from, stride);
  load_matrix_sync(right, FROM, stride);
  mma_sync(sum, left, right, sum);
  store_matrix_sync(c + to, sum, 16, mem_row_major);
}"""


@pytest.mark.parametrize(
    ("memory", "numbers", "severity"),
    [
        ("tile", (8, 4, 24), None),
        ("tile", (4, 0, 16), "error"),
        ("tile", (0, 0, 20), "error"),
        ("a", (4, 0, 20), "warning"),
        ("a", (0, 2, 16), "warning"),
        ("a", (0, 1, 16), "error"),
    ],
)
def test_a_misaligned_fragment_faults_where_a_card_does(memory, numbers, severity, device):
    args = [np.ones(512, "f2"), np.zeros(512, "f4"), *numbers]
    run = wb.launch(SOURCE, grid=1, block=32, args=args, defines={"FROM": memory}, device=device)
    assert {each.severity for each in run.findings if each.kind == "misaligned"} == {severity} - {None}
    assert (run.timing is not None) == (device == "gpu" and severity != "error")


def test_a_fragment_that_was_never_filled_is_told_how_to_be():
    source = SOURCE.replace("FROM", "tile").replace("fill_fragment(sum, 0.f);", "")
    args = [np.ones(512, np.float16), wb.empty(256), 0, 0, 16]
    run = wb.launch(source, grid=1, block=32, args=args, device="cpu", inspect=True)
    assert [each.kind for each in run.findings if "fill_fragment" in each.message] == ["uninitialized"]
