import ctypes
import subprocess
import sys

import numpy as np
import pytest
from support import errors

import workbench as wb
from workbench.system.driver import has_pycuda

ADD = """__global__ void add(const float* a, const float* b, float* c, int n) {
  int t = threadIdx.x; if (t < n) c[t] = a[t] + b[t]; }"""
SUM4 = "__global__ void k(const float4* x, float* y) {\n float4 v = *x; *y = v.x + v.y + v.z + v.w; }"
MIXED = """#include "common/pack.cuh"
struct Mix { char tag; double scale; };
__constant__ float weights[4];
namespace state { __device__ int calls = 10; }
template <class T> __global__ void k(bool on, Mix mix, int2 pair, const T* x, T* y, const float* absent) {
  int t = threadIdx.x; y[t] = on * mix.tag * mix.scale * weights[t] * x[t] + pair.y + (absent ? 1 : sizeof(Pack));
  if (atomicAdd(&state::calls, 1) >= 14) __trap();
}"""
MIX = np.dtype([("tag", "i1"), ("scale", "f8")], align=True)


def launch_mixed(device, mix=None):
    args = [
        True,
        np.array((2, 0.5), MIX) if mix is None else mix,
        (0, 100),
        wb.view(np.arange(40.0), 1),
        wb.empty(4, "f8"),
        None,
    ]
    symbols = {"weights": [1, 2, 3, 4], "state::calls": wb.empty(1, "int32")}
    return wb.launch(
        MIXED, "k<double>", grid=1, block=4, args=args, symbols=symbols, defines={"PACK_SIZE": 2}, device=device
    )


def test_structs_vectors_symbols_and_null_pointers(device):
    class Mix(ctypes.Structure):
        _fields_ = [("tag", ctypes.c_byte), ("scale", ctypes.c_double)]

    for run in (launch_mixed(device), launch_mixed(device, Mix(2, 0.5))):
        assert run.ok, run
        assert run.arrays[4].tolist() == [109, 112, 117, 124]
        assert [each is None for each in run.arrays] == [True, True, True, False, False, True]
        assert run.symbols["state::calls"].tolist() == [14]
        assert run.symbols["weights"].dtype == np.float32


def test_a_packed_record_is_an_argument_finding(device):
    run = launch_mixed(device, np.zeros((), [("tag", "i1"), ("scale", "f8")]))
    assert errors(run) == [("argument", None)]
    assert "16 bytes" in run.findings[0].message


@pytest.mark.parametrize(
    ("symbols", "words"),
    [({"nope": [1]}, "names nope"), ({"c": np.ones(2)}, "array is float64"), ({"c": [1, 2, 3]}, "has 12 bytes")],
)
def test_wrong_symbols(device, symbols, words):
    run = wb.launch("__constant__ float c[2]; __global__ void k() {}", grid=1, block=1, symbols=symbols, device=device)
    assert errors(run) == [("argument", None)]
    assert words in run.findings[0].message


def test_lists_and_awkward_arrays_are_converted(device):
    a = np.asfortranarray(np.arange(6, dtype=">f4").reshape(2, 3))
    b = np.arange(12, dtype=np.float32)[::2]
    assert wb.launch(ADD, grid=1, block=6, args=[a, b, [0] * 6, np.int64(6)], device=device).arrays[2].tolist() == [
        0,
        3,
        6,
        9,
        12,
        15,
    ]
    for values, words in (([1.5], "floating-point"), ([2**40], "does not fit")):
        run = wb.launch("__global__ void k(int* counts) {}", grid=1, block=1, args=[values], device=device)
        assert words in run.findings[0].message
        assert run.findings[0].buffer == "counts"


def test_a_view_keeps_a_real_crash(device):
    x = np.arange(8, dtype=np.float32)
    crash, sound = (
        wb.launch(SUM4, grid=1, block=1, args=[wb.view(x, at), wb.empty(1)], device=device) for at in (1, 4)
    )
    assert errors(crash) == [("misaligned", 2)]
    assert "x[1]" in crash.findings[0].message
    assert sound.arrays[1].tolist() == [22]


def test_one_array_passed_twice_is_one_buffer(device):
    x = np.arange(8, dtype=np.float32)
    assert wb.launch(ADD, grid=1, block=8, args=[x, x, x, 8], device=device).arrays[0].tolist() == (2 * x).tolist()
    assert errors(wb.launch(ADD, grid=1, block=8, args=[x, x, wb.view(x, 1), 7], device=device)) == [("race", 2)]


