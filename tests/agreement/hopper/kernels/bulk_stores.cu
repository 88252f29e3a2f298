// Each lane sends a row away.
#include "hopper.cuh"

__global__ void k(const int* x, int* y) {
  __shared__ __align__(16) int rows[256];
  stage(rows, x);
  bulk_store(y + 12 * (31 - threadIdx.x), rows + 8 * threadIdx.x, 32);
  await_stores();
}
