"""Tensor maps as the arguments of a launch."""

import subprocess
import sys

import numpy as np
import pytest

import workbench as wb

# Doubles a matrix, a box at a time. The number comes first, so that the maps need padding before them.
SOURCE = """#include <cuda.h>
#include "common/mbarrier.cuh"
__global__ void scale(float factor, const __grid_constant__ CUtensorMap x, const __grid_constant__ CUtensorMap y) {
  __shared__ __align__(1024) float tile[8][32];
  __shared__ Mbarrier full;
  unsigned at = __cvta_generic_to_shared(tile), left = 32 * blockIdx.x, top = 8 * blockIdx.y;
  if (threadIdx.x == 0) {
    full.init(1), full.expect(sizeof tile);
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], "
                 "[%4];" :: "r"(at), "l"(&x), "r"(left), "r"(top), "r"(full.address()) : "memory");
  }
  __syncthreads();
  full.wait(0);
  for (auto& row : tile) row[threadIdx.x] *= factor;
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
  if (threadIdx.x == 0)
    asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
                 "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;"
                 :: "l"(&y), "r"(left), "r"(top), "r"(at) : "memory");
}"""
X = np.arange(11 * 44, dtype=np.float32).reshape(11, 44)


def launched(device, swizzles=(128, 128)):
    maps = [
        wb.tensor_map(each, (8, 32), swizzle) for each, swizzle in zip((X, wb.empty(X.shape)), swizzles, strict=True)
    ]
    return wb.launch(SOURCE, grid=(2, 2), block=32, args=[2, *maps], reference=lambda f, x: f * x, device=device)


def test_ragged_boxes_go_in_and_out(hopper):
    run = launched(hopper)
    assert (run.status, run.findings) == ("passed", [])
    assert np.array_equal(run.arrays[2], 2 * X)


def test_two_swizzles_that_differ_are_a_mismatch_under_the_parameters_name(hopper):
    run = launched(hopper, swizzles=(128, 0))
    assert [(each.kind, each.buffer) for each in run.findings] == [("mismatch", "y")]
    assert [each.index for each in run.explain("y", (1, 0)).reads] == [44 + 4]


def test_a_reference_may_name_a_mapped_array():
    maps = [wb.tensor_map(each, (8, 32)) for each in (X, 0 * X)]
    settings = {"grid": (2, 2), "block": 32, "args": [2, *maps], "device": "cpu"}
    assert wb.launch(SOURCE, reference=lambda f, x: {"y": f * x}, **settings).ok
    assert not wb.launch(SOURCE, reference=lambda f, x: {2: x}, **settings).ok


def test_what_no_box_reached_is_noted():
    args = [2, wb.tensor_map(X, (8, 32)), wb.tensor_map(wb.empty(X.shape), (8, 32))]
    (note,) = wb.launch(SOURCE, grid=1, block=32, args=args, device="cpu").notes
    assert note.startswith("228 of the 484 elements of y were never written")


def test_another_version_takes_the_same_launch():
    args = [2, wb.tensor_map(X, (8, 32)), wb.tensor_map(wb.empty(X.shape), (8, 32))]
    sources = {"added": SOURCE.replace("*= factor", "+= row[threadIdx.x]"), "wrong": SOURCE.replace("*=", "+=")}
    results = wb.compare(
        SOURCE, grid=(2, 2), block=32, args=args, sources=sources, reference=lambda f, x: f * x, device="cpu"
    )
    assert [row["verdict"] for row in results.rows] == ["passed", "passed", "mismatch"]


def test_an_operation_maps_its_arrays_by_name():
    def doubling(first):
        def launch(rows, cols):
            maps = [wb.tensor_map(each, (8, 32)) for each in (first, "y")]
            return wb.Launch(grid=(-(-cols // 32), -(-rows // 8)), block=32, args=[2, *maps])

        shape, variants = ("rows", "cols"), [wb.Variant("boxes", SOURCE, launch)]
        arrays = {"inputs": {"x": shape}, "outputs": {"y": shape}}
        return wb.Operation(
            "twice", sizes={"rows": 9, "cols": 36}, reference=lambda x: 2 * x, variants=variants, **arrays
        )

    assert wb.run(doubling("x"), "boxes", cols=68, device="cpu").ok
    with pytest.raises(ValueError, match="4 past a multiple of 16"):
        wb.run(doubling("x"), "boxes", cols=785, device="cpu")
    with pytest.raises(ValueError, match=r"names 'rows'\. It may name y, x"):
        wb.run(doubling("rows"), "boxes", device="cpu")


def test_an_array_is_no_map_nor_has_a_bare_launch_names():
    (finding,) = wb.launch(SOURCE, grid=1, block=32, args=[2, X, wb.tensor_map(X, (8, 32))], device="cpu").findings
    assert finding.message.endswith("pass wb.tensor_map(array, box).")
    with pytest.raises(ValueError, match="Pass an array"):
        wb.launch(SOURCE, grid=1, block=32, args=[2, *[wb.tensor_map("x", (8, 32))] * 2], device="cpu")


def test_a_map_is_no_pointer():
    (finding,) = wb.launch("__global__ void k(float* x) {}", grid=1, block=1, args=[wb.tensor_map(X, (8, 32))]).findings
    assert "it was given a tensor map" in finding.message


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((np.zeros((4, 785), np.float32), (4, 32)), "3,140 bytes is 4 past a multiple of 16"),
        ((X, 32), "a size for each of the array's 2 axes"),
        ((X, (8, 64), 128), "a swizzle of 128 bytes allows no more"),
        ((X, (8, 32), True), "swizzle must be one of"),
        ((X, (300, 32)), "from 1 to 256 elements along each axis, not 300"),
        ((X.astype(np.complex128), (8, 4)), "not 16"),
        (([1.0], 4), "not list"),
    ],
)
def test_what_the_driver_would_refuse_is_refused_at_once(arguments, words):
    with pytest.raises(ValueError, match=words):
        wb.tensor_map(*arguments)


def test_the_exports_make_the_maps_again(tmp_path):
    run = launched("cpu")
    run.export(tmp_path / "plain.py")
    run.export(tmp_path / "extension.py", to="torch")
    for name, address in (("plain", "int(x_gpu)"), ("extension", "x.data_ptr()")):
        script = (tmp_path / f"{name}.py").read_text()
        compile(script, name, "exec")
        assert f"tensor_map({address}, 2, (44, 11), (176,), (32, 8), 3)" in script


@pytest.mark.slow
@pytest.mark.timeout(300)
@pytest.mark.parametrize("to", ["pycuda", "torch"])
def test_the_exports_run(hopper_card, tmp_path, to):
    pytest.importorskip(to)
    launched("gpu").export(tmp_path / "repeat.py", to=to)
    check = (
        f"import runpy; print(float(runpy.run_path({str(tmp_path / 'repeat.py')!r}, run_name='__main__')['y'].sum()))"
    )
    assert subprocess.check_output([sys.executable, "-c", check], text=True).split()[-1] == str(2.0 * X.sum())
