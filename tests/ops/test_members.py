import re

import numpy as np
import pytest

import workbench as wb

ROWS = "__global__ void k(const float** x, float** y) { y[blockIdx.x][threadIdx.x] = 2 * x[blockIdx.x][threadIdx.x]; }"
STRUCT = """struct Shape { char tag; double by; };
struct Matrix { int n; float* values; Shape shape; float** outputs; };
__global__ void k(Matrix m) {
  if (threadIdx.x < m.n) m.outputs[0][threadIdx.x] = m.values[threadIdx.x] * m.shape.by;
}"""


def test_a_table_of_pointers_is_launched_and_held_against_a_reference(device):
    rows = [np.float32([1, 2, 3]), np.float32([4, 5, 6])]
    args = [wb.pointers(rows), wb.pointers([wb.empty(3), wb.empty(3)])]
    run = wb.launch(ROWS, grid=2, block=3, args=args, device=device, reference=lambda x: (2 * x[0], 2 * x[1]))
    assert run.ok
    assert np.array(run.arrays[1]).tolist() == [[2, 4, 6], [8, 10, 12]]
    wrong = wb.launch(ROWS, grid=2, block=3, args=args, device=device, reference=lambda x: (2 * x[0], x[1]))
    assert [each.kind for each in wrong.findings] == ["mismatch"]


def test_a_struct_is_laid_out_as_c_does_it(device, tmp_path):
    matrix = wb.struct(
        np.int32(2), np.float32([1, 2]), wb.struct(np.int8(0), np.float64(3)), wb.pointers([wb.empty(2)])
    )
    run = wb.launch(STRUCT, grid=1, block=4, args=[matrix], device=device)
    assert run.ok
    assert run.arrays[0][3][0].tolist() == [3, 6]
    with pytest.raises(ValueError, match="cannot be exported"):
        run.export(tmp_path / "k.py")


def test_a_short_row_and_a_struct_of_another_size_are_found():
    args = [wb.pointers([np.ones(3, np.float32), np.ones(2, np.float32)]), wb.pointers([wb.empty(3), wb.empty(3)])]
    assert wb.launch(ROWS, grid=2, block=3, args=args, device="cpu").findings[0].buffer == "args[0][1]"
    (finding,) = wb.launch(STRUCT, grid=1, block=1, args=[wb.struct(np.int32(1), None)], device="cpu").findings
    assert "40 bytes, and the struct that it was given 16" in finding.message


def test_a_python_number_has_no_place_in_a_struct():
    with pytest.raises(ValueError, match=r"Member 2 is a float.*np.int32"):
        wb.struct(None, 1.5)


@pytest.mark.slow
def test_a_script_exported_from_the_emulator_places_a_widely_aligned_struct_on_any_card(device, tmp_path):
    source = """struct alignas(32) Wide { int value; };
    __global__ void k(char first, Wide wide, int last, int* y) { *y = first + wide.value + last; }"""
    wide = np.void(np.int32([20] * 8).tobytes())
    wb.launch(source, grid=1, block=1, args=[1, wide, 300, wb.empty(1, "int32")], device="cpu").export(
        tmp_path / "k.py"
    )
    assert "padding({10: 31, 9: 15, 7: 31, 0: 31})" in (tmp_path / "k.py").read_text()
    run = wb.execute(tmp_path / "k.py", device=device, quiet=True)
    assert (run.stdout, [each for each in run.findings if each.kind != "leak"]) == ("y = [321]\n", [])
    (tmp_path / "k.py").write_text(re.sub(r"padding\(\{.*?\}\) \+ ", "", (tmp_path / "k.py").read_text()))
    assert "put 31 bytes of padding" in wb.execute(tmp_path / "k.py", device="cpu", quiet=True).findings[0].message
