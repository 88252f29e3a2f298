// The mean is taken off before anything is squared, so no two large numbers are left to cancel.
#include "common/block_reduce.cuh"

__global__ void cancelled_variance(const float* x, float* y, int cols) {
  int start = blockIdx.x * cols + threadIdx.x, end = blockIdx.x * cols + cols;
  float sum = 0.0f, squares = 0.0f;
  for (int i = start; i < end; i += blockDim.x) sum += x[i];
  float mean = block_reduce(sum, 0.0f, Add()) / cols;
  for (int i = start; i < end; i += blockDim.x) squares += (x[i] - mean) * (x[i] - mean);
  float variance = block_reduce(squares, 0.0f, Add()) / cols;
  for (int i = start; i < end; i += blockDim.x) y[i] = (x[i] - mean) * rsqrtf(variance + 1e-5f);
}
