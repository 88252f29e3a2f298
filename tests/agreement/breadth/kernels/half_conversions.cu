// To and from half in each rounding mode, through overflow and the subnormals.
#include <cuda_fp16.h>
#define EACH_MODE(op, value) op##_rn(value), op##_rz(value), op##_ru(value), op##_rd(value)

__global__ void convert(const float* x, const int* n, const __half* h, __half* halves, int* ints, float* floats) {
  int t = threadIdx.x;
  __half2 pair = __floats2half2_rn(x[t], x[t ^ 1]);
  __half rounded[] = {EACH_MODE(__float2half, x[t]), EACH_MODE(__int2half, n[t] >> t % 24),
                      __double2half(x[t] * (1 + 0x1p-40)), __ushort2half_rz(n[t]), pair.x, pair.y,
                      hfloor(h[t]), hceil(h[t]), hrint(h[t]), htrunc(h[t])};
  int whole[] = {EACH_MODE(__half2int, h[t]), __half2short_rz(h[t]), __half2ushort_rn(h[t]),
                 __half2char_rz(h[t]), __half2uchar_rz(h[t])};
  for (int i = 0; i < 16; ++i) halves[16 * t + i] = rounded[i];
  for (int i = 0; i < 8; ++i) ints[8 * t + i] = whole[i];
  floats[t] = __half2float(h[t]);
}
