// One thread makes each row.
#include <cuda_bf16.h>

__global__ void pad_rows(const float* x, __nv_bfloat16* y, int rows, int cols) {
  int row = blockIdx.y * blockDim.y + threadIdx.y, padded = (cols + 7) / 8 * 8;
  if (row >= rows || blockIdx.x || threadIdx.x) return;
  for (int col = 0; col < padded; ++col) y[row * padded + col] = col < cols ? x[row * cols + col] : 0.0f;
}
