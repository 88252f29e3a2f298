// Every correctly rounded double operation in each of the four rounding modes.
#define EACH_MODE(op, ...) op##_rn(__VA_ARGS__), op##_rz(__VA_ARGS__), op##_ru(__VA_ARGS__), op##_rd(__VA_ARGS__)

__global__ void rounded(const double* x, const double* y, const double* z, double* out) {
  int t = threadIdx.x;
  double a = x[t], b = y[t], c = z[t];
  double results[] = {EACH_MODE(__dadd, a, b), EACH_MODE(__dsub, a, c),   EACH_MODE(__dmul, a, b),
                      EACH_MODE(__ddiv, a, b), EACH_MODE(__fma, a, b, c), EACH_MODE(__drcp, a),
                      EACH_MODE(__dsqrt, a)};
  for (int i = 0; i < 28; ++i) out[28 * t + i] = results[i];
}
