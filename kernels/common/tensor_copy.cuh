// The copy engine moves a box of a matrix, by a tensor map that the host made. It swizzles
// on the way, brings zeros from beyond the matrix's edges, and stores nothing there. The
// maps here have three axes, of which the last counts matrices.
#pragma once
#include <cuda.h>

#include "common/mbarrier.cuh"
#include "common/wgmma16.cuh"

// Swizzled as a Panel is.
template <int ROWS>
struct Box {
  floatX values[ROWS][64];

  __device__ floatX* at(int row, int col) { return &values[row][col ^ row % 8 * 8]; }
  __device__ unsigned address() { return __cvta_generic_to_shared(this); }

  __device__ void load(const CUtensorMap& map, int top, int left, int matrix, Mbarrier& full) {
    asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes "
                 "[%0], [%1, {%2, %3, %4}], [%5];"
                 :: "r"(address()), "l"(&map), "r"(left), "r"(top), "r"(matrix),
                    "r"(full.address()) : "memory");
  }

  __device__ void store(const CUtensorMap& map, int top, int left, int matrix) {
    asm volatile("cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];"
                 "cp.async.bulk.commit_group;"
                 :: "l"(&map), "r"(left), "r"(top), "r"(matrix), "r"(address()) : "memory");
  }

  // A warp writes its 16 x 64 sums, each rounded once, where the copy engine will see them.
  __device__ void write(const float* sums) {
    int lane = threadIdx.x % 32;
#pragma unroll
    for (int col = 0; col < 64; col += 16, sums += 8)
      asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};"
                   :: "r"(unsigned(__cvta_generic_to_shared(at(lane % 16, col + lane / 16 * 8)))),
                      "r"(paired(sums[0], sums[1])), "r"(paired(sums[2], sums[3])),
                      "r"(paired(sums[4], sums[5])), "r"(paired(sums[6], sums[7])) : "memory");
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncwarp();
  }
};

// Until all but this thread's last few stores have read their boxes.
template <int STILL_READING>
__device__ void await_stores() {
  asm volatile("cp.async.bulk.wait_group.read %0;" :: "n"(STILL_READING) : "memory");
}
