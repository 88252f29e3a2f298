// One warp takes the row, and needs no barrier.
#include "common/block_reduce.cuh"

__global__ void cancelled_variance(const float* x, float* y, int cols) {
  if (threadIdx.x >= 32) return;
  x += blockIdx.x * cols, y += blockIdx.x * cols;
  float sum = 0.0f, squares = 0.0f;
  for (int i = threadIdx.x; i < cols; i += 32) sum += x[i];
  float mean = warp_reduce(sum, Add()) / cols;
  for (int i = threadIdx.x; i < cols; i += 32) squares = fmaf(x[i] - mean, x[i] - mean, squares);
  float deviation = sqrtf(warp_reduce(squares, Add()) / cols + 1e-5f);
  for (int i = threadIdx.x; i < cols; i += 32) y[i] = (x[i] - mean) / deviation;
}
