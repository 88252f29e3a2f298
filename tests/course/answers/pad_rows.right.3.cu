// Rounds the bits itself, to the nearest and then to even.
#include <cuda_bf16.h>

__global__ void pad_rows(const float* x, __nv_bfloat16* y, int rows, int cols) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  int width = (2 * cols + 15) / 16 * 8;
  if (row >= rows || col >= width) return;
  unsigned bits = col < cols ? __float_as_uint(x[row * cols + col]) : 0;
  y[row * width + col] = __ushort_as_bfloat16((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}