def test_include_folders_and_options(device, tmp_path):
    source = '#include "mine.cuh"\n__global__ void k(float* y) { y[0] = VALUE + EXTRA; y[1] *= 0.5f; }'
    for value in (1, 2):
        (tmp_path / "mine.cuh").write_text(f"#define VALUE {value}")
        options = {"include_dirs": tmp_path, "options": "-O3 -DEXTRA=10 --ftz=true", "device": device}
        assert wb.launch(source, grid=1, block=1, args=[[0, 1e-40]], **options).arrays[0].tolist() == [10 + value, 0]
    assert errors(wb.launch(SUM4, grid=1, block=1, options=["--no-such-flag"], device=device)) == [("compile", None)]


@pytest.mark.parametrize(
    ("reference", "n", "words"),
    [
        (np.add, 3, None),
        (lambda a, b, n: {"c": a + b, 0: a}, 3, None),
        (lambda a, b: a - b, 3, "3 of 3 elements of c differ"),
        (lambda a, b: a + b, 2, "c[2] was never written"),
    ],
)
def test_the_users_reference(device, reference, n, words):
    run = wb.launch(
        ADD, grid=1, block=3, args=[[1, 2, 3], [0.1, 0.2, 0.3], wb.empty(3), n], reference=reference, device=device
    )
    assert errors(run) == ([("mismatch", None)] if words else [])
    assert words is None or (words in run.findings[0].message and run.timing is None)


def test_large_integers_are_compared_exactly():
    source = "__global__ void k(long long* y) { *y = (1LL << 60) + 1; }"
    run = wb.launch(source, grid=1, block=1, args=[wb.empty(1, "int64")], reference=lambda: [1 << 60], device="cpu")
    assert errors(run) == [("mismatch", None)]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"grid": 2.5}, "Divide with //"),
        ({"kernel": 5}, "kernel must be"),
        ({"defines": ["A"]}, "must be a dict"),
        ({"args": [{"a": 1}]}, "holds no numbers"),
        ({"args": [[[1], [1, 2]]]}, "ragged"),
        ({"include_dirs": ["no/such/folder"]}, "does not exist"),
        ({"options": "-arch=sm_75"}, "leave the architecture out"),
        ({"reference": lambda: np.ones(5)}, r"shape \(5,\)"),
        ({"reference": lambda: {"z": 1}}, "arrays are x, y"),
    ],
)
def test_a_wrong_call_says_what_is_wrong(changes, words):
    with pytest.raises(ValueError, match=words):
        wb.launch(SUM4, **{"grid": 1, "block": 1, "args": [[1] * 4, wb.empty(1)], "device": "cpu"} | changes)


def test_an_export_needs_nothing_of_the_workbench(tmp_path):
    launch_mixed("cpu").export(tmp_path / "repro.py")
    script = (tmp_path / "repro.py").read_text()
    compile(script, "repro.py", "exec")
    assert "import workbench" not in script
    assert "struct alignas" in script
    assert np.load(tmp_path / "repro.npz")["x"].tolist() == list(range(40))


@pytest.mark.usefixtures("gpu")
@pytest.mark.skipif(not has_pycuda(), reason="needs PyCUDA")
def test_exports_reproduce_results_and_crashes_on_a_gpu(tmp_path):
    def replay(run):
        run.export(tmp_path / "repro.py")
        return subprocess.run([sys.executable, tmp_path / "repro.py"], capture_output=True, text=True)

    assert "y = [109. 112. 117. 124.]" in replay(launch_mixed("cpu")).stdout
    assert "misaligned address" in replay(wb.run("linear", "buffer_rounded", inputs=13, outputs=5, device="cpu")).stderr
    assert replay(wb.run("linear", "padded_rows", inputs=13, outputs=5, device="cpu")).returncode == 0


@pytest.mark.usefixtures("gpu")
def test_what_the_emulator_cannot_run_is_only_a_warning_after_a_gpu_run():
    source = '__global__ void k(int* y) { asm volatile("mov.u32 %0, %%pm0;" : "=r"(*y)); }'
    run = wb.launch(source, grid=1, block=1, args=[wb.empty(1, "int32")], device="gpu", inspect=True)
    assert [(each.kind, each.severity) for each in run.findings] == [("unsupported", "warning")]
    assert run.timing
    assert run.inspected != "full"


def test_a_kernel_is_found_where_the_two_compilers_disagree_on_int64_t(device):
    source = "#include <cuda_pipeline.h>\n#include <cstdint>\n__global__ void k(int64_t* y, uint64_t n) { *y = n; }"
    assert wb.launch(source, grid=1, block=1, args=[wb.empty(1, "int64"), 7], device=device).arrays[0] == 7
