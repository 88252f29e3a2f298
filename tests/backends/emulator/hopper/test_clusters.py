"""Clusters, and each other's shared memory."""

import numpy as np
import pytest
from support import assert_found

import workbench as wb

# Each block takes its right-hand neighbour's row, and counts itself in its cluster's first block.
RING = """
__global__ void __cluster_dims__(4, 1, 1) k(const int* x, int* y) {
  __shared__ int row[32], count;
  int t = threadIdx.x;
  row[t] = x[32 * blockIdx.x + t];
  if (t == 0) count = 0;
  sync_cluster();  // filled
  int theirs = of_block(row, (rank() + 1) % 4)[t];
  atomicAdd(of_block(&count, 0), 1);
  sync_cluster();  // used
  y[32 * blockIdx.x + t] = theirs + 1000 * count;
}"""


def settings(blocks=8):
    def reference(x):
        return np.roll(x, -1, axis=1) + 128_000 * (np.arange(4) == 0)[:, None]

    x = np.arange(-(-blocks // 4) * 128, dtype=np.int32).reshape(-1, 4, 32)
    return {"grid": blocks, "block": 32, "args": [x, wb.empty(x.shape, "int32")], "reference": reference}


@pytest.mark.parametrize("blocks", [8, 1500])
def test_blocks_read_and_update_each_other(launch, hopper, blocks):
    assert launch(RING, device=hopper, **settings(blocks)).findings == []


def test_the_debugger_follows_a_value_from_another_block(launch):
    run = launch(RING, **settings())
    assert [(each.buffer, each.index) for each in run.explain("y", (1, 3, 7)).reads] == [("x", 128 + 7)]
    assert run.steps(block=7, thread=7)[-1].variables["theirs"] == 128 + 7


@pytest.mark.parametrize(
    ("changes", "kind", "line", "words"),
    [
        (("sync_cluster();  // filled", "__syncthreads();"), "barrier", 8, "may not have started"),
        (("sync_cluster();  // used", "", " + 1000 * count", ""), "barrier", 9, "may have ended"),
        (
            ("sync_cluster();  // filled", "__syncthreads();", "int t =", "sync_cluster(); int t ="),
            "race",
            8,
            "synchronize the cluster",
        ),
        (("  atomicAdd", "  __syncthreads(); row[t] = 0; atomicAdd"), "race", 9, "synchronize the cluster"),
        (("(rank() + 1) % 4", "rank() + 1"), "out-of-bounds", 8, "Its ranks end at 3"),
        (("% 4)[t]", "% 4)[t + 1]"), "out-of-bounds", 8, "row[32]"),
        (("__cluster_dims__(4, 1, 1)", ""), "out-of-bounds", 8, "Give the kernel __cluster_dims__"),
    ],
)
def test_typical_faults(launch, changes, kind, line, words):
    assert_found(launch(RING, *changes, **settings()), kind, line, words)


def test_clusters_must_divide_the_grid(launch):
    assert_found(launch(RING, **settings(6)), "launch", None, "Round it up to 8")


def test_one_copy_reaches_every_block_of_a_square_cluster(launch, hopper):
    source = """
    __global__ void __cluster_dims__(2, 2, 1) k(const int* x, int* y) {
      __shared__ __align__(16) int row[32];
      __shared__ uint64_t full;
      unsigned across, down;
      asm("mov.u32 %0, %%clusterid.x; mov.u32 %1, %%clusterid.y;" : "=r"(across), "=r"(down));
      if (threadIdx.x == 0) set_up(full, 1), proxy_fence(), expect(full, 128);
      sync_cluster();
      if (threadIdx.x == 0 && rank() == 2) multicast(row, x + 32 * (3 * down + across), 128, full, 0b1111);
      wait_for(full, 0);
      y[32 * (6 * blockIdx.y + blockIdx.x) + threadIdx.x] = row[threadIdx.x] + 1000 * rank();
      sync_cluster();
    }"""
    x = np.arange(6 * 32, dtype=np.int32).reshape(2, 3, 32)
    run = launch(source, grid=(6, 4), block=32, args=[x, wb.empty((4, 6, 32), "int32")], device=hopper)
    assert run.findings == []
    ranks = np.tile([[0, 1], [2, 3]], (2, 3))[:, :, None]
    assert np.array_equal(run.arrays[1], x.repeat(2, axis=0).repeat(2, axis=1) + 1000 * ranks)
    assert run.counters.global_load_sectors == x.nbytes // 32


@pytest.mark.slow
def test_cooperative_groups_make_a_histogram_across_a_cluster(hopper):
    source = """#include <cooperative_groups.h>
    __global__ void __cluster_dims__(2, 1, 1) k(const int* x, int* counts) {
      __shared__ int bins[32];
      auto cluster = cooperative_groups::this_cluster();
      bins[threadIdx.x] = 0;
      cluster.sync();
      int value = x[32 * blockIdx.x + threadIdx.x];
      atomicAdd(cluster.map_shared_rank(bins, value / 32) + value % 32, 1);
      cluster.sync();
      atomicAdd(counts + 32 * cluster.block_rank() + threadIdx.x, bins[threadIdx.x]);
    }"""
    x = np.random.default_rng(0).integers(0, 64, 320, np.int32)
    run = wb.launch(source, grid=10, block=32, args=[x, np.zeros(64, np.int32)], device=hopper)
    assert run.findings == []
    assert np.array_equal(run.arrays[1], np.bincount(x, minlength=64))
