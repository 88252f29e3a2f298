// Cuts the fraction off, where it should round.
#include <cuda_bf16.h>

__global__ void pad_rows(const float* x, __nv_bfloat16* y, int rows, int cols) {
  int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  int padded = (cols + 7) / 8 * 8;
  if (row >= rows || col >= padded) return;
  y[row * padded + col] = __ushort_as_bfloat16(col < cols ? __float_as_uint(x[row * cols + col]) >> 16 : 0);
}
