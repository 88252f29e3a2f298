import subprocess
import sys

import numpy as np
import pytest
from ml_dtypes import bfloat16
from support import errors, sampled

import workbench as wb

SCALE = """#include <cuda_bf16.h>
#include <cuda_fp16.h>
__global__ void k(const T* x, T* y, float by) { if (threadIdx.x < 4) y[threadIdx.x] = by * (float)x[threadIdx.x]; }"""
CONJUGATE = "__global__ void k(const T* z, T* y) { y[threadIdx.x] = {z[threadIdx.x].x, -z[threadIdx.x].y}; }"


@pytest.mark.parametrize("element", ["__nv_bfloat16", "half"])
def test_16_bit_floats_are_compared_as_numbers(element, device):
    def scaled(by, size=4):
        args = [[1.1, 2, 0.5, 3, 9][:size], wb.empty(size, "uint16"), by]
        options = {"defines": {"T": element}, "reference": lambda x: 3 * x, "device": device}
        return wb.launch(SCALE, grid=1, block=4, args=args, **options)

    assert scaled(3).ok
    assert "y[3] is 6 and should be 9" in scaled(2).findings[0].message
    assert "y[4] was never written" in scaled(3, size=5).findings[0].message


def test_a_reference_may_still_work_in_bits():
    bits = (np.float32([1, 2, 4, 8]).view(np.uint32) >> 16).astype(np.uint16)
    options = {"defines": {"T": "__nv_bfloat16"}, "reference": lambda x: x.astype(int) + 128, "device": "cpu"}
    verdicts = [
        wb.launch(SCALE, grid=1, block=4, args=[bits, wb.empty(4, "uint16"), by], **options).ok for by in (2, 3)
    ]
    assert verdicts == [True, False]


@pytest.mark.parametrize(("element", "dtype"), [("float2", "complex64"), ("double2", "complex128")])
def test_complex_numbers_are_pairs(element, dtype, device):
    def conjugated(z, reference):
        args = [z, wb.empty(2, dtype)]
        return wb.launch(
            CONJUGATE, grid=1, block=2, args=args, defines={"T": element}, reference=reference, device=device
        )

    z = [1 + 2j, 3 - 4j]
    assert conjugated(z, np.conj).arrays[1].tolist() == [1 - 2j, 3 + 4j]
    assert conjugated(np.array(z, dtype), np.conj).ok
    assert "y[1, 1] is 4 and should be -4" in conjugated(z, lambda z: z).findings[0].message
    other = np.array(z, {"complex64": "complex128", "complex128": "complex64"}[dtype])
    assert f"astype(np.{dtype})" in conjugated(other, np.conj).findings[0].message


@pytest.mark.parametrize(("pixels", "noted"), [(np.array([1, 2]), True), (np.uint8([1, 2]), False), ([1, 2], False)])
def test_wide_numbers_for_a_char_pointer_draw_a_note(pixels, noted):
    source = "__global__ void k(unsigned char* pixels) { pixels[1] += 1; }"
    run = wb.launch(source, grid=1, block=1, args=[pixels], device="cpu")
    assert (run.ok, any("8 raw bytes" in each for each in run.notes)) == (True, noted)


NARROW = {"bfloat16": "__nv_bfloat16", "float16": "__half"}
DOT = """#include <cuda_bf16.h>
#include <cuda_fp16.h>
__global__ void dot(const T* x, const T* y, T* result, int rows, int n) {
  float sum = 0;
  for (int i = threadIdx.x; i < n; i += 32) sum += float(x[blockIdx.x * n + i]) * float(y[i]);
  for (int distance = 16; distance; distance /= 2) sum += __shfl_xor_sync(~0u, sum, distance);
  if (threadIdx.x == 0) result[blockIdx.x] = sum;
}"""


def dot_products(dtype):
    return wb.Operation(
        "dot_products",
        sizes={"rows": 8, "n": 65_536},
        inputs={"x": wb.Operand(("rows", "n"), dtype), "y": wb.Operand("n", dtype)},
        outputs={"result": wb.Operand("rows", dtype)},
        reference=lambda x, y: x @ y,
        terms=lambda n: n,
        defines={"T": NARROW[dtype]},
        variants=[wb.Variant("warp", DOT, lambda rows: wb.Launch(grid=rows, block=32))],
    )


