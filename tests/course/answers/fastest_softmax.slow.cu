// Three passes over the row, in small blocks.
// block = 64
// grid = rows
#include "common/block_reduce.cuh"

__global__ void fastest_softmax(const float* x, float* y, int rows, int cols) {
  x += blockIdx.x * cols, y += blockIdx.x * cols;
  float largest = -INFINITY, sum = 0.0f;
  for (int col = threadIdx.x; col < cols; col += 64) largest = fmaxf(largest, x[col]);
  largest = block_reduce(largest, -INFINITY, Larger());
  for (int col = threadIdx.x; col < cols; col += 64) sum += expf(x[col] - largest);
  sum = block_reduce(sum, 0.0f, Add());
  for (int col = threadIdx.x; col < cols; col += 64) y[col] = expf(x[col] - largest) / sum;
}
