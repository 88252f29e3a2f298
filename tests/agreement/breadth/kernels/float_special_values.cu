// Comparisons, classes, extremes and rounding to whole numbers, on NaN, infinities, zeros and subnormals.
template <class Real> __device__ int examine(Real a, Real b, Real* out) {
  Real results[] = {fmin(a, b), fmax(a, b), copysign(a, isnan(b) ? Real(1) : b), -a,      fabs(a),
                    floor(a),   ceil(a),    trunc(a),                            rint(a), round(a)};
  for (int i = 0; i < 10; ++i) out[i] = results[i];
  return (a < b) | (a >= b) << 1 | (a == b) << 2 | (a != b) << 3 | !(a > b) << 4 | (bool)isnan(a) << 5 |
         (bool)isinf(a) << 6 | (bool)isfinite(a) << 7 | (!isnan(a) && signbit(a)) << 8;
}

__global__ void special(const float* x, const double* y, float* floats, double* doubles, int* flags) {
  int t = threadIdx.x, partner = t % 4 ? (t * 5 + 1) % blockDim.x : t ^ 1;
  flags[t] = examine(x[t], x[partner], floats + 11 * t) | examine(y[t], y[partner], doubles + 10 * t) << 16;
  floats[11 * t + 10] = __saturatef(x[t]);
}
