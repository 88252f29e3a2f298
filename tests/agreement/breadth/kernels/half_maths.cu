// Division and the maths functions of half and half2.
#include <cuda_fp16.h>

__global__ void maths(const __half2* x, __half2* out) {
  int t = threadIdx.x;
  __half2 v = x[t], size = __habs2(v) + __float2half2_rn(0.25f);
  __half2 results[] = {h2exp(v),     h2exp2(v), h2log(size), h2log2(size), h2sqrt(size),     h2rsqrt(size),
                       h2rcp(size),  h2sin(v),  h2cos(v),    h2tanh(v),    __h2div(v, size),
                       {hexp(v.x), hlog10(size.y)}};
  for (int i = 0; i < 12; ++i) out[12 * t + i] = results[i];
}
