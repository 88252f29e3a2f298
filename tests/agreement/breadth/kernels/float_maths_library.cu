// The float maths library, with arguments large enough for the slow trigonometric reduction.
__global__ void maths(const float* x, const float* large, float* out) {
  int t = threadIdx.x;
  float v = x[t], size = fabsf(v) + 0.125f, unit = v / 8;
  float results[] = {sinf(large[t]), cosf(large[t]), tanf(v),        sinpif(v),     asinf(unit),
                     acosf(unit),    atan2f(v, x[t ^ 1]), sinhf(v),  coshf(v),      asinhf(v),
                     atanhf(unit),   exp2f(v),       exp10f(v),      expm1f(unit),  logf(size),
                     log2f(size),    log10f(size),   powf(size, v),  powf(v, t % 5), cbrtf(v),
                     hypotf(v, size), erff(v),       erfcf(v),       erfinvf(unit), lgammaf(size),
                     tgammaf(size),  normcdff(v),    j0f(v)};
  for (int i = 0; i < 28; ++i) out[28 * t + i] = results[i];
}
