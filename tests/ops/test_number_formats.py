import numpy as np
import pytest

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