@pytest.mark.parametrize("dtype", NARROW)
def test_a_long_16_bit_sum_passes_with_a_float_accumulator(dtype, device):
    run = wb.run(dot_products(dtype), device=device, inspect=False)
    assert run.ok, run
    assert run.inputs["x"].dtype == run.outputs["result"].dtype == dtype


@pytest.mark.parametrize("dtype", NARROW)
@pytest.mark.parametrize(
    ("old", "new"),
    sampled([("= sum;", "= 0.0f;"), ("i < n;", "i < n - 32;"), ("sum += float", "sum = half(sum), sum += float")], len),
)
def test_a_zero_a_dropped_tile_and_a_float16_accumulator_fail(dtype, old, new):
    run = wb.run(dot_products(dtype), source=DOT.replace(old, new), device="cpu", inspect=False)
    assert errors(run) == [("mismatch", None)]


def scale(by, size=4, **options):
    args = [np.array([1.5, 2, 0.5, 3, 9][:size], bfloat16), wb.empty(size, "bfloat16"), bfloat16(by)]
    defines = {"T": "__nv_bfloat16"}
    return wb.launch(SCALE, grid=1, block=4, args=args, defines=defines, reference=lambda x: 3 * x, **options)


def test_bfloat16_arrays_go_in_and_come_back(device):
    run = scale(3, device=device)
    assert (run.ok, run.arrays[1].dtype, run.arrays[1].tolist()) == (True, bfloat16, [4.5, 6, 1.5, 9])
    assert "y[3] is 6 and should be 9" in scale(2, device=device).findings[0].message
    assert "y[4] was never written" in scale(3, size=5, device=device).findings[0].message


def test_the_debugger_and_the_pictures_read_bfloat16():
    run = scale(2, device="cpu")
    origin = run.explain("y", 3)
    assert (origin.writes[-1].value, [(each.buffer, each.index) for each in origin.reads]) == (6, [("x", 3)])
    assert not origin.missed
    assert wb.plots.errors(run).axes
    assert wb.plots.origin(run, "y", 3).axes


def test_a_large_bfloat16_array_keeps_its_type_on_its_way_through_a_file():
    source = "#include <cuda_bf16.h>\n__global__ void k(__nv_bfloat16* x) { x[5] *= 2; }"
    run = wb.launch(source, grid=1, block=1, args=[np.full(1 << 20, 3, bfloat16)], device="cpu")
    assert run.arrays[0][4:7].tolist() == [3, 6, 3]
    assert wb.compare(dot_products("bfloat16"), n=99, device="cpu").runs["warp"].ok


@pytest.mark.parametrize(("element", "given"), [("float", "bfloat16"), ("half", "bfloat16"), ("__nv_bfloat16", "f2")])
def test_one_format_is_not_taken_for_another(element, given):
    args = [np.ones(4, given), wb.empty(4, given), 1]
    run = wb.launch(SCALE, grid=1, block=4, args=args, defines={"T": element}, device="cpu")
    assert f"its array is {np.dtype(given)}. Pass array.astype(" in run.findings[0].message


def test_a_kernel_of_ones_own_is_swept_in_bfloat16():
    source = """#include <cuda_bf16.h>
    __global__ void twice(const __nv_bfloat16* x, __nv_bfloat16* y, int n) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) y[i] = x[i] + x[i];
    }"""
    args = [np.linspace(-1, 1, 100).astype(bfloat16), wb.empty(100, bfloat16), 100]
    results = wb.sweep(source, grid=4, block=32, args=args, reference=lambda x: 2 * x, n=[7, 300], device="cpu")
    assert [row["status"] for row in results.rows] == ["passed", "passed"]


def test_an_export_holds_bfloat16_as_bits(tmp_path):
    scale(3, device="cpu").export(tmp_path / "scale.py")
    command = [sys.executable, "-m", "workbench", "exec", tmp_path / "scale.py", "--device", "cpu"]
    assert "y = [4.5 6.  1.5 9. ]" in subprocess.run(command, capture_output=True, text=True).stdout
