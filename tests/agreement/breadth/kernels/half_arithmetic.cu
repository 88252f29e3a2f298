// Half and half2 arithmetic and comparisons on awkward values.
#include <cuda_fp16.h>

__global__ void halves(const __half2* x, const __half2* y, __half* single, __half2* paired, unsigned* flags) {
  int t = threadIdx.x;
  __half2 p = x[t], q = y[t], r = y[t ^ 1];
  __half a = __low2half(p), b = __high2half(q), c = __low2half(r);
  __half singles[] = {__hadd_rn(a, b), __hsub_rn(a, b),      __hmul_rn(a, b), __hfma(a, b, c), __hadd_sat(a, c),
                      __hneg(a),       __hfma_relu(a, b, c), __habs(a),       __hmax(a, b),    __hmin_nan(a, b)};
  __half2 pairs[] = {__hadd2_rn(p, q), __hmul2_rn(p, q), __hfma2(p, q, r), __hfma2_sat(p, q, r),
                     __hmin2(p, q),    __hmax2_nan(p, q), __hgt2(p, q),    __hleu2(p, q),
                     __hisnan2(p),     __hneg2(__lowhigh2highlow(p))};
  for (int i = 0; i < 10; ++i) single[10 * t + i] = singles[i], paired[10 * t + i] = pairs[i];
  flags[2 * t] = __hlt(a, b) | __hgeu(a, b) << 1 | __hne(a, b) << 2 | __hisnan(a) << 3 | __hbge2(p, q) << 4 |
                 (__hisinf(a) + 1) << 5;
  flags[2 * t + 1] = __hlt2_mask(p, q);
}
