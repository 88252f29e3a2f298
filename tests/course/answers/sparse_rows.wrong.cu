// An empty row is never written.
#include "common/block_reduce.cuh"

__global__ void sparse_rows(const int* starts, const int* columns, const float* values, const float* x,
                            float* y, int rows) {
  int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
  if (row >= rows || starts[row] == starts[row + 1]) return;
  float sum = 0.0f;
  for (int i = starts[row] + lane; i < starts[row + 1]; i += 32) sum += values[i] * x[columns[i]];
  sum = warp_reduce(sum, Add());
  if (lane == 0) y[row] = sum;
}
