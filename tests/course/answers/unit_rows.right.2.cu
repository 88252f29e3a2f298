// A floor that lies far below any row but one of zeros.
#include "common/block_reduce.cuh"

__global__ void unit_rows(const float* x, float* y, int cols) {
  x += blockIdx.x * cols, y += blockIdx.x * cols;
  float squares = 0.0f;
  for (int i = threadIdx.x; i < cols; i += 32) squares = fmaf(x[i], x[i], squares);
  float scale = rsqrtf(fmaxf(warp_reduce(squares, Add()), 1e-36f));
  for (int i = threadIdx.x; i < cols; i += 32) y[i] = x[i] * scale;
}
