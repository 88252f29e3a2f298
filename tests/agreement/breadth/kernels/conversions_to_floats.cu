// Integers and doubles to float, and 64-bit integers to double, in each rounding mode.
#define EACH_MODE(op, value) op##_rn(value), op##_rz(value), op##_ru(value), op##_rd(value)

__global__ void convert(const int* x, const long long* y, const double* z, float* floats, double* doubles) {
  int t = threadIdx.x;
  float singles[] = {EACH_MODE(__int2float, x[t]), EACH_MODE(__uint2float, x[t]), EACH_MODE(__ll2float, y[t]),
                     EACH_MODE(__ull2float, y[t]), EACH_MODE(__double2float, z[t])};
  double wides[] = {EACH_MODE(__ll2double, y[t]), EACH_MODE(__ull2double, y[t]), (double)x[t], singles[16]};
  for (int i = 0; i < 20; ++i) floats[20 * t + i] = singles[i];
  for (int i = 0; i < 10; ++i) doubles[10 * t + i] = wides[i];
}
