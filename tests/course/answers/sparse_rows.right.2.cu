// The whole block takes each of its four rows in turn.
#include "common/block_reduce.cuh"

__global__ void sparse_rows(const int* starts, const int* columns, const float* values, const float* x,
                            float* y, int rows) {
  for (int row = 4 * blockIdx.x; row < min(rows, 4 * blockIdx.x + 4); ++row) {
    float sum = 0.0f;
    int end = starts[row + 1];
    for (int i = starts[row] + threadIdx.x; i < end; i += 128) sum += values[i] * x[columns[i]];
    sum = block_reduce(sum, 0.0f, Add());
    if (threadIdx.x == 0) y[row] = sum;
  }
}
