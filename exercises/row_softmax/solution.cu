// Subtracting the row's maximum changes no ratio, and keeps every power from 0 to 1.
#include "common/block_reduce.cuh"

__global__ void row_softmax(const float* x, float* y, int cols) {
  const float* in = x + blockIdx.x * cols;
  float* out = y + blockIdx.x * cols;
  int t = threadIdx.x;
  float largest = -INFINITY, sum = 0.0f;
  for (int col = t; col < cols; col += 128) largest = fmaxf(largest, in[col]);
  largest = block_reduce(largest, -INFINITY, Larger());
  for (int col = t; col < cols; col += 128) sum += expf(in[col] - largest);
  sum = block_reduce(sum, 0.0f, Add());
  for (int col = t; col < cols; col += 128) out[col] = expf(in[col] - largest) / sum;
}
