// One copy reaches the three blocks that its mask names.
#include "hopper.cuh"

__global__ void __cluster_dims__(4, 1, 1) k(const int* x, int* y) {
  __shared__ __align__(16) int row[32];
  __shared__ uint64_t full;
  row[threadIdx.x] = -1, proxy_fence();
  if (threadIdx.x == 0) set_up(full, 1), proxy_fence(), expect(full, rank() == 2 ? 0 : 128);
  sync_cluster();
  if (threadIdx.x == 0 && rank() == 2) multicast(row, x + 8 * blockIdx.x, 128, full, 0b1011);
  wait_for(full, 0);
  y[32 * blockIdx.x + threadIdx.x] = row[threadIdx.x];
  sync_cluster();
}
