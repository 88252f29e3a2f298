"""The backend through each driver: on the card if there is one, and else on the mock."""

import numpy as np
import pytest
from support import ROOT, SMALL, errors

import workbench as wb

pytestmark = pytest.mark.usefixtures("gpu")
CASES = ROOT / "tests" / "programs" / "cases"


def test_timing_repeats_start_from_the_original_buffers(gpu):
    source = "__global__ void k(int* n) { if (*n != 0) __trap(); *n = 1; }"
    run = wb.launch(source, grid=1, block=1, args=[np.zeros(1, np.int32)], device="gpu")
    assert run.ok, run
    assert run.arrays[0].tolist() == [1]
    assert run.timing.card == gpu.name
    assert min(run.timing.samples) <= run.timing.median_us <= max(run.timing.samples)
    assert len(run.timing.samples) >= 3


def test_buffers_start_on_256_byte_boundaries():
    source = "__global__ void k(char* a, size_t* at) { at[0] = (size_t)a % 256; at[1] = (size_t)at % 256; }"
    run = wb.launch(source, grid=1, block=1, args=[np.zeros(3, np.int8), wb.empty(2, "uint64")], device="gpu")
    assert run.arrays[1].tolist() == [0, 0]


@pytest.mark.parametrize("index", [pytest.param(-1, marks=pytest.mark.slow), 4])
def test_guard_bands_catch_a_stray_write_that_the_emulator_cannot_reach(index):
    source = f"""__global__ void k(float* y) {{
    #if __CUDA_ARCH__ != 800
      y[{index}] = 1;
    #endif
    }}"""
    run = wb.launch(source, grid=1, block=1, args=[wb.empty(4)], device="gpu")
    assert errors(run) == [("out-of-bounds", None)]
    assert f"y[{index}]" in run.findings[0].message


@pytest.mark.slow
def test_a_wild_pointer_in_the_last_of_many_blocks_is_located(is_mock):
    source = """__global__ void k(float* y) {
      if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 5) y[1ull << 34] = 1;
    }"""
    blocks = 1000 if is_mock else 1_000_000
    run = wb.launch(source, grid=blocks, block=256, args=[wb.empty(4)], device="gpu")
    assert errors(run) == [("out-of-bounds", 2)]
    assert run.findings[0].block == (blocks - 1, 0, 0)


@pytest.mark.slow
def test_a_crash_that_the_replay_cannot_find_keeps_the_drivers_words():
    source = "__global__ void k(float* y) {\n#if __CUDA_ARCH__ != 800\n*(volatile float*)((char*)y + 1) = 1;\n#endif\n}"
    run = wb.launch(source, grid=1, block=1, args=[wb.empty(4)], device="gpu")
    assert errors(run) == [("crash", None)]
    assert "misaligned address" in run.findings[0].message


def test_the_run_says_which_driver_it_used(driver):
    run = wb.run("linear", "padded_rows", device="gpu", **SMALL)
    assert (run.status, run.driver) == ("passed", driver)
    assert ("NVRTC compiled this kernel, and cuda-bindings ran it." in run.notes) == (driver == "bindings")


def test_structs_symbols_templates_and_printf():
    source = """struct Mixed { char c; double d; };
    __constant__ int weights[2];
    __device__ int calls;
    template <int N> __global__ void k(char first, Mixed mixed, double* y) {
      if (calls++) __trap();
      *y = N * first + mixed.c * mixed.d + weights[1];
      printf("%d\\n", N);
    }"""
    mixed = np.array((2, 0.25), np.dtype([("c", "i1"), ("d", "f8")], align=True))[()]
    args, symbols = [3, mixed, wb.empty(1, "float64")], {"weights": [0, 100]}
    run = wb.launch(source, "k<7>", grid=1, block=1, args=args, symbols=symbols, device="gpu")
    assert (run.status, run.arrays[2].tolist(), run.stdout) == ("passed", [121.5], "7\n")


def test_a_kernel_with_no_arguments_may_have_all_the_shared_memory(gpu):
    source = f"__global__ void k() {{ extern __shared__ volatile char s[]; s[{gpu.shared_bytes_per_block - 1}] = 1; }}"
    assert wb.launch(source, grid=1, block=1, shared=gpu.shared_bytes_per_block, device="gpu").ok


@pytest.mark.slow
def test_launches_on_several_streams_are_timed_together():
    source = "__global__ void k(float* y, int at) { y[at] = at; }"
    launches = [wb.Launch(grid=1, block=1, args={"at": each}, stream=each) for each in (0, 1)]
    operation = wb.Operation(
        "both",
        sizes={"n": 2},
        inputs={},
        outputs={"y": "n"},
        reference=lambda n: np.arange(n),
        variants=[wb.Variant("k", source, lambda: launches)],
    )
    assert wb.run(operation, device="gpu").timing.median_us > 0


@pytest.mark.slow
def test_a_whole_program_prints_what_it_does_on_the_emulator():
    on_card, emulated = (wb.execute(CASES / "symbols.cu", device=each, quiet=True) for each in ("gpu", "cpu"))
    assert (on_card.stdout, on_card.exit_code, on_card.findings) == (emulated.stdout, 0, emulated.findings)
    assert all(each.us > 0 for each in on_card.launches)


@pytest.mark.slow
def test_training_lowers_the_loss():
    x, labels = wb.dataset("xor")
    network = wb.Sequential(wb.Conv2d(2, 2, 1), wb.Sigmoid(), wb.Conv2d(2, 2, 1), wb.Softmax(), device="gpu")
    losses = network.train(x, labels, steps=5, rate=0.5).losses
    assert len(losses) == 5
    assert losses[-1] < losses[0]


@pytest.mark.slow
def test_the_tuner_compiles_ahead_and_times():
    tuning = wb.tune("linear", ["naive", "tiled"], device="gpu", cache=False, **SMALL)
    assert [row["verdict"] for row in tuning.rows] == ["timed", "timed"]
