// The row in 128 locals a thread, so at most 16,384 columns.
#include "common/block_reduce.cuh"

__global__ void row_softmax(const float* x, float* y, int cols) {
  const float* in = x + blockIdx.x * cols;
  float* out = y + blockIdx.x * cols;
  float v[128];
  int t = threadIdx.x;
  float largest = -INFINITY, sum = 0.0f;
  for (int col = t; col < cols; col += 128) largest = fmaxf(largest, v[col / 128] = in[col]);
  largest = block_reduce(largest, -INFINITY, Larger());
  for (int col = t; col < cols; col += 128) sum += expf(v[col / 128] - largest);
  sum = block_reduce(sum, 0.0f, Add());
  for (int col = t; col < cols; col += 128) out[col] = expf(v[col / 128] - largest) / sum;
}
