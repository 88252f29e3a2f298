// Atomic sums in every floating-point format, of small whole numbers so that order cannot matter.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

__global__ void sums(const float* x, float* floats, double* doubles, __half* halves, __half2* pairs,
                     __nv_bfloat16* brains, __nv_bfloat162* brain_pairs) {
  __shared__ float float_bins[4];
  __shared__ double double_bins[4];
  __shared__ __half half_bins[4];
  int t = threadIdx.x, bin = t % 4;
  float value = x[blockIdx.x * blockDim.x + t];
  if (t < 4) float_bins[t] = 0, double_bins[t] = 0, half_bins[t] = __float2half(0);
  __syncthreads();
  atomicAdd(&float_bins[bin], value);
  atomicAdd(&double_bins[bin], value / 8.0);
  atomicAdd(&half_bins[bin], __float2half(value));
  atomicAdd(&pairs[bin], __floats2half2_rn(value, 1));
  atomicAdd(&brains[bin], __float2bfloat16(value));
  atomicAdd(&brain_pairs[bin], __floats2bfloat162_rn(1, value));
  __syncthreads();
  if (t < 4) {
    atomicAdd(&floats[t], float_bins[t]);
    atomicAdd(&doubles[t], double_bins[t]);
    atomicAdd(&halves[t], half_bins[t]);
  }
}
