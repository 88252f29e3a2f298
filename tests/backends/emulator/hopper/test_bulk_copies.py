"""Bulk copies, and the barriers that count their bytes."""

import numpy as np
import pytest
from support import assert_found

import workbench as wb

# One warp asks for rows, two stages ahead. The other adds them up, and sends the sums back in bulk.
PIPELINE = """
__global__ void k(const float* x, float* y, int pitch) {
  __shared__ __align__(16) float rows[2][32], sums[32];
  __shared__ uint64_t full[2], empty[2];
  int t = threadIdx.x;
  if (t < 2) set_up(full[t], 1), set_up(empty[t], 32), proxy_fence();
  __syncthreads();
  for (int row = 0; row < 6 && t == 32; ++row) {
    wait_for(empty[row % 2], row / 2 % 2 ^ 1);
    expect(full[row % 2], 128);
    bulk_load(rows[row % 2], x + (6 * blockIdx.x + row) * pitch, 128, full[row % 2]);
  }
  if (t >= 32) return;
  float sum = 0;
  for (int row = 0; row < 6; ++row) {
    wait_for(full[row % 2], row / 2 % 2);
    sum += rows[row % 2][31 - t];
    arrive(empty[row % 2]);
  }
  sums[31 - t] = sum; proxy_fence();
  __syncwarp();
  if (t == 0) bulk_store(y + 32 * blockIdx.x, sums, 128), await_stores();
}"""


def settings(blocks=3, pitch=36):
    x = np.random.default_rng(0).integers(0, 99, (blocks, 6, pitch)).astype(np.float32)
    args = [x, wb.empty((blocks, 32)), pitch]
    return {"grid": blocks, "block": 64, "args": args, "reference": lambda x: x[:, :, :32].sum(axis=1)}


@pytest.mark.parametrize("blocks", [1, 600])
def test_a_pipeline_is_right_and_raises_no_alarm(launch, hopper, blocks):
    assert launch(PIPELINE, device=hopper, **settings(blocks)).findings == []


def test_its_bytes_are_counted_and_followed(launch):
    run = launch(PIPELINE, **settings())
    assert run.counters.global_store_sectors == 3 * 128 // 32
    assert run.counters.global_load_ideal_sectors == 3 * 6 * 128 // 32
    origin = run.explain("y", (2, 5))
    assert {each.index for each in origin.reads} == {(12 + row) * 36 + 5 for row in range(6)}
    assert {each.line for each in origin.reads} == {11}
    assert [(each.line, each.thread) for each in origin.writes] == [(22, (0, 0, 0))]


@pytest.mark.parametrize(
    ("changes", "kind", "severity", "line", "words"),
    [
        (("2], 128);", "2], 32);"), "barrier", "error", 11, "copies 128 bytes, but shared full[0] expects only 32"),
        (("2], 128);", "2], 160);"), "barrier", "error", None, "it expects 32 more bytes than its copies bring"),
        (("row / 2 % 2 ^ 1", "row / 2 % 2"), "barrier", "error", None, "nobody arrives in its phase 0"),
        (("empty[t], 32", "empty[t], 64"), "barrier", "error", None, "only 32 of its 64 arrivals come"),
        (
            ("(full[row % 2], row / 2 % 2)", "(full[row % 2], 1)", "row < 6", "row < 2"),
            "uninitialized",
            "error",
            17,
            "with the parity",
        ),
        (
            ("wait_for(full[row % 2], row / 2 % 2);", "", "row < 6", "row < 2"),
            "uninitialized",
            "error",
            17,
            "bulk copy to it is still on its way",
        ),
        (("set_up(full[t], 1), ", ""), "barrier", "error", 10, "has not been set up"),
        (("__syncthreads();", ""), "race", "error", 9, "which thread 0 of block 0 may not have set up yet"),
        (("__syncthreads();", "__syncwarp();"), "race", "error", 9, "Thread 32 of block 0 uses shared empty[0]"),
        (("pitch, 128, full", "pitch, 120, full"), "misaligned", "error", 11, "120 bytes, which is 8 past"),
        (
            ("pitch, 128, full", "pitch, 144, full", "2], 128);", "2], 144);"),
            "out-of-bounds",
            "error",
            11,
            "bulk copy writes 16 bytes at shared rows[",
        ),
        (("sum; proxy_fence();", "sum;"), "race", "warning", 22, "fence.proxy.async"),
        ((", await_stores();", ";"), "race", "warning", 22, "ends while its bulk copy may still be reading"),
        (
            (", await_stores();", ", sums[3] = 0, await_stores();"),
            "race",
            "error",
            22,
            "writes shared sums[3] while a bulk copy",
        ),
        (
            ("    arrive(empty[row % 2]);", "", "    sum +=", "arrive(empty[row % 2]); sum +="),
            "race",
            "error",
            11,
            "only after a barrier shows",
        ),
    ],
)
def test_typical_faults(launch, changes, kind, severity, line, words):
    assert_found(launch(PIPELINE, *changes, **settings()), kind, line, words, severity)


def test_a_barrier_may_be_set_up_late_by_the_warp_that_uses_it_first(launch):
    """The other warp uses it only after a wait for this one's arrival, which orders the two."""
    early = "if (t < 2) set_up(full[t], 1), set_up(empty[t], 32)"
    late = "__syncthreads(); if (t == 32) set_up(empty[0], 32), set_up(empty[1], 32);"
    run = launch(PIPELINE, early, "if (t < 2) set_up(full[t], 1)", "__syncthreads();", late, **settings())
    assert (run.status, run.findings) == ("passed", [])


def test_rows_of_785_floats_crash_a_bulk_copy_too(launch):
    run = launch(PIPELINE, **settings(pitch=785))
    assert_found(run, "misaligned", 11, "785 × 4 = 3,140 bytes, not a multiple of 16")


def test_a_warp_that_does_not_wait_races_with_the_copy(launch):
    source = """
    __global__ void k(const float* x, float* y) {
      __shared__ __align__(16) float row[64];
      __shared__ uint64_t full;
      if (threadIdx.x == 0) set_up(full, 1), proxy_fence(), expect(full, 256), bulk_load(row, x, 256, full);
      __syncthreads();
      if (threadIdx.x < 32) wait_for(full, 0);
      y[threadIdx.x] = row[threadIdx.x];
    }"""
    run = launch(source, grid=1, block=64, args=[np.ones(64, np.float32), wb.empty(64)])
    assert_found(run, "race", 8, "only for those who wait on its mbarrier")


@pytest.mark.slow
def test_the_library_copies_in_bulk(hopper):
    source = """#include <cuda/barrier>
    __global__ void k(const int* x, int* y) {
      __shared__ alignas(16) int row[64];
      #pragma nv_diag_suppress static_var_with_dynamic_init
      __shared__ cuda::barrier<cuda::thread_scope_block> full;
      if (threadIdx.x == 0) init(&full, 64), cuda::ptx::fence_proxy_async(cuda::ptx::space_shared);
      __syncthreads();
      if (threadIdx.x == 0) cuda::memcpy_async(row, x, cuda::aligned_size_t<16>(sizeof row), full);
      full.arrive_and_wait();
      y[threadIdx.x] = row[63 - threadIdx.x];
    }""".replace("<cuda/barrier>", "<cuda/barrier>\n#include <cuda/ptx>")
    args = [np.arange(64, dtype=np.int32), wb.empty(64, "int32")]
    assert wb.launch(source, grid=1, block=64, args=args, reference=lambda x: x[::-1], device=hopper).findings == []
