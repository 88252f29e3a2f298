// Loads and atomics in each other's shared memory.
#include "hopper.cuh"

__global__ void __cluster_dims__(4, 1, 1) k(const int* x, int* y) {
  __shared__ int row[32], most;
  row[threadIdx.x] = x[32 * blockIdx.x + threadIdx.x];
  if (threadIdx.x == 0) most = 0;
  sync_cluster();
  int theirs = of_block(row, (rank() + 1) % 4)[threadIdx.x];
  atomicMax(of_block(&most, 3 - rank()), theirs);
  sync_cluster();
  y[32 * blockIdx.x + threadIdx.x] = theirs + 1000 * most;
}
