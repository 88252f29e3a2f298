// A bfloat16 is the upper half of a float.
#include <cuda_bf16.h>

__device__ float widened(__nv_bfloat16 value) { return __uint_as_float(unsigned(__bfloat16_as_ushort(value)) << 16); }

__global__ void hidden_rounding(const __nv_bfloat16* w, const __nv_bfloat16* x, float* y, int cols) {
  float sum = 0.0f;
  for (int i = threadIdx.x; i < cols; i += 32) sum += widened(w[blockIdx.x * cols + i]) * widened(x[i]);
  for (int distance = 1; distance < 32; distance *= 2) sum += __shfl_xor_sync(0xffffffff, sum, distance);
  if (threadIdx.x == 31) y[blockIdx.x] = sum;
}
