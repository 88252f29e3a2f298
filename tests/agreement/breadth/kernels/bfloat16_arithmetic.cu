// Bfloat16 and bfloat162 arithmetic, comparisons and conversions, widened to float so that NaNs compare.
#include <cuda_bf16.h>
#define EACH_MODE(op, value) op##_rn(value), op##_rz(value), op##_ru(value), op##_rd(value)

__global__ void brain(const __nv_bfloat162* x, const __nv_bfloat162* y, const float* f, float* out, int* ints) {
  int t = threadIdx.x;
  __nv_bfloat162 p = x[t], q = y[t], r = y[t ^ 1];
  __nv_bfloat16 a = p.x, b = q.y, c = r.x;
  __nv_bfloat16 singles[] = {__hadd_rn(a, b), __hsub_rn(a, b), __hmul_rn(a, b), __hfma(a, b, c),
                             __hfma_relu(a, b, c), __hmax(a, b), __habs(a), __hneg(a),
                             EACH_MODE(__float2bfloat16, f[t]), EACH_MODE(__int2bfloat16, t * 40503 - 999999)};
  __nv_bfloat162 pairs[] = {__hadd2_rn(p, q), __hmul2_rn(p, q), __hfma2(p, q, r),
                            __hmin2(p, q),    __hge2(p, q),     __floats2bfloat162_rn(f[t], f[t ^ 1])};
  out += 28 * t;
  for (int i = 0; i < 16; ++i) out[i] = __bfloat162float(singles[i]);
  for (int i = 0; i < 6; ++i) out[16 + 2 * i] = __low2float(pairs[i]), out[17 + 2 * i] = __high2float(pairs[i]);
  ints[2 * t] = (a < b) | (a == b) << 1 | __hgtu(a, b) << 2 | __hisnan(a) << 3;
  ints[2 * t + 1] = __bfloat162int_rn(a);
}
