// Rounds the length up with a mask, and converts by assignment.
#include <cuda_bf16.h>

__global__ void pad_rows(const float* x, __nv_bfloat16* y, int rows, int cols) {
  int col = blockIdx.x * 32 + threadIdx.x, row = blockIdx.y * 8 + threadIdx.y, width = (cols + 7) & ~7;
  if (row >= rows) return;
  if (col < cols) y[row * width + col] = x[row * cols + col];
  else if (col < width) y[row * width + col] = 0.0f;
}
