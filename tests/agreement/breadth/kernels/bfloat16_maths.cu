// Division and the maths functions of bfloat16 and bfloat162.
#include <cuda_bf16.h>

__global__ void maths(const float2* x, float2* out) {
  int t = threadIdx.x;
  __nv_bfloat162 v = __float22bfloat162_rn(x[t]), size = __habs2(v) + __float2bfloat162_rn(0.25f);
  __nv_bfloat162 results[] = {h2exp(v), h2log(size), h2sqrt(size), h2rsqrt(size),
                              h2sin(v), h2floor(v),  v / size,     {hrcp(size.x), hexp2(v.y)}};
  for (int i = 0; i < 8; ++i) out[8 * t + i] = __bfloat1622float2(results[i]);
}
