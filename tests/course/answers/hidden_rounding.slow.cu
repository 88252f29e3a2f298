// One thread adds up the row.
#include <cuda_bf16.h>

__global__ void hidden_rounding(const __nv_bfloat16* w, const __nv_bfloat16* x, float* y, int cols) {
  if (threadIdx.x) return;
  float sum = 0.0f;
  for (int i = 0; i < cols; ++i) sum += float(w[blockIdx.x * cols + i]) * float(x[i]);
  y[blockIdx.x] = sum;
}
