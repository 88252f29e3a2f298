// Still one pass, about the row's first element, which is near enough to the mean.
#include "common/block_reduce.cuh"

__global__ void cancelled_variance(const float* x, float* y, int cols) {
  x += blockIdx.x * cols, y += blockIdx.x * cols;
  float pivot = x[0], sum = 0.0f, squares = 0.0f;
  for (int i = threadIdx.x; i < cols; i += 128) {
    float near = x[i] - pivot;
    sum += near, squares += near * near;
  }
  float mean = block_reduce(sum, 0.0f, Add()) / cols;
  float variance = block_reduce(squares, 0.0f, Add()) / cols - mean * mean;
  for (int i = threadIdx.x; i < cols; i += 128) y[i] = (x[i] - pivot - mean) / sqrtf(variance + 1e-5f);
}
