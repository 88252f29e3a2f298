import json
import os
import subprocess
import sys

import numpy as np
import pytest
from support import errors

import workbench as wb

pytestmark = pytest.mark.usefixtures("gpu")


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


@pytest.mark.parametrize("index", [-1, 4])
def test_guard_bands_catch_a_stray_write_that_the_emulator_cannot_reach(index):
    source = f"""__global__ void k(float* y) {{
    #if __CUDA_ARCH__ != 800
      y[{index}] = 1;
    #endif
    }}"""
    run = wb.launch(source, grid=1, block=1, args=[wb.empty(4)], device="gpu")
    assert errors(run) == [("out-of-bounds", None)]
    assert f"y[{index}]" in run.findings[0].message


def test_a_wild_pointer_in_the_last_of_many_blocks_is_located():
    source = """__global__ void k(float* y) {
      if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 5) y[1ull << 34] = 1;
    }"""
    run = wb.launch(source, grid=1_000_000, block=256, args=[wb.empty(4)], device="gpu")
    assert errors(run) == [("out-of-bounds", 2)]
    assert run.findings[0].block == (999_999, 0, 0)


def test_a_crash_that_the_replay_cannot_find_keeps_the_drivers_words():
    source = "__global__ void k(float* y) {\n#if __CUDA_ARCH__ != 800\n*(volatile float*)((char*)y + 1) = 1;\n#endif\n}"
    run = wb.launch(source, grid=1, block=1, args=[wb.empty(4)], device="gpu")
    assert errors(run) == [("crash", None)]
    assert "misaligned address" in run.findings[0].message


def test_without_nvcc_an_nvrtc_cubin_runs_and_says_so(tmp_path):
    command = [sys.executable, "-m", "workbench", "run", "linear", "--variant=padded_rows", "--device=gpu", "--json"]
    environment = os.environ | {"PATH": str(tmp_path), "CUDA_ROOT": str(tmp_path)}
    result = json.loads(subprocess.run(command, env=environment, capture_output=True, check=True).stdout)
    assert result["timing"]["median_us"] > 0
    assert "NVRTC compiled this kernel" in result["notes"][0]
