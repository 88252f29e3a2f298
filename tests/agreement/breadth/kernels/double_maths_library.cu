// The double maths library, with arguments large enough for the slow trigonometric reduction.
__global__ void maths(const double* x, const double* large, double* out) {
  int t = threadIdx.x;
  double v = x[t], size = fabs(v) + 0.125, unit = v / 8, sine, cosine;
  sincos(v, &sine, &cosine);
  double results[] = {sin(large[t]), cos(large[t]), sine,         cosine,      tan(v),
                      asin(unit),    atan2(v, x[t ^ 1]), tanh(v), cosh(v),     exp(v),
                      expm1(unit),   log(size),     log1p(size),  log10(size), pow(size, v),
                      pow(v, (double)(t % 5)), cbrt(v), rsqrt(size), hypot(v, size), erf(v),
                      erfc(v),       lgamma(size),  tgamma(size), normcdfinv(0.5 + unit / 2)};
  for (int i = 0; i < 24; ++i) out[24 * t + i] = results[i];
}
