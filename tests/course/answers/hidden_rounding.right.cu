// With CUDA's own conversions, and the shared header's reduction.
#include <cuda_bf16.h>
#include "common/block_reduce.cuh"

__global__ void hidden_rounding(const __nv_bfloat16* w, const __nv_bfloat16* x, float* y, int cols) {
  w += blockIdx.x * cols;
  float sum = 0.0f;
  for (int i = threadIdx.x; i < cols; i += 32) sum = fmaf(__bfloat162float(w[i]), __bfloat162float(x[i]), sum);
  sum = warp_reduce(sum, Add());
  if (threadIdx.x == 0) y[blockIdx.x] = sum;
}
