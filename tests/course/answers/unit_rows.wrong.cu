// An epsilon, which swamps the tiny rows.
#include "common/block_reduce.cuh"

__global__ void unit_rows(const float* x, float* y, int cols) {
  x += blockIdx.x * cols, y += blockIdx.x * cols;
  float squares = 0.0f;
  for (int i = threadIdx.x; i < cols; i += 32) squares += x[i] * x[i];
  float scale = rsqrtf(warp_reduce(squares, Add()) + 1e-12f);
  for (int i = threadIdx.x; i < cols; i += 32) y[i] = x[i] * scale;
}
