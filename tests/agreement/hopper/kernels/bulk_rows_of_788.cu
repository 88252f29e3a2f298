// Four copies end one phase.
#include "hopper.cuh"

__global__ void k(const float* x, float* y, int pitch) {
  __shared__ __align__(16) float rows[4][32];
  __shared__ uint64_t full;
  if (threadIdx.x == 0) {
    set_up(full, 1), proxy_fence(), expect(full, sizeof rows);
    for (int i = 0; i < 4; ++i) bulk_load(rows[i], x + i * pitch, 128, full);
  }
  __syncthreads();
  wait_for(full, 0);
  y[threadIdx.x] = rows[0][threadIdx.x] + rows[1][threadIdx.x] - rows[2][threadIdx.x] * rows[3][threadIdx.x];
}
