#include <cuda_bf16.h>

__device__ float warp_sum(__nv_bfloat16 own) {
  float sum = own;
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(0xffffffff, sum, distance);
  return sum;
}

__global__ void hidden_rounding(const __nv_bfloat16* w, const __nv_bfloat16* x, float* y, int cols) {
  float sum = 0.0f;
  for (int i = threadIdx.x; i < cols; i += 32) sum += float(w[blockIdx.x * cols + i] * x[i]);
  sum = warp_sum(sum);
  if (threadIdx.x == 0) y[blockIdx.x] = sum;
}
