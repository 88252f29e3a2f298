// Counts each row's values that are above zero.
#include <cuda_bf16.h>

__global__ void count_above(const __nv_bfloat16* x, __nv_bfloat16* counts, int rows, int cols) {
  int row = threadIdx.x;
  float count = 0.0f;
  for (int i = 0; i < cols; ++i) count += float(x[row * cols + i]) > 0;
  counts[row] = count;
}
