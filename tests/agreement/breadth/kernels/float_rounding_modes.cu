// Every correctly rounded float operation in each of the four rounding modes.
#define EACH_MODE(op, ...) op##_rn(__VA_ARGS__), op##_rz(__VA_ARGS__), op##_ru(__VA_ARGS__), op##_rd(__VA_ARGS__)

__global__ void rounded(const float* x, const float* y, const float* z, float* out) {
  int t = threadIdx.x;
  float a = x[t], b = y[t], c = z[t];
  float results[] = {EACH_MODE(__fadd, a, b), EACH_MODE(__fsub, a, c),    EACH_MODE(__fmul, a, b),
                     EACH_MODE(__fdiv, a, b), EACH_MODE(__fmaf, a, b, c), EACH_MODE(__frcp, a),
                     EACH_MODE(__fsqrt, a),   __frsqrt_rn(a)};
  for (int i = 0; i < 29; ++i) out[29 * t + i] = results[i];
}
