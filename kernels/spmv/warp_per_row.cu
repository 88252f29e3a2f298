// A warp shares a row, so the loads of its values and columns are coalesced. Those of x are
// scattered whatever we do.
//
// Where rows are short, most lanes have nothing to do.
#include "common/block_reduce.cuh"

__global__ void spmv(const int* starts, const int* columns, const float* values, const float* x,
                     float* y, int rows) {
  int row = blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32, lane = threadIdx.x % 32;
  if (row >= rows) return;
  float sum = 0.0f;
  for (int i = starts[row] + lane; i < starts[row + 1]; i += 32) sum += values[i] * x[columns[i]];
  sum = warp_reduce(sum, Add());
  if (lane == 0) y[row] = sum;
}
