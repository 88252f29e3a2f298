// Wider than it need be.
#include <cuda_bf16.h>

__global__ void hidden_rounding(const __nv_bfloat16* w, const __nv_bfloat16* x, float* y, int cols) {
  double sum = 0;
  for (int i = threadIdx.x; i < cols; i += 32) sum += double(float(w[blockIdx.x * cols + i])) * float(x[i]);
  for (int distance = 16; distance; distance >>= 1) sum += __shfl_down_sync(0xffffffff, sum, distance);
  if (threadIdx.x == 0) y[blockIdx.x] = sum;
}
