// Numbers the threads flat, over y.
#include <cuda_bf16.h>

__global__ void pad_rows(const float* x, __nv_bfloat16* y, int rows, int cols) {
  int i = (blockIdx.y * gridDim.x + blockIdx.x) * 256 + threadIdx.y * 32 + threadIdx.x;
  int width = cols + (8 - cols % 8) % 8, row = i / width, col = i % width;
  if (row < rows) y[i] = __float2bfloat16_rn(col < cols ? x[row * cols + col] : 0);
}
