// Float and double to integer in each rounding mode, with ties, NaN and values out of range.
#define EACH_MODE(op, value) op##_rn(value), op##_rz(value), op##_ru(value), op##_rd(value)

__global__ void convert(const float* x, const double* y, unsigned* narrow, unsigned long long* wide) {
  int t = threadIdx.x;
  float f = x[t];
  double d = y[t];
  int ints[] = {EACH_MODE(__float2int, f), EACH_MODE(__double2int, d)};
  unsigned uints[] = {EACH_MODE(__float2uint, f), EACH_MODE(__double2uint, d)};
  long long longs[] = {EACH_MODE(__float2ll, f), EACH_MODE(__double2ll, d)};
  unsigned long long ulongs[] = {EACH_MODE(__float2ull, f), EACH_MODE(__double2ull, d)};
  for (int i = 0; i < 8; ++i) {
    narrow[16 * t + i] = ints[i];
    narrow[16 * t + 8 + i] = uints[i];
    wide[16 * t + i] = longs[i];
    wide[16 * t + 8 + i] = ulongs[i];
  }
}
