// The padding is written like any other element. Left as it was, it could hold a NaN, which
// no zero on the other side of a product would cancel.
#include <cuda_bf16.h>

__global__ void pad_rows(const float* x, __nv_bfloat16* y, int rows, int cols) {
  int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  int padded = (cols + 7) / 8 * 8;
  if (row >= rows || col >= padded) return;
  y[row * padded + col] = __float2bfloat16(col < cols ? x[row * cols + col] : 0.0f);
}
