// Keeps the centred row in y between the walks.
#include "common/block_reduce.cuh"

__global__ void cancelled_variance(const float* x, float* y, int cols) {
  x += blockIdx.x * cols, y += blockIdx.x * cols;
  float sum = 0.0f, squares = 0.0f;
  for (int i = threadIdx.x; i < cols; i += 128) sum += x[i];
  float mean = block_reduce(sum, 0.0f, Add()) / cols;
  for (int i = threadIdx.x; i < cols; i += 128) {
    float centred = y[i] = x[i] - mean;
    squares += centred * centred;
  }
  float scale = rsqrtf(block_reduce(squares, 0.0f, Add()) / cols + 1e-5f);
  for (int i = threadIdx.x; i < cols; i += 128) y[i] *= scale;
}
