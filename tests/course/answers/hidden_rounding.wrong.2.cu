// The lanes' sums are still rounded.
#include <cuda_bf16.h>
#include "common/block_reduce.cuh"

__global__ void hidden_rounding(const __nv_bfloat16* w, const __nv_bfloat16* x, float* y, int cols) {
  float sum = 0.0f;
  for (int i = threadIdx.x; i < cols; i += 32) sum += float(w[blockIdx.x * cols + i]) * float(x[i]);
  sum = warp_reduce(float(__nv_bfloat16(sum)), Add());
  if (threadIdx.x == 0) y[blockIdx.x] = sum;
}
