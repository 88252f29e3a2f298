// Leaves the padding unwritten.
#include <cuda_bf16.h>

__global__ void pad_rows(const float* x, __nv_bfloat16* y, int rows, int cols) {
  int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row < rows && col < cols) y[row * ((cols + 7) / 8 * 8) + col] = x[row * cols + col];
}
