// Each has its own rows, and several groups of products under way.
#include "hopper.cuh"

__global__ void k(const float* x, float* y) {
  __shared__ __align__(128) float tile[2048];
  stage(tile, x);
  float d[4] = {};
  wgmma_fence();
#pragma unroll
  for (int turn = 0; turn < 4; ++turn) {
    wgmma(d, descriptor(tile + threadIdx.x / 128 * 512, 1024, 128), descriptor(tile + 1024 + 64 * turn, 128, 0));
    wgmma_commit();
  }
  wgmma_wait(d);
  dump(y, d);
}
